"""The science and the robot. Imports neither Django nor Celery."""

import os

# Our matrices are tiny, and OpenBLAS's idle threads spin: with them, the arm plant takes three times the CPU.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
