"""What the Panda and its controllers say to each other. Every array has one row per episode of a batch."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from pivotcore.hardware.interfaces import Springs
from pivotcore.rearrange.kinematics import TIP_BEYOND_TOOL_M, Arm, joint_targets_rad
from pivotcore.rearrange.poses import at_most
from pivotcore.rearrange.worlds import Bodies
from pivotcore.specs.rearrange import DAMPING_FACTOR, STIFFNESS_NM_PER_RAD, TABLE_CENTRE_M, TABLE_SIZE_M, Panda
from pivotcore.specs.task import CONTROL_PERIOD_S
from pivotcore.trials.interfaces import Flags, Floats, Rows

CLOUD_POINTS, WHOLE_POINTS = 512, 700  # that a student takes, of about this many that a clear view has
JOINT_RAD_PER_S = 1.8  # below the speed at which a cell stops the arm
REACH_BEYOND_TABLE_M, HIGHEST_TIP_M = 0.1, 0.4
_HALF_REACH_M = np.array(TABLE_SIZE_M) / 2 + REACH_BEYOND_TABLE_M
LOWEST_TARGET_M = np.array([*(TABLE_CENTRE_M - _HALF_REACH_M), TIP_BEYOND_TOOL_M])
HIGHEST_TARGET_M = np.array([*(TABLE_CENTRE_M + _HALF_REACH_M), HIGHEST_TIP_M])


@dataclass
class Truth:
    """What only a simulator knows."""

    bodies: Bodies
    pose: Floats
    velocity: Floats  # of the object's centre, then its angular velocity
    force_n: Floats  # of the arm on whatever it touches, as a mean over the step
    peak_force_n: Floats  # over one step of the physics


@dataclass
class Sight:
    points_m: Floats  # CLOUD_POINTS of the object's surface in each row, in random order, ...
    counts: Rows  # ... of which this many are real
    cameras_m: Floats  # where each point was seen from
    goal_motion: Floats  # the paper's G: it moves the episode's first cloud to the goal
    known_motion: Floats | None = None  # on the known-state track, how the object has moved since then


class Glimpses:
    """One episode's clouds of any size, as a student's sights. They are thinned as a simulated camera's are, so that
    the count still falls when the hand hides the object."""

    def __init__(self, goal_motion: Floats, rng: np.random.Generator) -> None:
        self._goal_motion, self._rng, self._most_points = goal_motion, rng, WHOLE_POINTS

    def sight_of(self, cloud_m: Floats, camera_m: Floats) -> Sight:
        self._most_points = max(self._most_points, len(cloud_m))
        count, shape = min(CLOUD_POINTS, len(cloud_m) * WHOLE_POINTS // self._most_points), (1, CLOUD_POINTS, 3)
        points_m = np.resize(self._rng.choice(cloud_m, count, replace=False), shape)
        return Sight(points_m, np.array([count]), np.resize(camera_m, shape), self._goal_motion[None])


@dataclass
class Observation:
    arm: Arm
    joint_speeds_rad_per_s: Floats
    truth: Truth | None = None  # only for a teacher
    sight: Sight | None = None  # only for a student


@dataclass
class Command:
    """The action of section II.D of the DyWA paper."""

    residual: Floats  # of the tool from its present pose, in the base frame: metres, then a rotation vector
    stiffness_nm_per_rad: Floats
    damping_factor: Floats
    stop: Flags  # the controller's own decision that it has finished
    motion: Floats | None = None  # how a student believes that the object has moved since the start


class Controller(Protocol):
    def reset(self, count: int) -> None:
        """Begin `count` episodes."""

    def act(self, observation: Observation, active: Flags) -> Command:
        """Rows that are not active may hold anything finite."""


def springs_for(command: Command, arm: Arm, robot: Panda) -> Springs:
    """All plants and cells obey a command through this, so none aims into the table or far away, or races a joint."""
    target_m = np.clip(arm.tip_m + command.residual[:, :3], LOWEST_TARGET_M, HIGHEST_TARGET_M)
    translation_m = at_most(target_m - arm.tip_m, robot.max_translation_m)
    residual = np.hstack([translation_m, at_most(command.residual[:, 3:], robot.max_rotation_rad)])
    stiffness = command.stiffness_nm_per_rad.clip(*STIFFNESS_NM_PER_RAD)
    damping = command.damping_factor.clip(*DAMPING_FACTOR) * np.sqrt(stiffness)
    change_rad = joint_targets_rad(arm, residual) - arm.joints_rad
    # A spring closes its gap in about damping / stiffness, and can close no more than one gap in a control period.
    speeds_rad_per_s = np.abs(change_rad) / np.maximum(damping / stiffness, CONTROL_PERIOD_S)
    share = JOINT_RAD_PER_S / speeds_rad_per_s.max(axis=1, keepdims=True, initial=JOINT_RAD_PER_S)
    return Springs(arm.joints_rad + share * change_rad, stiffness, damping)
