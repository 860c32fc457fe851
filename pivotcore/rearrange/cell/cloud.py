"""The object's cloud from a depth frame: what stands on the table, without the arm."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import cv2
import numpy as np

from pivotcore.hardware.interfaces import Frame
from pivotcore.perception.camera_model import Pinhole
from pivotcore.perception.perceiver import Percept
from pivotcore.rearrange.convex import Solids, clearances, solids_of
from pivotcore.rearrange.interfaces import REACH_BEYOND_TABLE_M
from pivotcore.rearrange.kinematics import Arm
from pivotcore.rearrange.poses import inverse, moved, sizes
from pivotcore.rearrange.scene import PIECE_LINKS, arm_pieces
from pivotcore.specs.panda_cell import CloudMargins
from pivotcore.specs.rearrange import TABLE_CENTRE_M, TABLE_SIZE_M
from pivotcore.trials.interfaces import Flags, Floats

HIGHEST_M = 0.45
EDGE_M = 0.02  # across a step this deep, a stereo camera invents points
GROUNDED_M = 0.1  # an object reaches down to here, even if the hand hides its foot
SMALLEST_OBJECT_M2, SMALLEST_PART_M2 = 2e-4, 5e-5  # as the camera sees them
PARTS_APART_M = 0.15  # of one object, which the hand cuts in two
HAND_REGION_M, HAND_CLEAR_M, HAND_SEEN_SHARE = 0.06, 0.15, 0.8
TABLE_STRIDE = 16  # of the table's pixels, to fit its plane to
TABLE_GATES_M = 0.01, 0.003  # in each round of that fit, a point further from the plane is not the table
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class CloudPercept(Percept):
    points_m: Floats = field(default_factory=lambda: np.zeros((0, 3)))


def points_of(percept: Percept) -> Floats:
    """There are none before the camera is calibrated."""
    return percept.points_m if isinstance(percept, CloudPercept) else np.zeros((0, 3))


def smoothed(depth_m: Any) -> Any:
    """That also closes single holes."""
    return cv2.medianBlur(depth_m, 3)


@cache
def _arm_solids() -> Solids:
    return solids_of([[piece] for piece in arm_pieces()])


def arm_clearance_m(arm: Arm, points_m: Floats, within_m: float) -> Floats:
    """From the nearest of these arms, and negative inside one. Beyond `within_m` it may be infinite."""
    found_m = np.full(len(points_m), np.inf)
    for links in arm.links:
        for number, piece in enumerate(arm_pieces()):
            own_m, (low_m, high_m) = moved(inverse(links[PIECE_LINKS[number]]), points_m), piece.bounds
            rows = np.flatnonzero(((own_m > low_m - within_m) & (own_m < high_m + within_m)).all(axis=1))
            apart_m = clearances(_arm_solids(), np.full(len(rows), number), own_m[rows])[:, 3]
            found_m[rows] = np.minimum(found_m[rows], apart_m)
    return found_m


class CloudFinder:
    """It looks at every `stride`-th pixel each way."""

    def __init__(self, pinhole: Pinhole, shape: tuple[int, ...], margins: CloudMargins, stride: int) -> None:
        self._pinhole, self._shape, self._margins, self._stride = pinhole, shape, margins, stride
        pixels = np.stack(np.meshgrid(np.arange(0, shape[1], stride), np.arange(0, shape[0], stride)), axis=-1)
        self._rays = pinhole.rays(pixels.astype(float))
        self._rises = self._rays[..., 2].astype(np.float32)
        to_table_m = -pinhole.position_m[2] / np.minimum(self._rays[..., 2:], -1e-6)
        places_m = (pinhole.position_m + self._rays * to_table_m).reshape(-1, 3)
        self._table_pixels = np.flatnonzero(_over_table(places_m, 0.0))[::TABLE_STRIDE]
        self._table_places_m = places_m[self._table_pixels, :2]
        self._sees_hand = False

    def perceive(self, frame: Frame, arm: Arm) -> CloudPercept:
        """`arm` has a row for each posture that it may have had when the frame was taken."""
        every = np.s_[:: self._stride, :: self._stride]
        depth_m = smoothed(frame.depth_m)
        is_sound = (cv2.morphologyEx(depth_m, cv2.MORPH_GRADIENT, _NEIGHBOURS) < EDGE_M)[every] & (depth_m[every] > 0)
        depth_m = depth_m[every]
        heights_m = self._rises * depth_m + np.float32(self._pinhole.position_m[2])
        pixels = np.flatnonzero(is_sound & (heights_m > self._margins.table_margin_m) & (heights_m < HIGHEST_M))
        depths_m = depth_m.ravel()[pixels]
        points_m = self._pinhole.position_m + self._rays.reshape(-1, 3)[pixels] * depths_m[:, None]
        rows = np.flatnonzero(_over_table(points_m, REACH_BEYOND_TABLE_M))
        clearance_m = arm_clearance_m(arm, points_m[rows], self._margins.arm_margin_m)
        self._look_for_hand(arm.tip_m[0], points_m[rows], clearance_m)
        rows = rows[clearance_m > self._margins.arm_margin_m]
        rows = rows[self._is_object(pixels[rows], points_m[rows], depths_m[rows])]
        sound = is_sound.ravel()[self._table_pixels]
        return CloudPercept(
            frame,
            self._pinhole,
            mask=cv2.resize(self._image(pixels[rows]), self._shape[::-1], interpolation=cv2.INTER_NEAREST)
            if len(rows)
            else None,
            table_error_m=_table_error_m(self._table_places_m[sound], heights_m.ravel()[self._table_pixels[sound]]),
            sees_tip=self._sees_hand,
            points_m=points_m[rows],
        )

    def _image(self, pixels: Any) -> Any:
        image = np.zeros(self._rises.shape, np.uint8)
        image.flat[pixels] = 255
        return image

    def _is_object(self, pixels: Any, points_m: Floats, depths_m: Floats) -> Flags:
        """The largest patch that reaches down towards the table, and those near it."""
        count, image = cv2.connectedComponents(self._image(pixels))
        labels = image.ravel()[pixels]
        areas_m2 = np.bincount(labels, (depths_m * self._stride / self._pinhole.intrinsics[0]) ** 2, count)
        is_grounded = np.bincount(labels[points_m[:, 2] < GROUNDED_M], minlength=count) > 0
        largest = (areas_m2 * is_grounded).argmax()
        if not is_grounded[largest] or areas_m2[largest] < SMALLEST_OBJECT_M2:
            return np.zeros(len(pixels), bool)
        is_near = sizes(points_m - points_m[labels == largest].mean(axis=0)) < PARTS_APART_M
        return np.asarray((labels == largest) | (is_near & (areas_m2[labels] > SMALLEST_PART_M2)))

    def _look_for_hand(self, tip_m: Floats, points_m: Floats, clearance_m: Floats) -> None:
        """What was last seen stands while the fingertips are out of view, or may be beside the object."""
        if tip_m[2] > HAND_CLEAR_M and in_view(self._pinhole, self._shape, tip_m[None]).all():
            on_arm = np.abs(clearance_m[sizes(points_m - tip_m) < HAND_REGION_M]) < self._margins.arm_margin_m
            self._sees_hand = bool(len(on_arm) and on_arm.mean() > HAND_SEEN_SHARE)


def in_view(pinhole: Pinhole, shape: tuple[int, ...], points_m: Floats) -> Flags:
    pixels, is_ahead = pinhole.pixels(points_m), (points_m - pinhole.position_m) @ pinhole.axes[2] > 0
    return np.asarray(is_ahead & ((pixels >= 0) & (pixels <= np.subtract(shape[::-1], 1))).all(axis=-1))


def _table_error_m(places_m: Floats, heights_m: Floats) -> float | None:
    """Where it is largest. A knocked camera tilts the table, whose higher side would pass for an object."""
    if not len(heights_m):
        return None
    terms = np.column_stack([places_m - TABLE_CENTRE_M, np.ones(len(places_m))])
    plane_m = np.full(len(heights_m), np.quantile(heights_m, 0.5, method="lower"))
    for gate_m in TABLE_GATES_M:
        is_near = np.abs(heights_m - plane_m) < gate_m
        if is_near.any():
            plane_m = terms @ np.linalg.lstsq(terms[is_near], heights_m[is_near], rcond=None)[0]
    return float(np.abs(plane_m).max())


def _over_table(points_m: Floats, beyond_m: float) -> Flags:
    return np.asarray((np.abs(points_m[..., :2] - TABLE_CENTRE_M) < np.divide(TABLE_SIZE_M, 2) + beyond_m).all(axis=-1))
