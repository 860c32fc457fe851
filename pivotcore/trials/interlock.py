"""The safety rules that hold for any robot: when it may move, and what stops it."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from pivotcore.hardware.motion import size
from pivotcore.hardware.mounting import Tip
from pivotcore.specs.cell import Limits
from pivotcore.specs.errors import InputError
from pivotcore.specs.stops import Cause, Stop
from pivotcore.specs.task import CONTROL_PERIOD_S
from pivotcore.trials.interfaces import Floats
from pivotcore.trials.judge import PEAK_LIMIT_FACTOR, PEAK_WINDOW_S

HOLD_S = 0.1  # of an unchanged target, after braking
SETTLE_S = 0.5  # for a compliant tip to catch up with the end of a move
EDGE_M = 0.002
OUTSIDE_M = 0.01
SPEED_MARGIN = 1.25  # a measured speed is noisy

Sensed = TypeVar("Sensed", bound=Tip)


@dataclass
class Move:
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
    force_n: Floats
    mean_force_n: float
    peak_10ms_force_n: float
    is_zeroed: bool
    is_armed: bool
    is_moving: bool  # a guarded move is under way
    stop: Stop | None  # what last disarmed it, until it is armed again


class Interlock(ABC, Generic[Sensed]):
    """Motion needs `arm`, and any stop disarms. All times are passed in, and all vectors are in the task's frame."""

    def __init__(self, limits: Limits, period_s: float, tip: Sensed, now_s: float) -> None:
        self._limits, self._period_s, self._now_s = limits, period_s, now_s
        self._low_m, self._high_m = np.array(limits.workspace_low_m), np.array(limits.workspace_high_m)
        self._tip, self._robot_time_s, self._answered = tip, now_s, True
        samples = math.ceil(CONTROL_PERIOD_S / period_s)
        self._forces_n, self._force_sizes_n = deque([tip.force_n], samples), deque([0.0], samples)
        self._recent_sizes_n = deque([0.0], max(1, round(PEAK_WINDOW_S / period_s)))
        self._peaks_n, self._track = deque([0.0], samples), deque([(now_s, tip)], samples)
        self._zero_n: Floats | None = None
        self._force_n: Floats = np.zeros(3)
        self._lease_until_s = self._frame_s = self._object_s = self._stopped_s = -math.inf
        self._is_armed, self._hold_s, self._most_force_n = False, 0.0, limits.force_n
        self._stop: Stop | None = None
        self._move: Move | None = None
        self._goal_m: Floats | None = None  # of a trial
        self._action_s, self._needs_object = 0.0, False

    def sense(self, tip: Sensed | None, now_s: float) -> None:
        self._now_s, self._answered = now_s, tip is not None
        if tip is not None:
            self._tip, self._robot_time_s = tip, now_s
            self._forces_n.append(tip.force_n)
            self._force_n = tip.force_n - (0 if self._zero_n is None else self._zero_n)
            self._force_sizes_n.append(size(self._force_n))
            self._recent_sizes_n.append(self._force_sizes_n[-1])
            self._peaks_n.append(_mean(self._recent_sizes_n))
            self._track.append((now_s, tip))
        if self._is_armed and (cause := self._lapse() or self._excess()):
            self.stop(cause)

    @property
    def is_commanding(self) -> bool:
        return self._is_armed or self._hold_s > 0

    def status(self) -> Status:
        return Status(
            robot_time_s=self._robot_time_s,
            force_time_s=self._tip.force_time_s,
            tip_m=self._tip.position_m,
            commanded_m=self._tip.commanded_m,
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
        if self._is_loaded():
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
        self._take_over()

    def stop(self, cause: Cause, by: str = "") -> None:
        if self._is_armed:
            self._stop = Stop(cause=cause, by=by, time_s=self._now_s)
        self.disarm()

    def disarm(self) -> None:
        self._is_armed, self._move, self._goal_m, self._stopped_s = False, None, None, self._now_s

    def move(self, waypoints_m: Sequence[Floats], until_s: float = math.inf) -> None:
        """Go slowly, and stop at any resistance. A jog ends at `until_s`, unless this is called again."""
        if not self._is_armed or self._goal_m is not None:
            raise InputError("The robot moves only while it is armed and no trial runs.")
        most_force_n = self._move.most_force_n if self._move else self._peaks_n[-1] + self._limits.guard_force_n
        inside_m = deque(np.clip(point_m, self._low_m, self._high_m) for point_m in waypoints_m)
        self._move = Move(inside_m, most_force_n, until_s)

    @abstractmethod
    def _take_over(self) -> None:
        """Begin to command the robot from where it is, without a jump."""

    @abstractmethod
    def _is_loaded(self) -> bool:
        """Whether it shows, other than by the force sensor, that it presses on something."""

    def _aim(self, goal_m: Floats, needs_object: bool) -> None:
        """Note one action of a trial."""
        self._goal_m, self._move, self._action_s, self._needs_object = goal_m, None, self._now_s, needs_object
        self._most_force_n = self._limits.force_n

    def _end_move_if_due(self) -> None:
        if self._move and self._now_s > self._move.until_s:
            self._move = None

    def _settle(self, move: Move) -> None:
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
        limits, move = self._limits, self._move
        peak_n = self._peaks_n[-1]
        if _mean(self._force_sizes_n) > self._most_force_n or peak_n > PEAK_LIMIT_FACTOR * limits.force_n:
            return Cause.FORCE
        if move and (peak_n > move.most_force_n or self._force_n @ move.heading > limits.guard_force_n):
            return Cause.GUARD
        if self._outside_m() > OUTSIDE_M or self._presses_on_edge():
            return Cause.WORKSPACE
        return Cause.SPEED if self._speed_m_per_s() > SPEED_MARGIN * limits.speed_m_per_s else None

    def _earlier(self) -> tuple[Sensed, float]:
        """The state of about a control period ago, and the time since."""
        first_s, first = self._track[0]
        return first, max(self._robot_time_s - first_s, CONTROL_PERIOD_S / 2)

    def _speed_m_per_s(self) -> float:
        first, since_s = self._earlier()
        return size(self._tip.position_m - first.position_m) / since_s

    def _outside_m(self) -> float:
        return float(np.maximum(self._low_m - self._tip.position_m, self._tip.position_m - self._high_m).max())

    def _presses_on_edge(self) -> bool:
        if self._goal_m is None:
            return False
        below = (self._goal_m < self._low_m) & (self._tip.position_m < self._low_m + EDGE_M)
        above = (self._goal_m > self._high_m) & (self._tip.position_m > self._high_m - EDGE_M)
        return bool((below | above).any())


def _mean(values: deque[float]) -> float:
    return sum(values) / len(values)
