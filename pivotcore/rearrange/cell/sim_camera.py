"""The simulated Panda cell's camera."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from pivotcore.hardware.interfaces import Frame
from pivotcore.perception import printouts
from pivotcore.perception.camera_model import Pinhole
from pivotcore.rearrange.cell.sheet import lying_outline_m
from pivotcore.rearrange.kinematics import arm_at
from pivotcore.rearrange.poses import to_coordinates
from pivotcore.rearrange.scene import PIECE_LINKS, arm_pieces
from pivotcore.simulation.live_base import Staging
from pivotcore.specs.panda_cell import PandaCamera
from pivotcore.specs.rearrange import TABLE_CENTRE_M, RearrangeTask
from pivotcore.specs.task import Camera
from pivotcore.trials.interfaces import Floats

FOV_DEG = 58.0  # of a D435's depth imager
LOOK_AT_M = (*TABLE_CENTRE_M, 0.08)
AWAY_M = np.array([0, 0, -1.0])  # under the table
TABLE_COLOUR, OBJECT_COLOUR = (0.62, 0.6, 0.56), (0.85, 0.5, 0.2)


@dataclass(frozen=True)
class Snapshot:
    time_s: float
    joints_rad: Floats
    pose: Floats  # of the object
    staging: Staging = field(default_factory=Staging)


def lens_of(task: RearrangeTask) -> Camera:
    """Unchecked, as a `Camera` must otherwise face the plane of pivoting."""
    return Camera.model_construct(position_m=task.camera.positions_m[0], look_at_m=LOOK_AT_M, vertical_fov_deg=FOV_DEG)


class SimCamera:
    """It draws a model of its own, whose parts are put where a snapshot has them."""

    def __init__(
        self,
        pieces_m: Sequence[Floats],
        snapshot: Callable[[], Snapshot],
        lens: Camera,
        spec: PandaCamera,
        rng: np.random.Generator,
    ) -> None:
        import mujoco

        from pivotcore.simulation.live_renderer import Renderer
        from pivotcore.simulation.rendered_camera import place_camera

        scene, colours = mujoco.MjSpec(), {"table": TABLE_COLOUR}
        scene.worldbody.add_camera(name="cell")
        scene.worldbody.add_geom(
            name="table", type=mujoco.mjtGeom.mjGEOM_BOX, size=(0.8, 0.7, 0.01), pos=(0.3, 0, -0.01)
        )
        for owner, pieces in enumerate([*([piece.vertices] for piece in arm_pieces()), pieces_m]):
            body = scene.worldbody.add_body(mocap=True)
            for number, vertices_m in enumerate(pieces):
                name = scene.add_mesh(name=f"{owner}-{number}", uservert=np.ravel(vertices_m)).name
                body.add_geom(name=name, type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name)
                if pieces is pieces_m:
                    colours[name] = OBJECT_COLOUR
        model = scene.compile()
        place_camera(model, lens)
        self._data, self._snapshot, self._spec, self._pinhole = mujoco.MjData(model), snapshot, spec, Pinhole.of(lens)
        self._renderer = Renderer(model, self._pinhole, colours, rng)

    def read(self, timeout_s: float) -> Frame | None:
        snapshot = self._snapshot()
        staging = snapshot.staging
        if staging.camera_frozen:
            time.sleep(timeout_s)
            return None
        places = to_coordinates(np.array([*arm_at(snapshot.joints_rad[None]).links[0, PIECE_LINKS], snapshot.pose]))
        if staging.hides_box or staging.shows_sheet:
            places[-1, :3] = AWAY_M
        self._data.mocap_pos[:], self._data.mocap_quat[:] = places[:, :3], places[:, 3:]
        colour, depth_m = self._renderer.render(self._data)
        if staging.shows_sheet:
            self._renderer.paint(colour, printouts.sheet_image(), lying_outline_m(self._spec))
        return Frame(colour, depth_m, self._pinhole.intrinsics, snapshot.time_s)

    def close(self) -> None:
        self._renderer.close()
