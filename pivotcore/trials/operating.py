"""What an operator can have a cell do. The console and the terminal both come through here."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from pivotcore.specs.base import InputError
from pivotcore.specs.console import Check, Order
from pivotcore.specs.episode import Episode
from pivotcore.specs.task import CONTROL_PERIOD_S
from pivotcore.trials.calibrating import calibrate
from pivotcore.trials.checklist import live_checks, require
from pivotcore.trials.fitness import fitness_checks
from pivotcore.trials.guard import Status
from pivotcore.trials.live_plant import Step
from pivotcore.trials.rig import Rig
from pivotcore.trials.trial import run_trial

JOG_S = 0.35  # that one message keeps a jog going, from the state that its sender had seen
JOG_AHEAD_M = 0.05


class Operating:
    """Each method raises an InputError that says why, if the cell refuses."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self._box_was_used = False
        self._fitness = self._check_fitness()

    def checks(self, status: Status | None = None) -> list[Check]:
        return live_checks(self.rig, status or self.rig.status(), self.rig.eye.latest) + self._fitness

    def calibrate(self, step: str) -> str:
        words = calibrate(self.rig, step)
        self._fitness = self._check_fitness()
        return words

    def arm(self, seen_s: float) -> None:
        require(self.checks(), "arm")
        self.rig.servo.call("arm", seen_s)

    def move(self, name: str) -> None:
        """Return when the move has ended or was stopped. In simulation, a new box waits at the start."""
        rig = self.rig
        needs_box = name == "go-to-start" and self._box_was_used
        if needs_box:
            rig.draw_next_box()
        rig.begin_move(name)
        while (status := rig.status()).is_moving:
            time.sleep(CONTROL_PERIOD_S / 2)
        if needs_box and status.is_armed:
            rig.place_box()
            self._box_was_used = False
        if status.is_armed:
            time.sleep(CONTROL_PERIOD_S)  # the frame in hand may be older than the move's end
            rig.eye.wait(rig.cell.limits.camera_age_s)

    def jog(self, order: Order) -> None:
        ahead_m = self.rig.status().commanded_m + JOG_AHEAD_M * np.array(order.direction)
        self.rig.servo.call("move", [ahead_m], order.seen_s + JOG_S if any(order.direction) else 0.0)

    def check_start(self) -> None:
        status = self.rig.status()
        if not status.is_armed or status.is_moving:
            raise InputError("A trial starts only while the robot is armed and still.")
        if self._box_was_used and self.rig.scene:
            raise InputError("Go to start first, which lays out a new box.")
        require(self.checks(status), "start")

    def trial(
        self, recording: Path, by: str, on_step: Callable[[Step], None] = lambda step: None
    ) -> tuple[dict[str, Any], Episode]:
        """Call `check_start` first."""
        self._box_was_used = True
        return run_trial(self.rig, recording, by, on_step)

    def _check_fitness(self) -> list[Check]:
        camera = self.rig.calibration.camera
        return fitness_checks(self.rig.setup, camera.position_m if camera else None)
