"""Recording simulated episodes for the viewer."""

from collections.abc import Sequence

import numpy as np
import trimesh

from pivotcore.rearrange.goals import Errand
from pivotcore.rearrange.interfaces import Command, Observation
from pivotcore.rearrange.poses import sizes, to_coordinates
from pivotcore.rearrange.scene import PIECE_LINKS, arm_pieces
from pivotcore.rearrange.shapes import Shape
from pivotcore.rearrange.worlds import World
from pivotcore.specs.episode import EpisodeHeader
from pivotcore.specs.spatial_episode import Piece, SpatialEpisode
from pivotcore.specs.task import CONTROL_PERIOD_S
from pivotcore.trials.interfaces import Flags, Floats

SHOWN_POINTS = 96


def pieces_of(meshes: Sequence[trimesh.Trimesh], scale: float = 1.0) -> list[Piece]:
    return [Piece(vertices_m=(own.vertices * scale).round(4).tolist(), triangles=own.faces.tolist()) for own in meshes]


class Recorder:
    """A `Watcher` of a batch of episodes."""

    def __init__(self) -> None:
        self._steps: list[dict[str, Floats | Flags]] = []

    def __call__(self, true: Observation, given: Observation, command: Command, errand: Errand, running: Flags) -> None:
        assert true.truth is not None
        step: dict[str, Floats | Flags] = {
            "running": running,
            "pose": true.truth.pose,
            "link_poses": true.arm.links[:, PIECE_LINKS],
            "distance_m": errand.distance_m,
            "rotation_rad": errand.angle_rad,
            "force_n": sizes(true.truth.force_n),
        }
        if given.sight is not None:
            step["clouds_m"] = given.sight.points_m[:, :SHOWN_POINTS].astype(float).round(3)
        if command.motion is not None:
            step["estimated_pose"] = command.motion
        self._steps.append(step)

    def episode(self, row: int, header: EpisodeHeader, world: World, shape: Shape) -> SpatialEpisode:
        steps = [step for step in self._steps if step["running"][row]]
        own = {name: np.array([step[name][row] for step in steps], float) for name in steps[0] if name != "running"}
        if "estimated_pose" in own:
            own["estimated_pose"] = to_coordinates(own["estimated_pose"] @ world.start)
        own["pose"], own["goal"] = to_coordinates(own["pose"]), to_coordinates(world.goal)
        own["link_poses"] = to_coordinates(own["link_poses"].reshape(-1, 4, 4)).reshape(len(steps), -1, 7)
        own["time_s"] = np.arange(len(steps)) * CONTROL_PERIOD_S
        values = {name: array.round(4).tolist() for name, array in own.items()}
        if "clouds_m" in own:
            values["clouds_m"] = [cloud_m[cloud_m.any(axis=1)].tolist() for cloud_m in own["clouds_m"]]
        pieces, links = pieces_of(shape.pieces, world.body.radius_m), pieces_of(arm_pieces())
        return SpatialEpisode(header=header, pieces=pieces, links=links, **values)
