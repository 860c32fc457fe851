"""A trained teacher as a controller, and how its actions become commands."""

import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from pivotcore.learning.actor import POLICY_FILE, actor_mode
from pivotcore.rearrange.batches import put_rows, take_rows
from pivotcore.rearrange.features import FEATURE_COUNT, Insight, insight_into
from pivotcore.rearrange.guide.advice import ADVICE_COUNT, CORRECTION_M, DAMPING_FACTORS, Guide
from pivotcore.rearrange.interfaces import Command, Observation
from pivotcore.rearrange.kinematics import FIRM_NM_PER_RAD, POINTING_DOWN, Arm, hand_yaw_rad
from pivotcore.rearrange.poses import about_z, at_most, rotation_from, rotation_vector_rad, transposed, turned
from pivotcore.specs.configs.rearrange import Actions
from pivotcore.specs.rearrange import DAMPING_FACTOR, STIFFNESS_NM_PER_RAD, Panda, RearrangeTask
from pivotcore.tensor_files import Arrays, load_arrays, save_arrays
from pivotcore.trials.interfaces import Flags, Floats

ACTION_COUNTS: dict[Actions, int] = {"correction": 3, "translation": 3, "full": 20}
MOST_TURN_RAD = np.array([0.25, 0.25, 0.1])  # of the hand, from its usual orientation
LEAN_RAD, ASIDE_M, YAW_STEP_RAD = 0.3, 0.04, 0.3
YAW_RANGE_RAD = -1.3, 2.5  # within the last joint's, wherever the arm points
USUAL_DAMPING_FACTOR = 1.7


def feature_count(actions: Actions) -> int:
    return FEATURE_COUNT + ADVICE_COUNT * (actions == "correction")


def guide_for(actions: Actions, count: int, loyalty: float = 1.0) -> Guide | None:
    return Guide(count, loyalty) if actions == "correction" else None


def usual_orientation(insight: Insight, arm: Arm) -> Floats:
    """Broadside to the object and leaning back, so that the fingertips touch it before the hand does."""
    bearing_rad, yaw_rad = -np.arctan2(insight.frame[:, 1, 0], insight.frame[:, 0, 0]), hand_yaw_rad(arm)
    aside = (insight.aside_m / ASIDE_M).clip(max=1)  # from above, the object lies in no direction
    turn_rad = (bearing_rad - yaw_rad + np.pi / 2) % np.pi - np.pi / 2  # the hand is the same after half a turn
    turn_rad += np.pi * (yaw_rad + turn_rad < YAW_RANGE_RAD[0]) - np.pi * (yaw_rad + turn_rad > YAW_RANGE_RAD[1])
    lean = rotation_from(insight.frame[:, 1] * (LEAN_RAD * aside)[:, None])
    return np.asarray(lean @ about_z(yaw_rad + aside * turn_rad.clip(-YAW_STEP_RAD, YAW_STEP_RAD)) @ POINTING_DOWN)


def command_for(action: Floats, insight: Insight, arm: Arm, robot: Panda) -> Command:
    """From actions of -1 to 1. They name the hand's orientation and not its change, so that it cannot drift."""
    back, count = transposed(insight.frame), len(action)
    stiffness, going = np.tile(FIRM_NM_PER_RAD, (count, 1)), np.zeros(count, dtype=bool)
    if advice := insight.advice:
        residual = advice.residual.copy()
        residual[:, :3] += turned(back, action) * CORRECTION_M * (advice.is_engaged & ~advice.has_arrived)[:, None]
        return Command(residual, stiffness, np.tile(DAMPING_FACTORS, (count, 1)), going)
    wanted, damping = usual_orientation(insight, arm), np.full((count, 7), USUAL_DAMPING_FACTOR)
    if action.shape[1] == ACTION_COUNTS["full"]:
        wanted = rotation_from(turned(back, action[:, 3:6] * MOST_TURN_RAD)) @ wanted
        stiffness = np.interp(action[:, 6:13], (-1, 1), STIFFNESS_NM_PER_RAD)
        damping = np.interp(action[:, 13:], (-1, 1), DAMPING_FACTOR)
    turn_rad = at_most(rotation_vector_rad(wanted @ transposed(arm.tool[:, :3, :3])), robot.max_rotation_rad)
    translation_m = turned(back, at_most(action[:, :3], 1.0)) * robot.max_translation_m
    return Command(np.hstack([translation_m, turn_rad]), stiffness, damping, going)


@dataclass(frozen=True)
class Teacher:
    task: RearrangeTask  # the one it was trained on
    actions: Actions
    weights: Arrays

    def act_on(self, insight: Insight, arm: Arm) -> Command:
        action = actor_mode(self.weights, insight.features, ACTION_COUNTS[self.actions])
        command = command_for(action, insight, arm, self.task.robot)
        command.stop = insight.is_finished
        command.residual[command.stop] = 0
        return command

    def save(self, folder: Path) -> None:
        details = {"task": self.task.model_dump(mode="json"), "actions": self.actions}
        save_arrays(folder / POLICY_FILE, self.weights, details)

    @classmethod
    def load(cls, folder: Path) -> Self:
        weights, details = load_arrays(folder / POLICY_FILE)
        return cls(RearrangeTask.parse(details["task"]), details["actions"], weights)


class TeacherController:
    def __init__(self, teacher: Teacher) -> None:
        self._teacher = teacher

    def reset(self, count: int) -> None:
        self._guide = guide_for(self._teacher.actions, count)
        self._command = Command(
            np.zeros((count, 6)), np.ones((count, 7)), np.ones((count, 7)), np.zeros(count, dtype=bool)
        )

    def act(self, observation: Observation, active: Flags) -> Command:
        """Rows that have ended keep their last springs."""
        self._command = copy.deepcopy(self._command)
        if len(rows := np.flatnonzero(active)):
            own = take_rows(observation, rows)
            put_rows(self._command, rows, self._teacher.act_on(insight_into(own, self._guide, rows), own.arm))
        return self._command
