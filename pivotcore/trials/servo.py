"""The loop at the robot controller's rate. It runs as a `Remote`, so that it brakes even if the trial is killed."""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np

from pivotcore.hardware.drivers import lock_robot
from pivotcore.hardware.interfaces import DeviceError, Robot, RobotState
from pivotcore.hardware.mounting import Mounting
from pivotcore.specs.cell import Cell
from pivotcore.specs.stops import Cause
from pivotcore.trials.guard import Guard
from pivotcore.trials.interfaces import Floats

FIRST_STATE_S = 3.0


class Servo:
    """A call that this does not know goes to its guard."""

    def __init__(self, cell: Cell, open_robot: Callable[[], Robot]) -> None:
        self._force_sample: list[float] = []
        self._force_time_s = -math.inf
        with ExitStack() as held:
            if not cell.robot.is_simulated:
                held.enter_context(lock_robot(cell.robot))
            self._robot, self._mounting = open_robot(), Mounting(cell.robot, cell.tool)
            held.callback(self._robot.close)
            state = self._first_state()
            self._held = held.pop_all()
        tip = self._mounting.tip_state(state)
        self._guard = Guard(cell, self._robot.period_s, tip, time.monotonic())
        self._origins_m = state.commanded_m, tip.commanded_m  # of the flange and the tip, when motion began

    def __getattr__(self, name: str) -> Any:
        return getattr(self._guard, name)

    def tick(self) -> None:
        (flange_m, tip_m), target_m = self._origins_m, self._guard.target_m()
        state = self._exchange(None if target_m is None else flange_m + self._mounting.to_base(target_m - tip_m))
        tip = self._mounting.tip_state(state) if state else None
        if state and tip and target_m is None:
            self._origins_m = state.commanded_m, tip.commanded_m
        self._guard.sense(tip, time.monotonic())

    def close(self) -> None:
        with self._held:
            self._guard.stop(Cause.TRIAL_GONE)
            while self._guard.is_commanding:
                self.tick()

    def _exchange(self, target_m: Floats | None) -> RobotState | None:
        """A state that is not finite counts as none. A force that repeats exactly counts as the old sample: every
        real sensor has noise, and a dead one can leave its last value in a stream that goes on."""
        state = self._robot.exchange(target_m)
        if state is None or not math.isfinite(sum(np.sum(part) for part in vars(state).values())):
            return None
        if (sample := state.force_n.tolist()) != self._force_sample:
            self._force_sample, self._force_time_s = sample, state.force_time_s
        return replace(state, force_time_s=self._force_time_s)

    def _first_state(self) -> RobotState:
        deadline_s = time.monotonic() + FIRST_STATE_S
        while time.monotonic() < deadline_s:
            if state := self._exchange(None):
                return state
        raise DeviceError("robot: it connected, but reports no state")
