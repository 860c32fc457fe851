"""What the tests of cells share: patient limits, a plain arm behind the emulator, and its log of commands."""

import itertools
import threading
import time
from dataclasses import dataclass

import numpy as np
from mcap.reader import make_reader

from pivotcore.hardware import melfa_packets as wire
from pivotcore.hardware.interfaces import RobotState
from pivotcore.hardware.melfa_emulator import LOG_COLUMNS, LOOPBACK, MelfaEmulator
from pivotcore.specs.cell import Cell, CellLimits, Network, RobotSpec
from pivotcore.specs.configs.trial import TrialConfig
from pivotcore.specs.console import Setup
from pivotcore.specs.pipeline import with_overrides
from pivotcore.specs.task import Task
from tests.web.processes import wait_for

TASK = Task(name="Tea box")
PERIOD_S = RobotSpec(driver="sim").period_s
# On a busy test machine, only the fault that a test injects may stop the robot.
PATIENT = {"lease_s": 3.0, "robot_silence_s": 2.0, "camera_age_s": 3.0, "mask_lost_s": 1.5, "action_gap_s": 2.0}
# The flange of a finger that leans 30 degrees away from a wall at the base's origin.
LEANING = np.array([[1, 0, 0], [0, -(3**0.5) / 2, -0.5], [0, 0.5, -(3**0.5) / 2]])


def cell_values(overrides=None):
    return with_overrides(
        {"name": "patient", "robot": {"driver": "melfa-emulator"}, "limits": PATIENT}, overrides or {}
    )


def setup_of(overrides=None, controller="mpc", task=TASK):
    config = TrialConfig(controller=controller, cell=Cell.parse(cell_values(overrides)), seed=3)
    return Setup(config=config, task=task, trained_on=task)


class PointArm:
    """Is where it is told to be, plus `shift_m`."""

    def __init__(self):
        self.target_m, self.shift_m, self.force_n = np.array([0.0, 0.3, 0.25]), np.zeros(3), np.zeros(3)
        self._noise_n = itertools.cycle(np.linspace(0, 0.01, 101))

    def aim(self, target_m):
        self.target_m = target_m

    def state(self):
        force_n = self.force_n + next(self._noise_n)
        return RobotState(self.target_m + self.shift_m, LEANING, self.target_m, force_n, time.monotonic())


class Emulated:
    """The emulator on a thread, in front of a PointArm."""

    def __init__(self, log, **network):
        self.arm, self.log, self._done = PointArm(), log, threading.Event()
        self.emulator = MelfaEmulator(self.arm, PERIOD_S, Network(**network), log=log)
        self._thread = threading.Thread(target=self._run)

    def cell(self, overrides=None):
        ports = {"port": self.emulator.port, "monitor_port": self.emulator.monitor_port}
        robot = {"driver": "melfa", "address": LOOPBACK, "stiffness_by": "controller", "wall_m": [0, 0, 0], **ports}
        return Cell.parse(cell_values({"robot": robot | {"wall_yaw_deg": 0}} | (overrides or {})))

    def _run(self):
        while not self._done.wait(PERIOD_S):
            self.emulator.tick()

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._done.set()
        self._thread.join()
        self.emulator.close()


@dataclass
class Received:
    """The packets that an emulator has logged since some time."""

    time_s: np.ndarray
    command: np.ndarray
    target_m: np.ndarray
    alarm: np.ndarray

    @classmethod
    def read(cls, log, since_s=0.0):
        values = np.fromfile(log)
        rows = values[: len(values) // len(LOG_COLUMNS) * len(LOG_COLUMNS)].reshape(-1, len(LOG_COLUMNS))
        rows = rows[rows[:, 0] >= since_s]
        return cls(rows[:, 0], rows[:, 1], rows[:, 2:5], rows[:, 5])

    @property
    def velocities_m_per_s(self):
        return np.diff(self.target_m[self.command == wire.MOVE], axis=0) / PERIOD_S


def assert_braked(log, since_s, limits=CellLimits(), least_travel_m=0.002):  # noqa: B008
    """The target moved, never jumped, came to rest, was held there, and then no motion was asked for."""

    def has_ended():
        commands = Received.read(log, since_s).command
        return wire.MOVE in commands and (commands[-1] == wire.END or (commands[-5:] != wire.MOVE).all())

    wait_for(has_ended)
    received = Received.read(log, since_s)
    moves = np.flatnonzero(received.command == wire.MOVE)
    assert (np.diff(moves) == 1).all(), "motion was taken up again"
    assert not received.alarm.any()
    velocities = received.velocities_m_per_s
    speeds = np.linalg.norm(velocities, axis=1)
    assert speeds.sum() * PERIOD_S > least_travel_m
    assert speeds.max() <= 1.01 * limits.speed_m_per_s
    assert np.linalg.norm(np.diff(velocities, axis=0), axis=1).max() / PERIOD_S <= 1.02 * limits.acceleration_m_per_s2
    assert not speeds[-20:].any()
    return received


def read_recording(path):
    """Messages by topic, and metadata by name."""
    with path.open("rb") as file:
        reader, messages = make_reader(file, validate_crcs=True), {}
        for schema, channel, message in reader.iter_messages():
            messages.setdefault(channel.topic, []).append((schema, message))
        return messages, {record.name: record.metadata for record in reader.iter_metadata()}
