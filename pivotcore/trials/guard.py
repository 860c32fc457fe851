"""The safety rules. Every target that a robot gets comes from here, once per period of its controller."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pivotcore.hardware.motion import Admittance, Glide, size
from pivotcore.hardware.mounting import TipState
from pivotcore.specs.base import InputError
from pivotcore.specs.cell import Cell
from pivotcore.specs.stops import Cause, Stop
from pivotcore.specs.task import CONTROL_PERIOD_S
from pivotcore.trials.interfaces import Floats
from pivotcore.trials.judge import PEAK_LIMIT_FACTOR

PEAK_WINDOW_S = 0.01
HOLD_S = 0.1  # of an unchanged target, after braking
SETTLE_S = 0.5  # for a compliant tip to catch up with the end of a move
EDGE_M = 0.002
OUTSIDE_M = 0.01
ARRIVED_M = 1e-5
SPEED_MARGIN = 1.25  # a measured speed is noisy
FOLLOWING_M, FOLLOWING_LAG_S = 0.004, 0.06  # how far a stiff arm may trail its command
UNLOADED_M = 0.001


@dataclass
class _Move:
    waypoints_m: deque[Floats]
    most_force_n: float
    until_s: float = math.inf
    heading: Floats = field(default_factory=lambda: np.zeros(3))


@dataclass(frozen=True)
class Status:
    """Forces are those of the finger on its surroundings, over the last control period."""

    robot_time_s: float
    force_time_s: float
    tip_m: Floats
    commanded_m: Floats
    to_wrist: Floats
    force_n: Floats
    mean_force_n: float
    peak_10ms_force_n: float
    is_zeroed: bool
    is_armed: bool
    is_moving: bool  # a guarded move is under way
    stop: Stop | None  # what last disarmed it, until it is armed again


class Guard:
    """Motion needs `arm`, and any stop disarms. All times are passed in, and all vectors are in the task's frame."""

    def __init__(self, cell: Cell, period_s: float, tip: TipState, now_s: float) -> None:
        self._limits, self._period_s, self._now_s = cell.limits, period_s, now_s
        robot = cell.robot
        self._admittance, self._slow_m_per_s = None, cell.limits.guarded_speed_m_per_s
        if robot.uses_admittance:
            self._admittance = Admittance(robot.stiffness_n_per_m, robot.admittance_mass_kg, period_s)
            # A stiff arm meets an obstacle with the whole force that drives it against the virtual damper.
            driven_m_per_s = cell.limits.guard_force_n / self._admittance.damping_n_s_per_m
            self._slow_m_per_s = min(self._slow_m_per_s, driven_m_per_s)
        self._low_m, self._high_m = np.array(cell.limits.workspace_low_m), np.array(cell.limits.workspace_high_m)
        self._tip, self._robot_time_s, self._answered = tip, now_s, True
        samples = math.ceil(CONTROL_PERIOD_S / period_s)
        self._forces_n, self._force_sizes_n = deque([tip.force_n], samples), deque([0.0], samples)
        self._recent_sizes_n = deque([0.0], max(1, round(PEAK_WINDOW_S / period_s)))
        self._peaks_n, self._track = deque([0.0], samples), deque([(now_s, tip.position_m)], samples)
        self._zero_n: Floats | None = None
        self._force_n: Floats = np.zeros(3)
        self._lease_until_s = self._frame_s = self._object_s = self._stopped_s = -math.inf
        self._is_armed, self._hold_s, self._most_force_n = False, 0.0, cell.limits.force_n
        self._stop: Stop | None = None
        self._move: _Move | None = None
        self._goal_m: Floats | None = None  # of a trial
        self._action_s, self._needs_object = 0.0, False
        self._rest = self._output = self._glide(tip.commanded_m)

    def sense(self, tip: TipState | None, now_s: float) -> None:
        self._now_s, self._answered = now_s, tip is not None
        if tip is not None:
            self._tip, self._robot_time_s = tip, now_s
            self._forces_n.append(tip.force_n)
            self._force_n = tip.force_n - (0 if self._zero_n is None else self._zero_n)
            self._force_sizes_n.append(size(self._force_n))
            self._recent_sizes_n.append(self._force_sizes_n[-1])
            self._peaks_n.append(_mean(self._recent_sizes_n))
            self._track.append((now_s, tip.position_m))
        if self._is_armed and (cause := self._lapse() or self._excess()):
            self.stop(cause)

    def target_m(self) -> Floats | None:
        """Advance by one period. None asks for no motion."""
        if not self.is_commanding:
            return None
        # While the robot does not answer, the target brakes, so that it never runs away from the arm.
        if self._is_armed and self._answered:
            self._advance()
        else:
            self._output.brake()
            if not self._is_armed and self._output.is_still:
                self._hold_s -= self._period_s
        return self._output.position_m

    @property
    def is_commanding(self) -> bool:
        return self._is_armed or self._hold_s > 0

    def status(self) -> Status:
        return Status(
            robot_time_s=self._robot_time_s,
            force_time_s=self._tip.force_time_s,
            tip_m=self._tip.position_m,
            commanded_m=self._tip.commanded_m,
            to_wrist=self._tip.to_wrist,
            force_n=np.mean(self._forces_n, axis=0) - (0 if self._zero_n is None else self._zero_n),
            mean_force_n=_mean(self._force_sizes_n),
            peak_10ms_force_n=max(self._peaks_n),
            is_zeroed=self._zero_n is not None,
            is_armed=self._is_armed,
            is_moving=self._move is not None,
            stop=self._stop,
        )

    def renew_lease(self, seen_s: float) -> None:
        """The operator has seen the state of that time, so a message that was held up on its way renews nothing."""
        self._lease_until_s = max(self._lease_until_s, min(seen_s, self._now_s) + self._limits.lease_s)

    def note_frame(self, taken_s: float, shows_object: bool) -> None:
        self._frame_s = taken_s
        if shows_object:
            self._object_s = taken_s

    def zero_force(self) -> None:
        if self.is_commanding:
            raise InputError("Disarm before zeroing the force sensor.")
        if size(self._tip.position_m - self._tip.commanded_m) > UNLOADED_M:
            raise InputError("The finger is pressing on something. Free it before zeroing the force sensor.")
        zero_n = np.mean(self._forces_n, axis=0)
        if self._zero_n is not None and size(zero_n - self._zero_n) > self._limits.guard_force_n:
            raise InputError("The sensor reads too much for drift. Free the finger before zeroing it.")
        self._zero_n = zero_n
        for sizes_n in (self._force_sizes_n, self._recent_sizes_n, self._peaks_n):
            sizes_n.clear()
            sizes_n.append(0.0)

    def arm(self, seen_s: float) -> None:
        if self.is_commanding:
            raise InputError("The robot is armed already, or still braking.")
        if seen_s <= self._stopped_s:
            raise InputError("The robot was stopped after Arm was pressed. Press it again.")
        if self._zero_n is None:
            raise InputError("Zero the force sensor first.")
        if cause := self._lapse() or (Cause.WORKSPACE if self._outside_m() > OUTSIDE_M else None):
            raise InputError(f"Not armed: {Stop(cause=cause, time_s=self._now_s).words}.")
        self._is_armed, self._hold_s, self._stop = True, HOLD_S, None
        # After a stop for force the finger may still press, and must be able to back off.
        self._most_force_n = max(self._limits.force_n, _mean(self._force_sizes_n) + self._limits.guard_force_n)
        self._rest = self._output = self._glide(self._tip.commanded_m)
        if self._admittance:
            self._rest = self._glide(self._admittance.rest_point_m(self._tip.commanded_m, self.status().force_n))

    def stop(self, cause: Cause, by: str = "") -> None:
        if self._is_armed:
            self._stop = Stop(cause=cause, by=by, time_s=self._now_s)
        self.disarm()

    def disarm(self) -> None:
        self._is_armed, self._move, self._goal_m, self._stopped_s = False, None, None, self._now_s

    def follow(self, offset_m: Floats, needs_object: bool) -> None:
        """One action of a trial: y, z from the tip to the rest point of its spring."""
        if not np.isfinite(offset_m).all():
            self.stop(Cause.ACTION_NOT_FINITE)
        if self._is_armed:
            self._goal_m = np.array([self._rest.position_m[0], *(self._tip.position_m[1:] + offset_m)])
            self._move, self._action_s, self._needs_object = None, self._now_s, needs_object
            self._most_force_n = self._limits.force_n

    def move(self, waypoints_m: Sequence[Floats], until_s: float = math.inf) -> None:
        """Go slowly, and stop at any resistance. A jog ends at `until_s`, unless this is called again."""
        if not self._is_armed or self._goal_m is not None:
            raise InputError("The robot moves only while it is armed and no trial runs.")
        most_force_n = self._move.most_force_n if self._move else self._peaks_n[-1] + self._limits.guard_force_n
        inside_m = deque(np.clip(point_m, self._low_m, self._high_m) for point_m in waypoints_m)
        self._move = _Move(inside_m, most_force_n, until_s)

    def _advance(self) -> None:
        if self._move and self._now_s > self._move.until_s:
            self._move = None
        if self._goal_m is not None:
            self._rest.approach(np.clip(self._goal_m, self._low_m, self._high_m), self._limits.speed_m_per_s)
        elif self._move and self._move.waypoints_m:
            self._advance_move(self._move)
        else:
            self._rest.brake()
        if self._admittance:
            self._admittance.advance(self._output, self._rest.position_m, self._force_n)

    def _advance_move(self, move: _Move) -> None:
        ahead_m = move.waypoints_m[0] - self._rest.position_m
        self._rest.approach(move.waypoints_m[0], self._slow_m_per_s)
        if size(ahead_m) > ARRIVED_M:
            move.heading = ahead_m / size(ahead_m)
            return
        move.waypoints_m.popleft()
        if not move.waypoints_m:
            move.until_s = min(move.until_s, self._now_s + SETTLE_S)

    def _lapse(self) -> Cause | None:
        """What has not been heard of in time."""
        limits, now_s, in_trial = self._limits, self._now_s, self._goal_m is not None
        lapses = (
            (now_s - self._robot_time_s > limits.robot_silence_s, Cause.ROBOT_SILENT),
            (self._answered and now_s - self._tip.force_time_s > limits.robot_silence_s, Cause.FORCE_FROZEN),
            (now_s > self._lease_until_s, Cause.LEASE_LOST),
            (now_s - self._frame_s > limits.camera_age_s, Cause.CAMERA_FROZEN),
            (in_trial and self._needs_object and self._frame_s - self._object_s > limits.mask_lost_s, Cause.MASK_LOST),
            (in_trial and now_s - self._action_s > limits.action_gap_s, Cause.ACTION_LATE),
        )
        return next((cause for happened, cause in lapses if happened), None)

    def _excess(self) -> Cause | None:
        """Which limit is passed."""
        limits, move, position_m = self._limits, self._move, self._tip.position_m
        peak_n = self._peaks_n[-1]
        if _mean(self._force_sizes_n) > self._most_force_n or peak_n > PEAK_LIMIT_FACTOR * limits.force_n:
            return Cause.FORCE
        if move and (peak_n > move.most_force_n or self._force_n @ move.heading > limits.guard_force_n):
            return Cause.GUARD
        if self._outside_m() > OUTSIDE_M or self._presses_on_edge():
            return Cause.WORKSPACE
        first_s, first_m = self._track[0]
        speed_m_per_s = size(position_m - first_m) / max(self._robot_time_s - first_s, CONTROL_PERIOD_S / 2)
        if speed_m_per_s > SPEED_MARGIN * limits.speed_m_per_s:
            return Cause.SPEED
        trailing_m = FOLLOWING_M + FOLLOWING_LAG_S * max(speed_m_per_s, size(self._output.velocity_m_per_s))
        if self._admittance and size(position_m - self._tip.commanded_m) > trailing_m:
            return Cause.YIELDS_TWICE
        return None

    def _outside_m(self) -> float:
        return float(np.maximum(self._low_m - self._tip.position_m, self._tip.position_m - self._high_m).max())

    def _presses_on_edge(self) -> bool:
        if self._goal_m is None:
            return False
        below = (self._goal_m < self._low_m) & (self._tip.position_m < self._low_m + EDGE_M)
        above = (self._goal_m > self._high_m) & (self._tip.position_m > self._high_m - EDGE_M)
        return bool((below | above).any())

    def _glide(self, position_m: Floats) -> Glide:
        return Glide(position_m, self._period_s, self._limits.speed_m_per_s, self._limits.acceleration_m_per_s2)


def _mean(values: deque[float]) -> float:
    return sum(values) / len(values)
