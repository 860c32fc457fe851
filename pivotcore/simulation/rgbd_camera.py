"""A simulated cell's camera: colour and depth rendered by MuJoCo, with a D435's noise, and printed tags in view."""

import time
from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np

from pivotcore.hardware.interfaces import Frame
from pivotcore.perception import printouts
from pivotcore.perception.camera_model import Pinhole
from pivotcore.simulation.live_renderer import Renderer
from pivotcore.simulation.live_scene import Snapshot
from pivotcore.simulation.rendered_camera import place_camera
from pivotcore.specs.cell import Perception
from pivotcore.specs.task import Camera
from pivotcore.trials.interfaces import Floats

COLOURS = {
    "table": (0.62, 0.6, 0.56),
    "barrier": (0.8, 0.82, 0.85),
    "box": (0.85, 0.5, 0.2),
    "tip": (0.1, 0.1, 0.1),
    "shaft": (0.35, 0.35, 0.4),
}


class RgbdCamera:
    """Draws on its own copy of the model, so that the physics never waits for it."""

    def __init__(
        self, model: Any, snapshot: Callable[[], Snapshot], camera: Camera, tags: Perception, rng: np.random.Generator
    ) -> None:
        self._model, self._data, self._snapshot = model, mujoco.MjData(model), snapshot
        self._pinhole, self._tags, self._side = Pinhole.of(camera), tags, np.sign(camera.position_m[0])
        place_camera(model, camera)
        self._renderer = Renderer(model, self._pinhole, COLOURS, rng)
        self._tag = printouts.tag_image(printouts.OBJECT_TAG)

    def read(self, timeout_s: float) -> Frame | None:
        snapshot = self._snapshot()
        if snapshot.staging.camera_frozen:
            time.sleep(timeout_s)
            return None
        colour, depth_m = self._render(snapshot)
        if snapshot.staging.shows_sheet:
            self._renderer.paint(colour, printouts.sheet_image(), printouts.sheet_outline_m(self._side))
        elif not snapshot.staging.hides_box:
            self._renderer.paint(colour, self._tag, self._tag_outline_m(snapshot))
        return Frame(colour, depth_m, self._pinhole.intrinsics, snapshot.time_s)

    def close(self) -> None:
        self._renderer.close()

    def _render(self, snapshot: Snapshot) -> tuple[Any, Any]:
        data, box = self._data, self._model.geom("box")
        data.qpos[:], box.size, box.group = snapshot.qpos, snapshot.box_half_size_m, int(snapshot.staging.hides_box)
        if snapshot.staging.shows_sheet:
            box.size = 1e-4, printouts.SHEET_M[0] / 2, printouts.SHEET_M[1] / 2
            data.joint("box").qpos = 0, *box.size[1:], 1, 0, 0, 0
        return self._renderer.render(data)

    def _tag_outline_m(self, snapshot: Snapshot) -> Floats:
        box = self._data.body("box")
        half_m = self._tags.tag_size_m * printouts.WITH_MARGIN / 2
        corners_m = printouts.upright_square_m(self._side, half_m)
        corners_m[:, 0] = self._side * snapshot.box_half_size_m[0]
        return np.asarray(box.xpos + corners_m @ box.xmat.reshape(3, 3).T)
