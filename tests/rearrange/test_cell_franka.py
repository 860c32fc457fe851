"""The Franka driver behind its guard, against franky-sim, which speaks the robot's own protocol on loopback."""

import os
import subprocess
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from pivotcore.hardware.conformance import check_joint_robot
from pivotcore.hardware.drivers import open_joint_robot
from pivotcore.hardware.interfaces import DeviceError
from pivotcore.rearrange.cell.servo import JointServo
from pivotcore.rearrange.kinematics import HOME_RAD
from pivotcore.specs.panda_cell import PandaCell
from pivotcore.specs.rearrange import Panda
from pivotcore.specs.stops import Cause
from tests.web.processes import PATIENCE_S

from .cell_parts import command_of, panda_values

PYTHON = Path(__file__).parents[2] / "build/franky-sim/bin/python"
CELL = PandaCell.parse(panda_values({"robot": {"driver": "franka", "address": "127.0.0.1", "realtime": False}}))

pytestmark = pytest.mark.skipif(not PYTHON.exists(), reason="`make test` installs franky-sim, on x86-64 Linux")


class Emulator:
    def __init__(self):
        command = [PYTHON, "-P", Path(__file__).with_name("franky_sim_server.py"), *map(str, HOME_RAD)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)
        assert self.process.stdout.readline() == "ready\n", "port 1337 must be free"

    def tell(self, word):
        print(word, file=self.process.stdin)

    @property
    def is_moved(self):
        self.tell("mode")
        return self.process.stdout.readline() == "kMove\n"


@pytest.fixture(scope="module")
def emulator():
    emulator = Emulator()
    with emulator.process:
        yield emulator


@pytest.fixture(autouse=True)
def leaves_no_real_time_priority_behind():
    yield
    assert os.sched_getscheduler(0) == os.SCHED_OTHER


@pytest.fixture
def servo(emulator):
    with closing(JointServo(CELL, Panda(), partial(open_joint_robot, CELL.robot))) as servo:
        servo.zero_force()
        yield servo


def run(servo, until, command=None):
    deadline_s = time.monotonic() + PATIENCE_S
    while not until(status := servo.status()):
        assert time.monotonic() < deadline_s
        servo.renew_lease(time.monotonic())
        servo.note_frame(time.monotonic(), True)
        if command:
            servo.follow(command)
        for _ in range(5):
            servo.tick()
    return status


def arm(servo):
    ticked_s = time.monotonic() + 0.1
    run(servo, lambda status: status.robot_time_s > ticked_s and not servo.is_commanding)
    servo.arm(time.monotonic())
    return servo.status()


def test_it_moves_only_while_armed_and_stays_where_it_was_stopped(emulator, servo):
    servo.follow(command_of(0, 0.06, 0))
    start = arm(servo)
    assert not emulator.is_moved
    assert start.joints_rad == pytest.approx(HOME_RAD, abs=0.01)
    stopped = run(servo, lambda status: status.tip_m[1] > 0.08, command_of(0, 0.04, 0))
    assert emulator.is_moved
    assert stopped.tip_m[[0, 2]] == pytest.approx(start.tip_m[[0, 2]], abs=0.03)
    servo.stop(Cause.STOP)
    rest = run(servo, lambda status: not servo.is_commanding and not emulator.is_moved, command_of(0, 0.04, 0))
    assert rest.tip_m == pytest.approx(stopped.tip_m, abs=0.01)

    arm(servo)
    servo.go_home()
    home = run(servo, lambda status: not status.is_moving and np.abs(status.speeds_rad_per_s).max() < 0.01)
    assert home.stop is None
    assert home.joints_rad == pytest.approx(HOME_RAD, abs=0.05)


def test_a_motion_that_the_robot_ends_is_not_taken_up_again(emulator, servo):
    arm(servo)
    run(servo, lambda status: emulator.is_moved)
    emulator.tell("abort")
    assert run(servo, lambda status: status.stop).stop.cause == Cause.ROBOT_FAULT
    arm(servo)
    assert not emulator.is_moved
    assert run(servo, lambda status: emulator.is_moved).stop is None


def test_a_robot_that_goes_silent_is_stopped(emulator, servo):
    arm(servo)
    run(servo, lambda status: emulator.is_moved)
    emulator.tell("hang")
    try:
        assert run(servo, lambda status: status.stop).stop.cause in (Cause.ROBOT_SILENT, Cause.ROBOT_FAULT)
    finally:
        emulator.tell("go on")


def test_a_robot_that_estimates_no_force_is_stopped(emulator, servo):
    arm(servo)
    emulator.tell("singular")
    try:
        assert run(servo, lambda status: status.stop).stop.cause == Cause.FORCE_FROZEN
    finally:
        emulator.tell("regular")


def test_it_has_one_user_at_a_time(servo):
    with pytest.raises(DeviceError, match="in use"):
        JointServo(CELL, Panda(), partial(open_joint_robot, CELL.robot))


def test_it_conforms_and_says_when_the_robot_is_gone(emulator):
    check_joint_robot(open_joint_robot(CELL.robot), may_move=True)
    emulator.tell("end")
    emulator.process.wait(PATIENCE_S)
    with pytest.raises(DeviceError, match="activate FCI"):
        open_joint_robot(CELL.robot)
