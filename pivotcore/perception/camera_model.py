"""A calibrated pinhole camera."""

import math

import numpy as np

from pivotcore.specs.task import Camera
from pivotcore.trials.interfaces import Floats

IMAGE_WIDTH_PX, IMAGE_HEIGHT_PX = 640, 480


def camera_axes(camera: Camera) -> Floats:
    """Rows are the image's right, its down and the line of sight, in the task's frame."""
    sight = np.subtract(camera.look_at_m, camera.position_m)
    sight /= np.linalg.norm(sight)
    right = np.cross(sight, [0.0, 0.0, 1.0])
    right /= np.linalg.norm(right)
    down = np.cross(sight, right)
    cos, sin = math.cos(math.radians(camera.roll_deg)), math.sin(math.radians(camera.roll_deg))
    return np.array([cos * right + sin * down, cos * down - sin * right, sight])


def image_projection(camera: Camera) -> Floats:
    """The 3 x 4 matrix from x, y, z to homogeneous pixels, whose centres are whole numbers."""
    focal_px = IMAGE_HEIGHT_PX / 2 / math.tan(math.radians(camera.vertical_fov_deg) / 2)
    intrinsics = np.array(
        [[focal_px, 0, IMAGE_WIDTH_PX / 2 - 0.5], [0, focal_px, IMAGE_HEIGHT_PX / 2 - 0.5], [0, 0, 1]]
    )
    return np.asarray(intrinsics @ camera_axes(camera) @ np.column_stack([np.eye(3), np.negative(camera.position_m)]))
