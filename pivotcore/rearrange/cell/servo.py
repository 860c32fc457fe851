"""The loop between a Panda's guard and its driver. It runs as a `Remote`, so that it brakes if the trial is killed."""

import time
from collections.abc import Callable

from pivotcore.hardware.interfaces import JointRobot
from pivotcore.rearrange.cell.guard import Hand, JointGuard
from pivotcore.specs.panda_cell import PandaCell
from pivotcore.specs.rearrange import Panda
from pivotcore.trials.servo import BaseServo


class JointServo(BaseServo):
    _guard: JointGuard

    def __init__(self, cell: PandaCell, trained_with: Panda, open_robot: Callable[[], JointRobot]) -> None:
        self._robot, state = self._connect(cell.robot, open_robot, lambda robot: robot.exchange(None))
        self._guard = JointGuard(cell.limits, trained_with, self._robot.period_s, Hand.of(state), time.monotonic())

    def tick(self) -> None:
        state = self._checked(self._robot.exchange(self._guard.springs()))
        self._guard.sense(Hand.of(state) if state else None, time.monotonic())
