"""The arm plant's camera: MuJoCo's own segmentation image, with the arm in the way."""

import weakref
from collections.abc import Sequence

import mujoco
import numpy as np

from pivotcore.perception.camera_model import IMAGE_HEIGHT_PX, IMAGE_WIDTH_PX, camera_axes
from pivotcore.perception.views import View
from pivotcore.simulation.arm_plant import ArmPlant
from pivotcore.specs.task import Camera
from pivotcore.specs.world import World
from pivotcore.trials.interfaces import Flags, Masks, PlantState, Rows, Sight


def place_camera(model: mujoco.MjModel, camera: Camera) -> None:
    lens = model.camera("cell")
    lens.pos, lens.fovy = camera.position_m, camera.vertical_fov_deg
    mujoco.mju_mat2Quat(lens.quat, (camera_axes(camera).T * (1, -1, -1)).ravel())  # MuJoCo looks along -z, y up


class RenderedCamera:
    """Serves a plant of one row, as each renderer holds an OpenGL context."""

    def __init__(self, camera: Camera, view: View, plant: ArmPlant) -> None:
        (env,) = plant.envs
        self._camera, self._view, self._data = camera, view, env.mj_data
        model = env.mj_model
        self._box_geom = model.geom("box").id
        place_camera(model, camera)
        model.vis.quality.offsamples = model.vis.quality.shadowsize = 0  # blending would mix the geoms' numbers
        self._renderer = mujoco.Renderer(model, IMAGE_HEIGHT_PX, IMAGE_WIDTH_PX)
        weakref.finalize(self, self._renderer.close)  # left to the end of the interpreter, closing fails noisily
        # Geoms are painted with their numbers. The renderer's own decoding of all of them would double the time.
        flags = self._renderer.scene.flags
        flags[mujoco.mjtRndFlag.mjRND_SEGMENT] = flags[mujoco.mjtRndFlag.mjRND_IDCOLOR] = True
        self._options = mujoco.MjvOption()
        self._options.geomgroup[1:] = self._options.sitegroup[:] = 0  # the arm's collision shapes draw far quicker

    def reset(self, rows: Rows, worlds: Sequence[World]) -> None:
        """The plant has already set up the scene."""

    def image_mask(self) -> Masks:
        mujoco.mj_camlight(self._renderer.model, self._data)
        self._renderer.update_scene(self._data, "cell", self._options)
        scene = self._renderer.scene
        colour = next(geom.segid + 1 for geom in scene.geoms[: scene.ngeom] if geom.objid == self._box_geom)
        return np.asarray((self._renderer.render()[..., 0] == colour) * np.uint8(255))

    def look(self, state: PlantState, active: Flags) -> Sight:
        canvas = self._view.canvas_of(self.image_mask(), self._camera)
        return Sight(self._view.shrink(canvas)[None], np.array([self._camera.position_m]))
