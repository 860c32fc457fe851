"""The loop at the robot controller's rate. It runs as a `Remote`, so that it brakes even if the trial is killed."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Protocol, TypeVar

import numpy as np

from pivotcore.hardware.drivers import lock_robot
from pivotcore.hardware.interfaces import DeviceError, JointState, Robot, RobotState
from pivotcore.hardware.mounting import Mounting
from pivotcore.specs.cell import Cell, RobotDevice
from pivotcore.specs.stops import Cause
from pivotcore.trials.guard import Guard
from pivotcore.trials.interlock import Interlock

FIRST_STATE_S = 3.0


class _Closable(Protocol):
    def close(self) -> None: ...


Driver = TypeVar("Driver", bound=_Closable)
State = TypeVar("State", RobotState, JointState)


class BaseServo(ABC):
    """A call that this does not know goes to its guard."""

    _guard: Interlock[Any]
    _force_sample: tuple[float, ...] = ()
    _force_time_s = -math.inf

    def __getattr__(self, name: str) -> Any:
        return getattr(self._guard, name)

    @abstractmethod
    def tick(self) -> None: ...

    def close(self) -> None:
        with self._held:
            self._guard.stop(Cause.TRIAL_GONE)
            while self._guard.is_commanding:
                self.tick()

    def _connect(
        self, spec: RobotDevice, open_robot: Callable[[], Driver], read: Callable[[Driver], State | None]
    ) -> tuple[Driver, State]:
        """Lock and open the robot, and wait for its first state."""
        with ExitStack() as held:
            if not spec.is_simulated:
                held.enter_context(lock_robot(spec))
            robot = open_robot()
            held.callback(robot.close)
            deadline_s = time.monotonic() + FIRST_STATE_S
            while (state := self._checked(read(robot))) is None:
                if time.monotonic() > deadline_s:
                    raise DeviceError("robot: it connected, but reports no state")
            self._held = held.pop_all()
        return robot, state

    def _checked(self, state: State | None) -> State | None:
        """A state that is not finite counts as none, and a force that repeats exactly as the old sample. Every live one
        has noise, where a dead sensor can leave its last value and a Franka near a singularity reports zeros."""
        if state is None or not math.isfinite(sum(np.sum(part) for part in vars(state).values())):
            return None
        if (sample := tuple(state.force_n.tolist())) != self._force_sample:
            self._force_sample, self._force_time_s = sample, state.force_time_s
        return replace(state, force_time_s=self._force_time_s)


class Servo(BaseServo):
    _guard: Guard

    def __init__(self, cell: Cell, open_robot: Callable[[], Robot]) -> None:
        self._mounting = Mounting(cell.robot, cell.tool)
        self._robot, state = self._connect(cell.robot, open_robot, lambda robot: robot.exchange(None))
        tip = self._mounting.tip_state(state)
        self._guard = Guard(cell, self._robot.period_s, tip, time.monotonic())
        self._origins_m = state.commanded_m, tip.commanded_m  # of the flange and the tip, when motion began

    def tick(self) -> None:
        (flange_m, tip_m), target_m = self._origins_m, self._guard.target_m()
        sent_m = None if target_m is None else flange_m + self._mounting.to_base(target_m - tip_m)
        state = self._checked(self._robot.exchange(sent_m))
        tip = self._mounting.tip_state(state) if state else None
        if state and tip and target_m is None:
            self._origins_m = state.commanded_m, tip.commanded_m
        self._guard.sense(tip, time.monotonic())
