"""A calibrated pinhole camera."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from pivotcore.specs.task import Camera
from pivotcore.trials.interfaces import Floats

IMAGE_WIDTH_PX, IMAGE_HEIGHT_PX = 640, 480

Intrinsics = tuple[float, float, float, float]  # fx, fy, cx, cy in pixels, whose centres are whole numbers


def camera_axes(camera: Camera) -> Floats:
    """Rows are the image's right, its down and the line of sight, in the task's frame."""
    sight = np.subtract(camera.look_at_m, camera.position_m)
    sight /= np.linalg.norm(sight)
    right = np.cross(sight, [0.0, 0.0, 1.0])
    right /= np.linalg.norm(right)
    down = np.cross(sight, right)
    cos, sin = math.cos(math.radians(camera.roll_deg)), math.sin(math.radians(camera.roll_deg))
    return np.array([cos * right + sin * down, cos * down - sin * right, sight])


def intrinsic_matrix(intrinsics: Intrinsics) -> Floats:
    fx, fy, cx, cy = intrinsics
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])


@dataclass(frozen=True)
class Pinhole:
    intrinsics: Intrinsics
    axes: Floats  # as `camera_axes` gives them
    position_m: Floats

    @classmethod
    def of(cls, camera: Camera) -> Self:
        focal_px = IMAGE_HEIGHT_PX / 2 / math.tan(math.radians(camera.vertical_fov_deg) / 2)
        intrinsics = focal_px, focal_px, IMAGE_WIDTH_PX / 2 - 0.5, IMAGE_HEIGHT_PX / 2 - 0.5
        return cls(intrinsics, camera_axes(camera), np.array(camera.position_m))

    @property
    def projection(self) -> Floats:
        """The 3 x 4 matrix from x, y, z to homogeneous pixels."""
        return np.asarray(
            intrinsic_matrix(self.intrinsics) @ self.axes @ np.column_stack([np.eye(3), -self.position_m])
        )

    def pixels(self, points_m: Floats) -> Floats:
        projected = points_m @ self.projection[:, :3].T + self.projection[:, 3]
        return np.asarray(projected[..., :2] / projected[..., 2:])

    def rays(self, pixels: Floats) -> Floats:
        """From the camera to what lies at these columns and rows, at a depth of 1 m."""
        fx, fy, cx, cy = self.intrinsics
        right, down, sight = self.axes
        return np.asarray((pixels[..., :1] - cx) / fx * right + (pixels[..., 1:] - cy) / fy * down + sight)


def image_projection(camera: Camera) -> Floats:
    return Pinhole.of(camera).projection
