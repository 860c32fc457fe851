"""Colour and depth as MuJoCo renders them, with a D435's noise, and printouts laid over the image."""

from collections.abc import Mapping
from typing import Any

import cv2
import mujoco
import numpy as np

from pivotcore.perception.camera_model import IMAGE_HEIGHT_PX, IMAGE_WIDTH_PX, Pinhole
from pivotcore.specs.task import Point
from pivotcore.trials.interfaces import Floats

SHAPE = IMAGE_HEIGHT_PX, IMAGE_WIDTH_PX
NEAR_M, FAR_M = 0.1, 4.0
NOISE_PER_M = 0.08 / (390 * 0.05)  # of depth squared: a stereo match's error in pixels, over focal length and baseline
HOLE_SHARE = 0.01
EDGE_M = 0.03  # beside a step this deep, one of the two imagers sees nothing
SUPERSAMPLING = 4
ARM_COLOUR = (0.55, 0.65, 0.75)


class Renderer:
    """Through the model's camera `cell`, which must stand where `pinhole` does. `colours` are by a geom's name."""

    def __init__(self, model: Any, pinhole: Pinhole, colours: Mapping[str, Point], rng: np.random.Generator) -> None:
        self._model, self._pinhole, self._rng = model, pinhole, rng
        _dress(model, colours)
        self._gl = mujoco.GLContext(*SHAPE[::-1])
        self._gl.make_current()
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._scene, self._options, self._lens = mujoco.MjvScene(model, 200), mujoco.MjvOption(), mujoco.MjvCamera()
        self._scene.flags[:] = 0
        self._scene.flags[mujoco.mjtRndFlag.mjRND_CULL_FACE] = 1
        self._options.geomgroup[1:] = self._options.sitegroup[:] = 0
        self._lens.type, self._lens.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, model.camera("cell").id
        # Fresh noise for each frame would cost more than drawing it, so each takes a window of one long stretch.
        self._noise = rng.standard_normal(2 * SHAPE[0] * SHAPE[1], np.float32) * np.float32(NOISE_PER_M)
        self._noise[rng.random(len(self._noise)) < HOLE_SHARE] = -np.inf

    def close(self) -> None:
        self._context.free()
        self._gl.free()

    def render(self, data: Any) -> tuple[Any, Any]:
        """Colour, and depth as it is measured."""
        model = self._model
        mujoco.mj_kinematics(model, data)
        mujoco.mj_camlight(model, data)
        mujoco.mjv_updateScene(model, data, self._options, None, self._lens, mujoco.mjtCatBit.mjCAT_ALL, self._scene)
        colour, buffer = np.empty((*SHAPE, 3), np.uint8), np.empty(SHAPE, np.float32)
        viewport = mujoco.MjrRect(0, 0, *SHAPE[::-1])
        mujoco.mjr_render(viewport, self._scene, self._context)
        mujoco.mjr_readPixels(colour, buffer, viewport, self._context)
        depth_m = NEAR_M / (1 - cv2.flip(buffer, 0) * np.float32(1 - NEAR_M / FAR_M))
        return cv2.flip(colour, 0), self._measured(depth_m)

    def _measured(self, depth_m: Any) -> Any:
        noise = self._noise[self._rng.integers(depth_m.size) :][: depth_m.size].reshape(SHAPE)
        measured_m = np.rint((depth_m + noise * depth_m * depth_m) * 1000) / 1000
        measured_m[(measured_m < 0) | (depth_m > 0.99 * FAR_M)] = 0
        measured_m[:, :-2][depth_m[:, :-2] - depth_m[:, 2:] > EDGE_M] = 0
        return measured_m

    def paint(self, colour: Any, printout: Any, outline_m: Floats) -> None:
        """Nothing passes between the camera and a printout, so it is laid over the rendered image."""
        outline_px = self._pinhole.pixels(outline_m)
        left, top = np.floor(outline_px.min(axis=0)).astype(int).clip(0)
        right, bottom = np.ceil(outline_px.max(axis=0)).astype(int).clip(0) + 1
        if (patch := colour[top:bottom, left:right]).size == 0:
            return
        height, width = printout.shape
        corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32) - 0.5
        fine_px = (outline_px - (left, top) + 0.5) * SUPERSAMPLING - 0.5
        fine = cv2.resize(patch, None, fx=SUPERSAMPLING, fy=SUPERSAMPLING, interpolation=cv2.INTER_NEAREST)
        warp = cv2.getPerspectiveTransform(corners, fine_px.astype(np.float32))
        ink = cv2.cvtColor(printout, cv2.COLOR_GRAY2RGB)
        cv2.warpPerspective(ink, warp, fine.shape[1::-1], fine, cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT)
        patch[:] = cv2.resize(fine, patch.shape[1::-1], interpolation=cv2.INTER_AREA)


def _dress(model: Any, colours: Mapping[str, Point]) -> None:
    model.geom_rgba[:], model.geom_matid[:] = (*ARM_COLOUR, 1), -1
    for name, colour in colours.items():
        model.geom(name).rgba[:3] = colour
    model.light_active[:] = 0
    model.vis.headlight.ambient[:], model.vis.headlight.diffuse[:], model.vis.headlight.specular[:] = 0.55, 0.45, 0
    model.vis.quality.offsamples = model.vis.quality.shadowsize = 0
    model.vis.quality.numquads = 1
    model.vis.map.znear, model.vis.map.zfar = NEAR_M / model.stat.extent, FAR_M / model.stat.extent
