"""What stands in for the lab of a simulated cell: the arm in real time, its controller's emulator, and a hand."""

import os
import time
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

from pivotcore.hardware.interfaces import RobotState
from pivotcore.hardware.melfa_emulator import MelfaEmulator
from pivotcore.runtime import random_stream
from pivotcore.specs.cell import Cell
from pivotcore.specs.task import Point, Task
from pivotcore.specs.world import World
from pivotcore.trials.interfaces import Floats, PlantState

SIM_PERIOD_S = 0.004
MOST_LAG_S = 0.1  # further behind the clock, the physics skips time instead of racing after it
LINGER_S = 3.0  # at most, for a robot whose trial has died to finish braking
LOG_VARIABLE = "PIVOTLAB_EMULATOR_LOG"


@dataclass
class Staging:
    """What a person or a fault has done to the scene."""

    shows_sheet: bool = False  # the calibration sheet stands in place of the box
    hides_box: bool = False
    camera_frozen: bool = False


@dataclass(frozen=True)
class Snapshot:
    time_s: float
    qpos: Floats
    box_half_size_m: Floats
    staging: Staging = field(default_factory=Staging)


class SimRobot:
    """The `sim` cell's driver, at the other end of a pipe from its scene."""

    period_s = SIM_PERIOD_S

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe

    def exchange(self, target_m: Floats | None) -> RobotState | None:
        state = None
        try:
            self._pipe.send(target_m)
            while self._pipe.poll(0 if state else 2 * self.period_s):
                state = self._pipe.recv()
        except (EOFError, OSError):
            time.sleep(self.period_s)
        return state

    def close(self) -> None:
        self._pipe.close()


class LiveScene:
    """Runs as a `Remote`. The robot is reached through `pipe` if there is one, and else by MELFA packets."""

    def __init__(self, cell: Cell, task: Task, trained_on: Task, world: World, seed: int, pipe: Connection | None):
        from pivotcore.simulation.live_arm import LiveArm  # robosuite loads in this process only

        self._arm = LiveArm(task, trained_on, cell.robot, world, random_stream(seed, "force sensor"))
        self._pipe, self._period_s = pipe, SIM_PERIOD_S if pipe else cell.robot.period_s
        log = Path(os.environ[LOG_VARIABLE]) if LOG_VARIABLE in os.environ else None
        self._emulator = None if pipe else MelfaEmulator(self._arm, self._period_s, cell.network, seed, log)
        self._staging = Staging()
        self._arm.advance()  # the first step compiles robosuite's helpers
        self._due_s = self._arm.time_s = time.monotonic()

    def tick(self) -> None:
        now_s = time.monotonic()
        self._due_s = max(self._due_s + self._period_s, now_s)
        self._arm.time_s = max(self._arm.time_s, now_s - MOST_LAG_S)
        while self._arm.time_s < self._due_s:
            self._arm.advance()
        time.sleep(max(0.0, self._due_s - time.monotonic()))
        if self._emulator:
            self._emulator.tick()
        elif self._pipe:
            self._answer(self._pipe)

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

    def _answer(self, pipe: Connection) -> None:
        try:
            if pipe.poll():
                while pipe.poll():
                    if (target_m := pipe.recv()) is not None:
                        self._arm.aim(target_m)
                pipe.send(self._arm.state())
        except (EOFError, OSError):
            self._pipe = None
