"""A trial's goal, recorded or typed, and how far from it the object has ended."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from pivotcore.rearrange.cell.registration import LEAST_OVERLAP, Match, register
from pivotcore.rearrange.cell.view import View
from pivotcore.rearrange.goals import Errand, errand_between
from pivotcore.rearrange.poses import inverse, moved, pose_of
from pivotcore.specs.errors import InputError
from pivotcore.specs.panda_cell import TypedGoal
from pivotcore.trials.interfaces import Floats

Goal = View | TypedGoal  # a view is of the object lying at the goal


@dataclass(frozen=True)
class Aim:
    """A goal, for the object as it lay in one view."""

    goal: Goal
    first: View
    motion: Floats  # the DyWA paper's G
    overlap: float | None = None  # with a recorded goal's view

    @property
    def start(self) -> Floats:
        """An unknown object's frame is at its middle, and starts with the axes of the base."""
        return pose_of(np.eye(3), self.first.middle_m)

    @property
    def errand(self) -> Errand:
        return errand_of(self.start, self.motion @ self.start)


def errand_of(pose: Floats, goal: Floats, axis: Floats | None = None) -> Errand:
    return errand_between(pose[None], goal[None], np.zeros((1, 3)) if axis is None else axis[None])


def errand_words(errand: Errand) -> str:
    return f"{errand.distance_m[0] * 1000:.0f} mm and {np.degrees(errand.angle_rad[0]):.0f}°"


def aim_at(goal: Goal, first: View) -> Aim:
    if isinstance(goal, TypedGoal):
        return Aim(goal, first, _typed_motion(goal, first))
    match = register(first, goal)
    if not match.is_sure:
        raise InputError(
            f"{_doubt(match)}. Turn the object so that the camera sees more of the same sides, or type the goal"
        )
    return Aim(goal, first, match.motion, match.overlap)


def final_error(aim: Aim, last: View) -> Errand:
    """By ICP. Of the poses that look alike, the nearest to the goal counts, so a round object's spin does not."""
    is_recorded = isinstance(aim.goal, View)
    match = register(last, aim.goal) if isinstance(aim.goal, View) else register(aim.first, last, aim.motion)
    if not match.is_sure:
        raise InputError(_doubt(match))
    goal = aim.motion @ aim.start
    return errand_of(inverse(match.motion) @ goal if is_recorded else match.motion @ aim.start, goal)


def _doubt(match: Match) -> str:
    if match.overlap < LEAST_OVERLAP:
        return f"The two views overlap too little to be sure: {match.overlap:.0%}, where {LEAST_OVERLAP:.0%} is needed"
    return "The two views share too little, or show different objects: no motion lays one cleanly on the other"


def _typed_motion(goal: TypedGoal, first: View) -> Floats:
    """It ends resting on the table."""
    turn = Rotation.from_euler("xyz", (goal.roll_deg, goal.pitch_deg, goal.yaw_deg), degrees=True).as_matrix()
    motion = pose_of(turn, np.array([goal.x_m, goal.y_m, 0]) - turn @ first.middle_m)
    motion[2, 3] -= moved(motion, first.solid_m)[:, 2].min()
    return motion
