"""What a path of the box implies: its contacts and their slip, and where the finger can touch it.

Lengths are in box lengths and forces in box weights, so mass drops out of every stage.
"""

from dataclasses import dataclass

import numpy as np

from pivotcore.geometry import FINGER_AXIS, rotate
from pivotcore.planning.outline import FACE_NORMALS, contact_corners, face_depths, face_half_spans, tangent
from pivotcore.planning.problem import Problem
from pivotcore.specs.task import TIP_RADIUS_M
from pivotcore.trials.interfaces import Flags, Floats

CLOSED_GAP = 1e-5
STICKING_SLIP = 1e-6  # in one step
CORNER_MARGIN_M = 0.005
TIP_CLEARANCE_M = 0.002  # from table and wall
EDGE_SIDES = np.array([-1.0, 1.0])


@dataclass(frozen=True)
class Motion:
    """Axis 0 is the knot. A surface's force is a sum of the two edges of its friction cone, each pushing or idle."""

    pose: Floats  # (T+1, 3)
    touching: Flags  # (T+1, surface)
    points: Floats  # (T+1, surface, 2)
    edges: Floats  # (T+1, surface, edge, 2)
    usable_edges: Flags  # (T+1, surface, edge)
    lowest_place: Floats  # (T+1, face): along the face from its middle
    highest_place: Floats
    reachable: Flags  # (T+1, face)

    def balance(self) -> dict[str, Floats]:
        """The parameters of `statics.add_balance`, in the box's frame."""
        back_rad = -self.pose[:, 2]
        arms = self.points - self.pose[:, None, :2]
        moments = np.sum(tangent(arms)[:, :, None] * self.edges, axis=-1, keepdims=True)
        wrenches = np.concatenate([rotate(self.edges, back_rad[:, None, None]), moments], axis=-1)
        return {
            "gravity": rotate(np.array([0.0, -1.0]), back_rad),
            "edge_wrench": wrenches.reshape(len(self.pose), -1, 3),
            "edge_usable": self.usable_edges.reshape(len(self.pose), -1).astype(float),
        }


def read_motion(problem: Problem, pose: Floats) -> Motion:
    angle_rad = pose[:, 2:]
    points = pose[:, None, :2] + rotate(contact_corners(problem), angle_rad)
    touching = np.stack([points[:, 0, 1], points[:, 1, 0]], axis=1) < CLOSED_GAP
    touching[:, 1] &= problem.barrier != "none"

    normals = np.tile([[0.0, 1.0], [1.0, 0.0]], (len(pose), 1, 1))
    if problem.barrier == "lip":  # its edge bears on the box's end, so the normal is the end's
        normals[:, 1] = rotate(FACE_NORMALS[0], pose[:, 2])
    frictions = np.array([problem.table_friction, problem.wall_friction])
    edges = normals[:, :, None] + np.outer(frictions, EDGE_SIDES)[..., None] * tangent(normals)[:, :, None]

    # A knot takes the slip of the step that follows it, and the last knot that of the step before.
    moves = np.diff(points, axis=0)
    slip = np.sum(np.concatenate([moves, moves[-1:]]) * tangent(normals), axis=-1)
    usable_edges = touching[..., None] & (slip[..., None] * EDGE_SIDES < STICKING_SLIP)
    return Motion(pose, touching, points, edges, usable_edges, *_finger_places(problem, pose))


def _finger_places(problem: Problem, pose: Floats) -> tuple[Floats, Floats, Flags]:
    """The stretch of each face where the round tip keeps off the corners, the table and the wall."""
    radius = TIP_RADIUS_M / problem.length_m
    normals = rotate(FACE_NORMALS, pose[:, 2:])
    along = tangent(normals)
    tip_at_middle = pose[:, None, :2] + (face_depths(problem) + radius)[:, None] * normals
    half_spans = face_half_spans(problem)
    highest = np.tile(half_spans - np.minimum(CORNER_MARGIN_M / problem.length_m, 0.4 * half_spans), (len(pose), 1))
    lowest = -highest

    reachable = normals @ FINGER_AXIS > 0  # else the shaft meets the box
    if problem.barrier == "wall":
        reachable &= normals[..., 0] > -1e-9  # else the finger is wedged between box and wall
    for axis in (0, 1) if problem.barrier == "wall" else (1,):
        lacking = radius + TIP_CLEARANCE_M / problem.length_m - tip_at_middle[..., axis]
        slope = along[..., axis]
        level = np.abs(slope) < 1e-9
        bound = lacking / np.where(level, 1.0, slope)
        reachable &= ~level | (lacking <= 0)
        lowest = np.where(~level & (slope > 0), np.maximum(lowest, bound), lowest)
        highest = np.where(~level & (slope < 0), np.minimum(highest, bound), highest)
    reachable &= lowest <= highest
    if problem.start_place_m is not None:
        lowest[0, 0] = highest[0, 0] = np.clip(problem.start_place_m / problem.length_m, lowest[0, 0], highest[0, 0])
        reachable[0, 1:] = False
    return lowest * reachable, highest * reachable, reachable
