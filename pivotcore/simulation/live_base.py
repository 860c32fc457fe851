"""What every simulated cell's scene has: physics that keeps up with the clock, and a robot behind a pipe."""

import time
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, Protocol

import numpy as np

SIM_PERIOD_S = 0.004
FORCE_BIAS_N = np.array([1.5, -0.8, 2.0])  # what zeroing must remove
FORCE_NOISE_N = 0.2
MOST_LAG_S = 0.1  # further behind the clock, the physics skips time instead of racing after it


@dataclass
class Staging:
    """What a person or a fault has done to the scene."""

    shows_sheet: bool = False  # the calibration sheet stands in place of the box
    hides_box: bool = False
    camera_frozen: bool = False


class SimRobot:
    """A simulated cell's driver, at the other end of a pipe from its scene. Targets and states are its arm's."""

    def __init__(self, pipe: Connection, period_s: float = SIM_PERIOD_S) -> None:
        self._pipe, self.period_s = pipe, period_s

    def exchange(self, target: Any) -> Any:
        state = None
        try:
            self._pipe.send(target)
            while self._pipe.poll(0 if state else 2 * self.period_s):
                state = self._pipe.recv()
        except (EOFError, OSError):
            time.sleep(self.period_s)
        return state

    def close(self) -> None:
        self._pipe.close()


class SteppedArm(Protocol):
    time_s: float  # of the physics, on the monotonic clock

    def advance(self) -> None: ...

    def aim(self, target: Any, /) -> None: ...

    def state(self) -> Any: ...


class RealTime:
    """Steps an arm by the clock, and answers the `SimRobot` at the other end of `pipe`."""

    def __init__(self, arm: SteppedArm, period_s: float, pipe: Connection | None) -> None:
        self._arm, self._period_s, self._pipe = arm, period_s, pipe
        self._due_s = arm.time_s = time.monotonic()

    def tick(self) -> None:
        now_s = time.monotonic()
        self._due_s = max(self._due_s + self._period_s, now_s)
        self._arm.time_s = max(self._arm.time_s, now_s - MOST_LAG_S)
        while self._arm.time_s < self._due_s:
            self._arm.advance()
        time.sleep(max(0.0, self._due_s - time.monotonic()))
        if self._pipe:
            self._answer(self._pipe)

    def _answer(self, pipe: Connection) -> None:
        try:
            if pipe.poll():
                while pipe.poll():
                    if (target := pipe.recv()) is not None:
                        self._arm.aim(target)
                pipe.send(self._arm.state())
        except (EOFError, OSError):
            self._pipe = None
