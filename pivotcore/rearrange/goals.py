"""How far an object is from its goal."""

from dataclasses import dataclass

import numpy as np

from pivotcore.rearrange.poses import rotation_from, rotation_vector_rad, sizes, transposed, turned
from pivotcore.specs.rearrange import GOAL_DISTANCE_M, GOAL_ROTATION_RAD, TABLE_CENTRE_M, TABLE_SIZE_M
from pivotcore.trials.interfaces import Flags, Floats


@dataclass
class Errand:
    """The paper's task state: the motion from the object's pose to its goal, in the base frame."""

    translation_m: Floats
    rotation: Floats
    rotation_vector_rad: Floats
    tilt_rad: Floats  # the part of that rotation which no turn on the table can make

    @property
    def distance_m(self) -> Floats:
        return sizes(self.translation_m)

    @property
    def angle_rad(self) -> Floats:
        return sizes(self.rotation_vector_rad)

    def is_done(self, share: float = 1.0) -> Flags:
        """Within this share of the paper's tolerances."""
        return (self.distance_m <= share * GOAL_DISTANCE_M) & (self.angle_rad <= share * GOAL_ROTATION_RAD)


def errand_between(pose: Floats, goal: Floats, axis: Floats) -> Errand:
    """A round object has an `axis` in its own frame, and needs only that to point as it does at the goal."""
    rotation = goal[:, :3, :3] @ transposed(pose[:, :3, :3])
    vector_rad, tilt_rad = rotation_vector_rad(rotation), np.arccos(rotation[:, 2, 2].clip(-1, 1))
    if len(rows := np.flatnonzero(axis.any(axis=1))):
        now, then = turned(pose[rows, :3, :3], axis[rows]), turned(goal[rows, :3, :3], axis[rows])
        # Exactly opposite axes have no shortest turn, so they get a slight lean.
        normal = np.cross(now, then) + 1e-9 * np.cross(now, (0.6, 0.8, 0.01))
        angle_rad = np.arctan2(sizes(normal), (now * then).sum(axis=1))
        vector_rad[rows] = normal * (angle_rad / sizes(normal))[:, None]
        rotation[rows] = rotation_from(vector_rad[rows])
        tilt_rad[rows] = np.abs(np.arccos(now[:, 2].clip(-1, 1)) - np.arccos(then[:, 2].clip(-1, 1)))
    return Errand(goal[:, :3, 3] - pose[:, :3, 3], rotation, vector_rad, tilt_rad)


def table_margin_m(position_m: Floats) -> Floats:
    """Negative beyond the edge."""
    return np.asarray((np.array(TABLE_SIZE_M) / 2 - np.abs(position_m[:, :2] - TABLE_CENTRE_M)).min(axis=1))
