"""The terminal as a cell's operator: it holds the lease, asks before each motion, and stops on Enter or Ctrl-C."""

import getpass
import os
import select
import signal
import sys
import termios
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pivotcore.specs.console import Order
from pivotcore.specs.errors import InputError
from pivotcore.specs.stops import Cause
from pivotcore.specs.task import CONTROL_PERIOD_S
from pivotcore.trials.base_operating import BaseOperating
from pivotcore.trials.base_rig import BaseRig
from pivotcore.trials.checklist import require

SIGNAL_CAUSES = {signal.SIGINT: Cause.STOP, signal.SIGTERM: Cause.STOP, signal.SIGHUP: Cause.LEASE_LOST}
NOTICE = "Enter or Ctrl-C stops the robot. That is a software stop: keep the hardware emergency stop in your hand."


def attend_trial(operating: BaseOperating[Any], recording: Path, goal: Order | None = None) -> dict[str, Any]:
    """`goal` is for a skill whose goal is not fixed."""
    rig, cell = operating.rig, operating.rig.setup.config.cell
    is_real = not cell.robot.is_simulated
    with _lease(rig):
        if is_real:
            ask(rig.setup.calibration_steps["zero-force"] + " Then press Enter.")
            operating.calibrate("zero-force")
        if goal:
            _set_goal(operating, goal, is_real)
        if is_real:
            _show_checks(operating)
            require(operating.checks(), "arm")
            ask(f"{NOTICE}\nType the cell's name, {cell.name}, to arm it:", cell.name)
        rig.eye.wait(cell.limits.camera_age_s)
        rig.servo.call("renew_lease", time.monotonic())
        operating.arm(time.monotonic())
        if is_real:
            ask("Armed. Type go, to move slowly to the start:", "go")  # a bare Enter, meant as a stop, starts nothing
            with _stoppable(rig):
                operating.move("go-to-start")
            _show_checks(operating)
            _check_start(operating)
            ask("Type start, to begin the trial:", "start")
        else:
            _show_checks(operating, only_warnings=True)
        with _stoppable(rig):
            _check_start(operating)
            return operating.trial(recording, getpass.getuser())[0]


def attend_calibration(operating: BaseOperating[Any]) -> None:
    setup = operating.rig.setup
    for step, instruction in setup.calibration_steps.items():
        if not setup.config.cell.robot.is_simulated:
            ask(f"{instruction} {'Press Enter first.' if step.startswith('push') else 'Then press Enter.'}")
        print(operating.calibrate(step))


def _set_goal(operating: BaseOperating[Any], goal: Order, is_real: bool) -> None:
    if is_real and goal.action == "record-goal":
        ask("Put the object at its goal. Then press Enter.")
    operating.set_goal(goal)
    if is_real:
        ask("Put the object where the trial starts. Then press Enter.")


def _check_start(operating: BaseOperating[Any]) -> None:
    if stop := operating.rig.status().stop:
        raise InputError(f"The robot was stopped: {stop.words}.")
    operating.check_start()


def _show_checks(operating: BaseOperating[Any], only_warnings: bool = False) -> None:
    for check in operating.checks():
        mark = "ok" if check.passed else "!!" if check.needed_to == "nothing" else "NO"
        if mark == "!!" or not only_warnings:
            print(f"  {mark}  {check.label}: {check.detail}", file=sys.stderr)


def ask(question: str, expected: str = "") -> None:
    if not sys.stdin.isatty():
        raise InputError("A real cell needs an operator at a terminal.")
    termios.tcflush(sys.stdin, termios.TCIFLUSH)  # keys pressed earlier answer nothing
    print(question, end=" ", file=sys.stderr, flush=True)
    answer = os.read(sys.stdin.fileno(), 200)
    if not answer or answer.strip() != expected.encode():
        raise InputError("Not confirmed, so nothing more is done.")


@contextmanager
def _lease(rig: BaseRig[Any]) -> Iterator[None]:
    """It runs out if this process is suspended."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(CONTROL_PERIOD_S):
            rig.servo.tell("renew_lease", time.monotonic())

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()


@contextmanager
def _stoppable(rig: BaseRig[Any]) -> Iterator[None]:
    """A signal only wakes the thread, as its handler could wait for a lock that the interrupted code holds."""
    read_fd, write_fd = os.pipe()
    keyboard = [] if rig.setup.config.cell.robot.is_simulated else [sys.stdin.fileno()]

    def watch() -> None:
        if read_fd not in select.select([read_fd, *keyboard], [], [])[0]:
            rig.servo.tell("stop", Cause.STOP, getpass.getuser())
        elif number := os.read(read_fd, 1):
            cause = SIGNAL_CAUSES[signal.Signals(number[0])]
            rig.servo.tell("stop", cause, getpass.getuser() if cause == Cause.STOP else "")

    earlier = {
        number: signal.signal(number, lambda number, frame: os.write(write_fd, bytes([number])))
        for number in SIGNAL_CAUSES
        if keyboard or signal.getsignal(number) != signal.SIG_IGN  # nohup keeps its meaning in simulation
    }
    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        os.close(write_fd)
        watcher.join()
        os.close(read_fd)
