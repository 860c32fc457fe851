"""What stands in for the lab of a simulated cell: the arm in real time, its controller's emulator, and a hand."""

import os
import time
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

from pivotcore.hardware.melfa_emulator import MelfaEmulator
from pivotcore.runtime import random_stream
from pivotcore.simulation.live_base import SIM_PERIOD_S, RealTime, Staging
from pivotcore.specs.cell import Cell
from pivotcore.specs.task import Point, Task
from pivotcore.specs.world import World
from pivotcore.trials.interfaces import Floats, PlantState

LINGER_S = 3.0  # at most, for a robot whose trial has died to finish braking
LOG_VARIABLE = "PIVOTLAB_EMULATOR_LOG"


@dataclass(frozen=True)
class Snapshot:
    time_s: float
    qpos: Floats
    box_half_size_m: Floats
    staging: Staging = field(default_factory=Staging)


class LiveScene:
    """Runs as a `Remote`. The robot is reached through `pipe` if there is one, and else by MELFA packets."""

    def __init__(self, cell: Cell, task: Task, trained_on: Task, world: World, seed: int, pipe: Connection | None):
        from pivotcore.simulation.live_arm import LiveArm  # robosuite loads in this process only

        self._arm = LiveArm(task, trained_on, cell.robot, world, random_stream(seed, "force sensor"))
        period_s = SIM_PERIOD_S if pipe else cell.robot.period_s
        log = Path(os.environ[LOG_VARIABLE]) if LOG_VARIABLE in os.environ else None
        self._emulator = None if pipe else MelfaEmulator(self._arm, period_s, cell.network, seed, log)
        self._staging = Staging()
        self._arm.advance()  # the first step compiles robosuite's helpers
        self._real_time = RealTime(self._arm, period_s, pipe)

    def tick(self) -> None:
        self._real_time.tick()
        if self._emulator:
            self._emulator.tick()

    def close(self) -> None:
        until_s = time.monotonic() + LINGER_S
        while self._emulator and not self._emulator.has_ended and time.monotonic() < until_s:
            self.tick()
        if self._emulator:
            self._emulator.close()

    def ports(self) -> dict[str, int]:
        assert self._emulator
        return {"port": self._emulator.port, "monitor_port": self._emulator.monitor_port}

    def model(self) -> Any:
        return self._arm.mj_model

    def snapshot(self) -> Snapshot:
        arm = self._arm
        return Snapshot(time.monotonic(), arm.mj_data.qpos, arm.mj_model.geom("box").size, self._staging)

    def truth(self) -> PlantState:
        return self._arm.truth()

    def place_box(self, world: World) -> None:
        self._arm.place_box(world)

    def push(self, force_n: Point) -> None:
        """A hand on the fingertip."""
        self._arm.mj_data.body("finger").xfrc_applied[:3] = np.array(force_n)

    def stage(self, name: str, value: bool) -> None:
        """Set a field of Staging, or the emulator's `silent`, `monitor_silent` or `sensor_stuck`."""
        setattr(self._staging if hasattr(self._staging, name) else self._emulator, name, value)
