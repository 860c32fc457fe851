"""The simulated plants and cameras."""

import os
import sys

# MuJoCo reads this once, on import. OSMesa renders with no display or GPU.
if sys.platform == "linux":
    os.environ.setdefault("MUJOCO_GL", "osmesa")
