"""The fast plant's camera, which fills the box's projected outline: hundreds of times quicker than rendering."""

import itertools
from collections.abc import Sequence

import cv2
import numpy as np

from pivotcore.geometry import FINGER_AXIS, FINGER_LENGTH_M, SHAFT_RADIUS_M, rotate
from pivotcore.perception.camera_model import image_projection
from pivotcore.perception.corruptions import corrupt
from pivotcore.perception.views import View
from pivotcore.specs.configs.student import StudentConfig
from pivotcore.specs.task import TIP_RADIUS_M, Camera
from pivotcore.specs.world import World
from pivotcore.trials.interfaces import Flags, Masks, PlantState, Rows, Sight

SUBPIXEL_BITS = 4
# In half sizes of the box: its far side, the plane of motion and its near side, four corners each.
SLICES = np.array(list(itertools.product((-1, 0, 1), (-1, 1), (-1, 1))))
WHOLE_BOX, NEAR_HALF, TIP, WRIST, BESIDE_TIP = [0, 1, 2, 3, 8, 9, 10, 11], slice(4, 12), 12, 13, 14


class DrawnCamera:
    """With `training`, each episode moves the camera, and most have their masks corrupted."""

    def __init__(
        self, camera: Camera, view: View, count: int, rng: np.random.Generator, training: StudentConfig | None = None
    ) -> None:
        self._camera, self._view, self._rng, self._training = camera, view, rng, training
        self._positions_m, self._projections = np.zeros((count, 3)), np.zeros((count, 3, 4))
        self._corners_m = np.zeros((count, len(SLICES), 3))
        self._corrupted = np.zeros(count, dtype=bool)

    def reset(self, rows: Rows, worlds: Sequence[World]) -> None:
        for row, world in zip(rows, worlds, strict=True):
            camera = self._camera
            if self._training is not None:
                moved_m = camera.position_m + self._rng.uniform(-1, 1, 3) * self._training.camera_spread_m
                camera = camera.model_copy(update={"position_m": tuple(moved_m)})
                self._corrupted[row] = self._rng.random() >= self._training.intact_share
            self._positions_m[row] = camera.position_m
            self._projections[row] = self._view.image_to_canvas(camera) @ image_projection(camera)
            width_m = np.copysign(world.width_m, camera.position_m[0])
            self._corners_m[row] = SLICES * (width_m, world.length_m, world.height_m) / 2

    def look(self, state: PlantState, active: Flags) -> Sight:
        points = np.ones((len(active), BESIDE_TIP + 1, 4))
        points[:, :TIP, 0] = self._corners_m[..., 0]
        points[:, :TIP, 1:3] = rotate(self._corners_m[..., 1:], state.pose[:, 2:]) + state.pose[:, None, :2]
        points[:, TIP:, 0] = 0
        points[:, TIP:, 1:3] = state.fingertip_m[:, None] + [(0, 0), FINGER_AXIS * FINGER_LENGTH_M, (TIP_RADIUS_M, 0)]
        projected = points @ self._projections.transpose(0, 2, 1)
        pixels = np.rint(projected[..., :2] / projected[..., 2:] * 2**SUBPIXEL_BITS).astype(np.int32)
        masks = np.zeros((len(active), *self._view.input_shape), dtype=np.uint8)
        for row in np.flatnonzero(active):
            canvas = self._draw(pixels[row])
            if self._training is not None and self._corrupted[row]:
                canvas = corrupt(canvas, self._training.mask_shift, self._rng)
            masks[row] = self._view.shrink(canvas)
        return Sight(masks, self._positions_m.copy())

    def _draw(self, pixels: np.typing.NDArray[np.int32]) -> Masks:
        """The finger hides the half of the box that lies behind it."""
        canvas = np.zeros(self._view.canvas_shape, dtype=np.uint8)
        tip, wrist, beside_tip = pixels[TIP:].tolist()
        tip_radius = abs(beside_tip[0] - tip[0]) + abs(beside_tip[1] - tip[1])
        shaft_px = max(1, round(2 * SHAFT_RADIUS_M / TIP_RADIUS_M * tip_radius / 2**SUBPIXEL_BITS))
        cv2.fillConvexPoly(canvas, cv2.convexHull(pixels[WHOLE_BOX]), (255,), shift=SUBPIXEL_BITS)
        cv2.circle(canvas, tip, tip_radius, (0,), cv2.FILLED, shift=SUBPIXEL_BITS)
        cv2.line(canvas, tip, wrist, (0,), shaft_px, shift=SUBPIXEL_BITS)
        cv2.fillConvexPoly(canvas, cv2.convexHull(pixels[NEAR_HALF]), (255,), shift=SUBPIXEL_BITS)
        return canvas
