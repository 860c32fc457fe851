"""What a trial keeps of its steps, and the stored episode that the viewer replays."""

from typing import Any

import numpy as np

from pivotcore.rearrange.cell.goal import Aim, errand_of
from pivotcore.rearrange.cell.guard import JointStatus
from pivotcore.rearrange.cell.rig import PandaRig
from pivotcore.rearrange.cell.steps import Step
from pivotcore.rearrange.convex import convex_piece
from pivotcore.rearrange.goals import Errand
from pivotcore.rearrange.kinematics import arm_at
from pivotcore.rearrange.poses import to_coordinates
from pivotcore.rearrange.replays import SHOWN_POINTS, pieces_of
from pivotcore.rearrange.scene import PIECE_LINKS, arm_pieces
from pivotcore.rearrange.shapes import HULL_VERTICES
from pivotcore.specs.episode import EpisodeHeader, Outcome
from pivotcore.specs.spatial_episode import SpatialEpisode
from pivotcore.specs.task import CONTROL_PERIOD_S
from pivotcore.trials.interfaces import Floats


class Track:
    """A row per step, without its frame. Poses are the true ones in simulation, and else the student's estimates."""

    def __init__(self, rig: PandaRig, aim: Aim) -> None:
        true_start = rig.true_pose()
        self.aim, self.is_true = aim, true_start is not None
        self.start = aim.start if true_start is None else true_start
        self.goal, self._axis = aim.motion @ self.start, rig.shape.axis if self.is_true else None
        self.poses: list[Floats] = []
        self.estimates: list[Floats] = []
        self.errands: list[Errand] = []
        self.statuses: list[JointStatus] = []
        self.clouds_m: list[Floats] = []
        self.control_steps, self.has_finished = 0, False

    def add(self, step: Step) -> None:
        if step.motion is not None:
            self.estimates.append(step.motion @ self.start)
        believed = self.start if step.motion is None else self.estimates[-1]
        self.poses.append(believed if step.true_pose is None else step.true_pose)
        self.errands.append(errand_of(self.poses[-1], self.goal, self._axis))
        self.statuses.append(step.status)
        self.clouds_m.append(step.cloud_m[:SHOWN_POINTS])
        if step.command:
            self.control_steps, self.has_finished = step.number, bool(step.command.stop[0])


def to_episode(rig: PandaRig, track: Track, outcome: Outcome) -> SpatialEpisode:
    """A real object is drawn as the hull of its first view."""
    if track.is_true:
        body = rig.world.body
        pieces = pieces_of(rig.shape.pieces, body.radius_m)
        world = {name: value for name, value in vars(body).items() if name != "shape"}
    else:
        pieces, world = pieces_of([convex_piece(track.aim.first.solid_m - track.start[:3, 3], HULL_VERTICES)]), {}
    links = arm_at(np.array([status.joints_rad for status in track.statuses])).links[:, PIECE_LINKS]
    return SpatialEpisode(
        header=EpisodeHeader(controller="student", world=world, object=rig.object_name, outcome=outcome),
        pieces=pieces,
        links=pieces_of(arm_pieces()),
        goal=_listed(to_coordinates(track.goal)),
        time_s=_listed(np.arange(len(links)) * CONTROL_PERIOD_S),
        pose=_listed(to_coordinates(np.array(track.poses))),
        link_poses=_listed(to_coordinates(links)),
        distance_m=_listed([errand.distance_m[0] for errand in track.errands]),
        rotation_rad=_listed([errand.angle_rad[0] for errand in track.errands]),
        force_n=_listed([status.mean_force_n for status in track.statuses]),
        clouds_m=[_listed(cloud_m) for cloud_m in track.clouds_m],
        estimated_pose=_listed(to_coordinates(np.array(track.estimates)))
        if len(track.estimates) == len(links)
        else None,
    )


def _listed(values: Any) -> Any:
    return np.round(np.asarray(values, float), 4).tolist()
