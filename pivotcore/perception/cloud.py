"""The object's mask from a depth image: remove the table and wall, drop the arm, and take the cluster that is left."""

import itertools
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from pivotcore.geometry import FINGER_AXIS, FINGER_LENGTH_M
from pivotcore.perception.camera_model import Pinhole
from pivotcore.specs.base import ends
from pivotcore.specs.task import TIP_RADIUS_M, Task
from pivotcore.specs.world import reach_m, widened
from pivotcore.trials.interfaces import Flags, Floats, Masks

SURFACE_M = 0.004  # nearer than this, a point is the table or the wall
FINGER_MARGIN_M = 0.005
WRIST_FROM_M, WRIST_RADIUS_M = 0.8 * FINGER_LENGTH_M, 0.1
ROOM_M = 0.03  # around where the task's boxes can be
GROUNDED_M = 0.02  # a box reaches down to the table
SMALLEST_SHARE = 0.25  # of the side of the task's smallest box
CLOSING = np.ones((3, 3), np.uint8)
TIP_DEPTH_M, TIP_SEEN_SHARE = 0.012, 0.5


@dataclass(frozen=True)
class Cloud:
    """The points inside the finder's window, as images."""

    x_m: Any
    y_m: Any
    z_m: Any
    known: Flags


class ObjectFinder:
    def __init__(self, pinhole: Pinhole, shape: tuple[int, int], task: Task, shaft_radius_m: float) -> None:
        box = widened(task).object
        self._pinhole, self._shape, self._shaft_radius_m = pinhole, shape, shaft_radius_m
        has_wall, diagonal_m = task.skill == "pivot-wall", float(np.hypot(ends(box.length_m)[1], ends(box.height_m)[1]))
        half_width_m = ends(box.width_m)[1] / 2 + ROOM_M
        self._low_m = -half_width_m, SURFACE_M if has_wall else -diagonal_m, SURFACE_M
        self._high_m = half_width_m, reach_m(task) + ROOM_M, diagonal_m + ROOM_M
        corners_m = np.array(list(itertools.product(*zip(self._low_m, self._high_m, strict=True))))
        corners_px = pinhole.pixels(corners_m)
        left, top = np.floor(corners_px.min(axis=0)).clip(0, np.subtract(shape[::-1], 2)).astype(int).tolist()
        right, bottom = np.ceil(corners_px.max(axis=0)).clip((left + 2, top + 2), shape[::-1]).astype(int).tolist()
        self.window = slice(top, bottom), slice(left, right)
        pixels = np.stack(np.meshgrid(np.arange(left, right), np.arange(top, bottom)), axis=-1).astype(float)
        self._rays = np.ascontiguousarray(pinhole.rays(pixels).transpose(2, 0, 1), np.float32)
        px_per_m = pinhole.intrinsics[0] / float(np.linalg.norm(pinhole.position_m - corners_m.mean(axis=0)))
        self._smallest_px = SMALLEST_SHARE * ends(box.length_m)[0] * ends(box.height_m)[0] * px_per_m**2
        self._strip = np.ones((2 * round(SURFACE_M * px_per_m) + 1,) * 2, np.uint8)

    def cloud(self, depth_m: Any) -> Cloud:
        depth_m = depth_m[self.window]
        x_m, y_m, z_m = self._rays * depth_m + self._pinhole.position_m.astype(np.float32)[:, None, None]
        return Cloud(x_m, y_m, z_m, depth_m > 0)

    def candidates(self, cloud: Cloud, tip_m: Floats) -> Flags:
        """Points near the plane of motion that are neither table, wall nor robot."""
        kept = cloud.known.copy()
        for values_m, low_m, high_m in zip((cloud.x_m, cloud.y_m, cloud.z_m), self._low_m, self._high_m, strict=True):
            kept &= (values_m > low_m) & (values_m < high_m)
        points_m = np.column_stack([cloud.x_m[kept], cloud.y_m[kept], cloud.z_m[kept]])
        kept[kept] = ~self._is_robot(points_m - tip_m)
        return kept

    def cluster(self, cloud: Cloud, candidates: Flags) -> Flags | None:
        """The largest patch of candidates that rests on the table."""
        closed = cv2.morphologyEx(candidates.view(np.uint8), cv2.MORPH_CLOSE, CLOSING)  # over holes in the depth
        _, labels, stats, _ = cv2.connectedComponentsWithStats(closed)
        areas_px = stats[:, cv2.CC_STAT_AREA]
        grounded = np.unique(labels[candidates & (cloud.z_m < GROUNDED_M)])
        if not len(grounded) or areas_px[best := grounded[areas_px[grounded].argmax()]] < self._smallest_px:
            return None
        return self._with_strips(cloud, labels == best)

    def full_mask(self, in_window: Flags | None) -> Masks:
        mask = np.zeros(self._shape, np.uint8)
        if in_window is not None:
            mask[self.window] = in_window * np.uint8(255)
        return mask

    def table_error_m(self, cloud: Cloud) -> float | None:
        """How far above or below z = 0 the table appears, where it should be seen. None if it is not."""
        with np.errstate(divide="ignore"):
            x_m, y_m = self._pinhole.position_m[:2, None, None] - self._rays[:2] * (
                self._pinhole.position_m[2] / self._rays[2]
            )
        on_table = cloud.known & (self._rays[2] < 0) & (np.abs(x_m) < 2 * self._high_m[0]) & (y_m > ROOM_M)
        # Objects only ever stand above the table, so the lowest points are its own.
        return abs(float(np.quantile(cloud.z_m[on_table], 0.15))) if on_table.any() else None

    def sees_tip(self, depth_m: Any, tip_m: Floats) -> bool:
        """Whether the depth image has the round tip where the robot says that it is."""
        range_m = (tip_m - self._pinhole.position_m) @ self._pinhole.axes[2]
        if range_m < 10 * TIP_RADIUS_M:
            return False
        column, row = np.rint(self._pinhole.pixels(tip_m)).astype(int)
        reach = max(1, round(0.6 * TIP_RADIUS_M * self._pinhole.intrinsics[0] / range_m))
        patch_m = depth_m[
            max(0, row - reach) : max(0, row + reach + 1), max(0, column - reach) : max(0, column + reach + 1)
        ]
        on_tip = np.abs(patch_m - (range_m - TIP_RADIUS_M)) < TIP_DEPTH_M
        return bool(patch_m.size and on_tip.mean() > TIP_SEEN_SHARE)

    def _is_robot(self, from_tip_m: Floats) -> Flags:
        along_m = np.maximum(0, from_tip_m[:, 1] * FINGER_AXIS[0] + from_tip_m[:, 2] * FINGER_AXIS[1])
        squared_m2 = np.einsum("pi,pi->p", from_tip_m, from_tip_m)
        radius_m = np.where(along_m > WRIST_FROM_M, WRIST_RADIUS_M, self._shaft_radius_m + FINGER_MARGIN_M)
        return np.asarray(
            (squared_m2 - along_m**2 < radius_m**2) | (squared_m2 < (TIP_RADIUS_M + FINGER_MARGIN_M) ** 2)
        )

    def _with_strips(self, cloud: Cloud, patch: Flags) -> Flags:
        """Give back the strips of the box's near side that went with the table and the wall."""
        side = np.sign(self._pinhole.position_m[0])
        face_m = np.median(cloud.x_m[patch & cloud.known] * side)
        removed = (cloud.z_m <= self._low_m[2]) | (cloud.y_m <= self._low_m[1])
        beside = cv2.dilate(patch.view(np.uint8), self._strip).view(bool)
        grown = patch | (beside & removed & (np.abs(cloud.x_m * side - face_m) < SURFACE_M))
        return np.asarray(cv2.medianBlur(grown.view(np.uint8), 3), bool)
