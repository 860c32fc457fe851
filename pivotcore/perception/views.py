"""How a camera's mask is laid out for a student: first on a canvas, then shrunk to the network's input."""

from dataclasses import dataclass

import cv2
import numpy as np

from pivotcore.perception.camera_model import IMAGE_HEIGHT_PX, IMAGE_WIDTH_PX, image_projection
from pivotcore.specs.base import ends
from pivotcore.specs.configs.student import ViewName
from pivotcore.specs.task import Camera, Task
from pivotcore.specs.world import reach_m
from pivotcore.trials.interfaces import Floats, Masks

PLANE_CANVAS_PX = 256  # about the camera's own resolution, so that corruptions in pixels keep their size
PLANE_INPUT_PX = 32  # shades of grey keep the edges' positions to a fraction of these pixels
MARGIN_SHARE = 0.2


@dataclass(frozen=True)
class View:
    """`camera` keeps the image. `plane` warps it to a square of the plane of motion, wherever the camera stands."""

    name: ViewName
    left_m: float = 0.0
    bottom_m: float = 0.0
    side_m: float = 1.0

    @classmethod
    def for_task(cls, name: ViewName, task: Task) -> "View":
        leaning_m = 0.0 if task.skill == "pivot-wall" else ends(task.object.height_m)[1]
        span_m = reach_m(task) + leaning_m
        return cls(name, -leaning_m - MARGIN_SHARE * span_m, -MARGIN_SHARE * span_m, (1 + 2 * MARGIN_SHARE) * span_m)

    @property
    def canvas_shape(self) -> tuple[int, int]:
        return (PLANE_CANVAS_PX, PLANE_CANVAS_PX) if self.name == "plane" else (IMAGE_HEIGHT_PX, IMAGE_WIDTH_PX)

    @property
    def input_shape(self) -> tuple[int, int]:
        return (PLANE_INPUT_PX, PLANE_INPUT_PX) if self.name == "plane" else self.canvas_shape

    def image_to_canvas(self, camera: Camera) -> Floats:
        if self.name == "camera":
            return np.eye(3)
        px_per_m = PLANE_CANVAS_PX / self.side_m
        top_m = self.bottom_m + self.side_m
        plane_to_canvas = [
            [px_per_m, 0, -self.left_m * px_per_m - 0.5],
            [0, -px_per_m, top_m * px_per_m - 0.5],
            [0, 0, 1],
        ]
        return np.asarray(plane_to_canvas @ np.linalg.inv(image_projection(camera)[:, 1:]))

    def canvas_of(self, image_mask: Masks, camera: Camera) -> Masks:
        canvas = cv2.warpPerspective(image_mask, self.image_to_canvas(camera), self.canvas_shape[::-1])
        return np.asarray(canvas, dtype=np.uint8)

    def shrink(self, canvas: Masks) -> Masks:
        while canvas.shape != self.input_shape:  # OpenCV halves an image far quicker than it scales by eight
            canvas = np.asarray(cv2.resize(canvas, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), dtype=np.uint8)
        return canvas
