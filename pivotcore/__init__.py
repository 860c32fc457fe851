"""The science and the robot. Imports neither Django nor Celery."""
