"""The teacher's reward. Progress is a difference of potentials, so no detour earns anything."""

from dataclasses import dataclass

import numpy as np

from pivotcore.rearrange.features import Insight
from pivotcore.rearrange.goals import Errand, table_margin_m
from pivotcore.rearrange.interfaces import Truth
from pivotcore.rearrange.poses import sizes
from pivotcore.trials.interfaces import Flags, Floats

# On a scale seven times smaller, a step's reward drowned in the jitter of the critic's updates.
PER_DISTANCE_M, PER_ANGLE_RAD, PER_TILT_RAD, PER_REACH_M = 10.0, 1.25, 2.5, 5.0
FINISH, FALL = 14.0, -3.0  # with less for finishing, it leaves a tall object alone rather than risk toppling it
PER_SQUARE_CORRECTION = 0.01  # so that it leaves the guide's advice alone where nothing is to be gained
GENTLE_N, PER_EXCESS_N, MOST_FOR_FORCE = 25.0, 0.005, 0.35


@dataclass
class Conduct:
    """What a step earns whatever the goal."""

    reward: Floats
    has_fallen: Flags


def conduct_of(before: Insight, after: Insight, truth: Truth) -> Conduct:
    has_fallen = table_margin_m(truth.pose[:, :3, 3]) < 0
    approach = PER_REACH_M * (before.reach_m - after.reach_m)
    for_force = (PER_EXCESS_N * (sizes(truth.force_n) - GENTLE_N)).clip(0, MOST_FOR_FORCE)
    return Conduct(approach - for_force + FALL * has_fallen, has_fallen)


def remaining(errand: Errand) -> Floats:
    """The tilt counts twice, as a turn on the table is undone by the topple that must follow it."""
    return np.asarray(
        PER_DISTANCE_M * errand.distance_m + PER_ANGLE_RAD * errand.angle_rad + PER_TILT_RAD * errand.tilt_rad
    )


def reward_and_end(conduct: Conduct, progress: Floats, is_finished: Flags) -> tuple[Floats, Flags]:
    return conduct.reward + progress + FINISH * (is_finished & ~conduct.has_fallen), is_finished | conduct.has_fallen
