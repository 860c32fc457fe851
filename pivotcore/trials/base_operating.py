"""What an operator can have any cell do. The console and the terminal both come through here."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from pivotcore.specs.console import Check, Order
from pivotcore.specs.episode import Recorded
from pivotcore.specs.errors import InputError
from pivotcore.specs.task import CONTROL_PERIOD_S
from pivotcore.trials.base_rig import BaseRig
from pivotcore.trials.checklist import require
from pivotcore.trials.interlock import Status
from pivotcore.trials.trial_log import BaseStep

JOG_S = 0.35  # that one message keeps a jog going, from the state that its sender had seen
JOG_AHEAD_M = 0.05

RigType = TypeVar("RigType", bound=BaseRig[Any])
OnStep = Callable[[BaseStep], None]


class BaseOperating(ABC, Generic[RigType]):
    """Each method raises an InputError that says why, if the cell refuses."""

    noun: str  # for what lies on the table

    def __init__(self, rig: RigType) -> None:
        self.rig = rig
        self._was_used = False
        self._fitness = self._check_fitness()

    def close(self) -> None:
        self.rig.close()

    def checks(self, status: Status | None = None) -> list[Check]:
        return self._live_checks(status or self.rig.status()) + self._fitness

    def calibrate(self, step: str) -> str:
        """Do one step, and say what it found."""
        if step not in self.rig.setup.calibration_steps:
            raise InputError(f"This cell's calibration has no step {step}.")
        if self.rig.status().is_armed:
            raise InputError("Disarm before calibrating.")
        if step == "zero-force":
            self.rig.servo.call("zero_force")
            return "The force sensor is zeroed."
        words = self._calibrate(step)
        self._fitness = self._check_fitness()
        return words

    def set_goal(self, order: Order) -> str:
        """Obey one of `specs.console.GOAL_STEPS`, and say what came of it."""
        raise InputError("This skill's goal is fixed.")

    def arm(self, seen_s: float) -> None:
        require(self.checks(), "arm")
        self.rig.servo.call("arm", seen_s)

    def move(self, name: str) -> None:
        """Return when the move has ended or was stopped. In simulation, a new object waits at the start."""
        rig = self.rig
        needs_new = name == "go-to-start" and self._was_used
        if needs_new:
            rig.draw_next_world()
        rig.begin_move(name)
        while (status := rig.status()).is_moving:
            time.sleep(CONTROL_PERIOD_S / 2)
        if needs_new and status.is_armed:
            self._lay_out()
            self._was_used = False
        if status.is_armed:
            time.sleep(CONTROL_PERIOD_S)  # the frame in hand may be older than the move's end
            rig.eye.wait(rig.setup.config.cell.limits.camera_age_s)

    def jog(self, order: Order) -> None:
        ahead_m = self.rig.status().commanded_m + JOG_AHEAD_M * np.array(order.direction)
        self.rig.servo.call("move", [ahead_m], order.seen_s + JOG_S if any(order.direction) else 0.0)

    def check_start(self) -> None:
        status = self.rig.status()
        if not status.is_armed or status.is_moving:
            raise InputError("A trial starts only while the robot is armed and still.")
        if self._was_used and self.rig.scene:
            raise InputError(f"Go to start first, which lays out a new {self.noun}.")
        require(self.checks(status), "start")

    def trial(self, recording: Path, by: str, on_step: OnStep = lambda step: None) -> tuple[dict[str, Any], Recorded]:
        """Call `check_start` first."""
        self._was_used = True
        return self._run_trial(recording, by, on_step)

    @abstractmethod
    def screen(self, status: Status, step: BaseStep | None) -> dict[str, Any]:
        """The state as the console draws it."""

    def _lay_out(self) -> None:
        self.rig.place_object()

    @abstractmethod
    def _live_checks(self, status: Status) -> list[Check]: ...

    @abstractmethod
    def _check_fitness(self) -> list[Check]: ...

    @abstractmethod
    def _calibrate(self, step: str) -> str: ...

    @abstractmethod
    def _run_trial(self, recording: Path, by: str, on_step: OnStep) -> tuple[dict[str, Any], Recorded]: ...
