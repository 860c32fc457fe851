"""The guard of an arm under joint impedance. Every spring that it gets comes from here, once per period."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pivotcore.hardware.interfaces import JointState, Springs
from pivotcore.hardware.motion import size
from pivotcore.hardware.mounting import Tip
from pivotcore.rearrange.batches import take_rows
from pivotcore.rearrange.interfaces import HIGHEST_TARGET_M, LOWEST_TARGET_M, Command, springs_for
from pivotcore.rearrange.kinematics import (
    FIRM_NM_PER_RAD,
    HIGHEST_RAD,
    HOME_RAD,
    LIMIT_MARGIN_RAD,
    LOWEST_RAD,
    Arm,
    arm_at,
)
from pivotcore.specs.panda_cell import HOME_TIP_M, PandaLimits
from pivotcore.specs.rearrange import DAMPING_FACTOR, Panda
from pivotcore.specs.stops import Cause
from pivotcore.specs.task import CONTROL_PERIOD_S
from pivotcore.trials.interfaces import Floats
from pivotcore.trials.interlock import Interlock, Move, Status

NEAREST_END_RAD = 0.05
SLOW_RAD_PER_S, STILL_RAD_PER_S = 0.4, 0.03
LONGEST_MOVE_S, LONGEST_BRAKING_S = 60.0, 2.0
ARRIVED_M, ARRIVED_RAD = 1e-4, 1e-6
HISTORY_S = 1.0
MOST_BIAS_N = 10.0


@dataclass(frozen=True)
class Hand(Tip):
    state: JointState
    arm: Arm

    @classmethod
    def of(cls, state: JointState) -> Self:
        arm = arm_at(state.joints_rad[None])
        return cls(arm.tip_m[0], arm.tip_m[0], state.force_n, state.force_time_s, state, arm)


@dataclass(frozen=True)
class JointStatus(Status):
    joints_rad: Floats
    speeds_rad_per_s: Floats


class JointGuard(Interlock[Hand]):
    """It brakes by making the springs firm, and resting them where the arm is at that moment."""

    def __init__(self, limits: PandaLimits, robot: Panda, period_s: float, hand: Hand, now_s: float) -> None:
        super().__init__(limits, period_s, hand, now_s)
        # A spring moves the hand by less than its own length in a control period, so this bounds the speed.
        # Turns shrink alike, or they would swing the wrist about slow fingertips.
        share = min(1.0, limits.speed_m_per_s * CONTROL_PERIOD_S / robot.max_translation_m)
        shorter = {key: share * getattr(robot, key) for key in ("max_translation_m", "max_rotation_rad")}
        self._robot = robot.model_copy(update=shorter)
        self._joint_speed_rad_per_s = limits.joint_speed_rad_per_s
        self._history = deque([(now_s, hand.state.joints_rad)], round(HISTORY_S / period_s))
        self._springs, self._goes_home = _firm(hand.state.joints_rad), False

    def sense(self, tip: Hand | None, now_s: float) -> None:
        if tip is not None:
            self._history.append((now_s, tip.state.joints_rad))
        super().sense(tip, now_s)

    def springs(self) -> Springs | None:
        """Advance by one period. None leaves the arm to its own controller."""
        if not self.is_commanding:
            return None
        if not self._is_armed:
            if self._now_s > self._stopped_s + LONGEST_BRAKING_S:
                self._hold_s = 0.0
            elif np.abs(self._tip.state.speeds_rad_per_s).max() < STILL_RAD_PER_S:
                self._hold_s -= self._period_s
        elif self._answered:  # or the rest point would run away from an arm that does not hear
            self._end_move_if_due()
            if self._move:
                self._advance_move(self._move)
        return self._springs

    def status(self) -> JointStatus:
        state, shared = self._tip.state, super().status()
        if self.is_commanding:
            shared = replace(shared, commanded_m=arm_at(self._springs.targets_rad[None]).tip_m[0])
        return JointStatus(**vars(shared), joints_rad=state.joints_rad, speeds_rad_per_s=state.speeds_rad_per_s)

    def joints_at(self, times_s: Sequence[float]) -> Floats:
        """A row for each time of the last second."""
        known_s, joints_rad = map(np.array, zip(*self._history, strict=True))
        return np.column_stack([np.interp(times_s, known_s, own_rad) for own_rad in joints_rad.T])

    def disarm(self) -> None:
        if self._is_armed:
            self._take_over()
        super().disarm()

    def follow(self, command: Command) -> None:
        """One action of a trial."""
        if not all(
            np.isfinite(part).all() for part in (command.residual, command.stiffness_nm_per_rad, command.damping_factor)
        ):
            self.stop(Cause.ACTION_NOT_FINITE)
        if self._is_armed:
            tip_m = self._tip.position_m
            goal_m = np.clip(tip_m + command.residual[0, :3], LOWEST_TARGET_M, HIGHEST_TARGET_M)
            self._aim(goal_m, needs_object=True)
            residual = np.hstack([np.clip(goal_m, self._low_m, self._high_m) - tip_m, command.residual[0, 3:]])
            springs = springs_for(replace(command, residual=residual[None]), self._tip.arm, self._robot)
            self._springs = take_rows(springs, 0)

    def move(self, waypoints_m: Sequence[Floats], until_s: float = math.inf) -> None:
        super().move(waypoints_m, min(until_s, self._now_s + LONGEST_MOVE_S))  # a waypoint may be out of reach
        self._goes_home = False

    def go_home(self) -> None:
        """Up first, clear of the object."""
        self._rise()
        self._goes_home = True

    def withdraw(self) -> None:
        """End a trial, and lift the hand out of the camera's way."""
        if self._is_armed:
            self._goal_m = None
            self._take_over()
            self._rise()
            assert self._move is not None
            self._move.most_force_n = math.inf  # it may still touch the object, as hard as in the trial

    def _rise(self) -> None:
        x_m, y_m, z_m = self._tip.position_m
        self.move([np.array([x_m, y_m, max(z_m, HOME_TIP_M[2])])])

    def _take_over(self) -> None:
        self._springs = _firm(self._tip.state.joints_rad)

    def _is_loaded(self) -> bool:
        """Its force is estimated from a model of the arm, and so has little bias. Zeroing more would hide a load."""
        return size(self._tip.force_n) > MOST_BIAS_N

    def _advance_move(self, move: Move) -> None:
        rest_rad = self._springs.targets_rad
        rest = arm_at(rest_rad[None])
        if move.waypoints_m:
            if size(ahead_m := move.waypoints_m[0] - rest.tip_m[0]) < ARRIVED_M:
                move.waypoints_m.popleft()
            step_rad = np.linalg.lstsq(rest.jacobian[0], np.array([*ahead_m, 0, 0, 0]), rcond=0.01)[0]
        elif self._goes_home and size(HOME_RAD - rest_rad) > ARRIVED_RAD:
            step_rad = HOME_RAD - rest_rad
        else:
            self._settle(move)
            return
        step_m = rest.jacobian[0, :3] @ step_rad
        seconds = max(size(step_m) / self._limits.guarded_speed_m_per_s, np.abs(step_rad).max() / SLOW_RAD_PER_S)
        if size(step_m) > ARRIVED_M:
            move.heading = step_m / size(step_m)
        # A joint that is past its margin may come back, but go no further.
        lowest_rad = np.minimum(LOWEST_RAD + LIMIT_MARGIN_RAD, rest_rad)
        highest_rad = np.maximum(HIGHEST_RAD - LIMIT_MARGIN_RAD, rest_rad)
        targets_rad = rest_rad + step_rad * self._period_s / max(seconds, self._period_s)
        self._springs = _firm(targets_rad.clip(lowest_rad, highest_rad))

    def _excess(self) -> Cause | None:
        if self._tip.state.has_fault:
            return Cause.ROBOT_FAULT
        joints_rad, (earlier, since_s) = self._tip.state.joints_rad, self._earlier()
        is_fast = np.abs(joints_rad - earlier.state.joints_rad).max() > self._joint_speed_rad_per_s * since_s
        is_at_end = np.minimum(joints_rad - LOWEST_RAD, HIGHEST_RAD - joints_rad).min() < NEAREST_END_RAD
        return super()._excess() or (Cause.JOINT_LIMIT if is_fast or is_at_end else None)


def _firm(targets_rad: Floats) -> Springs:
    return Springs(targets_rad, FIRM_NM_PER_RAD, DAMPING_FACTOR[1] * np.sqrt(FIRM_NM_PER_RAD))
