"""Each fault is injected into a trial on the emulated cell, and judged by the packets that the emulator received."""

import json
import os
import threading
import time
from contextlib import closing

import cv2
import numpy as np
import pytest

from pivotcore.perception.views import View
from pivotcore.simulation.live_scene import LOG_VARIABLE
from pivotcore.specs.errors import InputError
from pivotcore.specs.stops import WORDS, Cause
from pivotcore.trials.interfaces import Command
from pivotcore.trials.repair import repair_recording
from pivotcore.trials.rig import Rig
from pivotcore.trials.trial import run_trial
from pivotcore.trials.trial_log import TrialLog
from tests.web.processes import wait_for

from .parts import TASK, assert_braked, read_recording, setup_of

FAULT_STEP = 4
TOP_M = 0.13


class Wander:
    """Goes up and down in free space for ever, and at one step does what the test asks."""

    def __init__(self, fault):
        self.fault, self.masks = fault, []

    def reset(self, count):
        self.heading = 0.012

    def act(self, observation):
        self.masks.append(observation.sight.masks[0])
        height_m = observation.fingertip_m[0, 1]
        self.heading = -0.012 if height_m > 0.08 else 0.012 if height_m < 0.05 else self.heading
        command = Command(np.array([[0.0, self.heading]]), np.array([False]))
        if len(self.masks) >= FAULT_STEP:
            self.fault(command, len(self.masks) == FAULT_STEP)
        return command


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("emulator") / "commands"


@pytest.fixture(scope="module")
def open_rig(log):
    limits = {"limits.workspace_high_m": [0.1, 0.45, TOP_M], "limits.home_m": [0, 0.28, 0.1]}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(LOG_VARIABLE, str(log))
        rig = Rig(setup_of(limits, "student"), with_controller=False)
    rig.view, rig.attended, done = View.for_task("plane", TASK), True, threading.Event()

    def attend():
        while not done.wait(0.1):
            if rig.attended:
                rig.servo.tell("renew_lease", time.monotonic())

    threading.Thread(target=attend).start()
    with closing(rig):
        yield rig
        done.set()


@pytest.fixture
def rig(open_rig):
    """Armed, with the last test's fault undone."""
    open_rig.attended = True
    open_rig.servo.call("disarm")
    open_rig.scene.call("push", (0, 0, 0))
    for fault in ("silent", "monitor_silent", "sensor_stuck", "camera_frozen", "hides_box"):
        open_rig.scene.call("stage", fault, False)
    for _ in range(4):
        wait_for(lambda: open_rig.eye.wait(1))

    def arm():
        open_rig.armed_s = time.monotonic()
        try:
            open_rig.servo.call("arm", time.monotonic())
        except InputError:  # still braking
            return False
        return True

    wait_for(arm)
    return open_rig


def once(inject):
    return lambda rig, command, is_first: is_first and inject(rig)


FAULTS = {
    Cause.STOP: once(lambda rig: rig.servo.tell("stop", Cause.STOP, "ada")),
    Cause.LEASE_LOST: once(lambda rig: setattr(rig, "attended", False)),
    Cause.ROBOT_SILENT: once(lambda rig: rig.scene.call("stage", "silent", True)),
    Cause.FORCE_FROZEN: once(lambda rig: rig.scene.call("stage", "monitor_silent", True)),
    Cause.CAMERA_FROZEN: once(lambda rig: rig.scene.call("stage", "camera_frozen", True)),
    Cause.MASK_LOST: once(lambda rig: rig.scene.call("stage", "hides_box", True)),
    Cause.ACTION_LATE: once(lambda rig: wait_for(lambda: not rig.status().is_armed)),
    Cause.ACTION_NOT_FINITE: lambda rig, command, is_first: command.offset_m.fill(np.nan),
    Cause.FORCE: once(lambda rig: rig.scene.call("push", (0, 30, 0))),
    Cause.WORKSPACE: lambda rig, command, is_first: command.offset_m.put(1, 0.012),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_brakes_the_robot_and_is_recorded(rig, log, tmp_path, cause):
    rig.controller = Wander(lambda *when: FAULTS[cause](rig, *when))
    summary, episode = run_trial(rig, tmp_path / "trial.mcap", "bo")
    assert (summary["outcome"], summary["stop"], summary["clean_count"]) == ("stopped", cause, 0)
    assert episode.header.outcome.cause.startswith(WORDS[cause])
    assert_braked(log, rig.armed_s)
    assert rig.status().commanded_m[2] <= TOP_M + 1e-4
    messages, metadata = read_recording(tmp_path / "trial.mcap")
    assert WORDS[cause].encode() in messages["/log"][-1][1].data
    assert json.loads(metadata["result"]["summary"])["stop"] == cause


def test_a_stuck_force_sensor_brakes_the_robot_though_its_packets_go_on(rig, log, tmp_path):
    rig.controller = Wander(lambda command, is_first: is_first and rig.scene.call("stage", "sensor_stuck", True))
    assert run_trial(rig, tmp_path / "trial.mcap", "bo")[0]["stop"] == Cause.FORCE_FROZEN
    assert_braked(log, rig.armed_s)


def test_a_controller_that_crashes_brakes_the_robot(rig, log, tmp_path):
    rig.controller = Wander(lambda command, is_first: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run_trial(rig, tmp_path / "trial.mcap", "bo")
    assert_braked(log, rig.armed_s)
    assert rig.status().stop.cause == Cause.ERROR
    assert len(read_recording(tmp_path / "trial.mcap")[0]["/step"]) == FAULT_STEP - 1


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux's full device")  # noqa: PTH110
def test_a_full_disk_brakes_the_robot(rig, log, tmp_path, monkeypatch):
    logs, add_line = [], TrialLog.add_line
    monkeypatch.setattr(TrialLog, "add_line", lambda self, text: logs.append(self) or add_line(self, text))
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        rig.controller = Wander(lambda command, is_first: is_first and os.dup2(full.fileno(), logs[0]._file.fileno()))
        summary, _ = run_trial(rig, tmp_path / "trial.mcap", "bo")
    assert (summary["stop"], summary["is_recorded"]) == (Cause.RECORDING, False)
    assert_braked(log, rig.armed_s)


def test_the_recording_holds_what_the_controller_saw_and_survives_being_cut_off(rig, tmp_path):
    rig.controller, path = Wander(lambda command, is_first: command.stop.fill(True)), tmp_path / "trial.mcap"
    summary, _ = run_trial(rig, path, "bo")
    assert (summary["outcome"], summary["cause"]) == ("failure", "never touched the box")
    messages, metadata = read_recording(path)
    steps = [json.loads(message.data) for _, message in messages["/step"]]
    assert [step["step"] for step in steps] == list(range(summary["steps"]))
    assert [step["phase"] for step in steps[FAULT_STEP - 1 : FAULT_STEP + 1]] == ["control", "back-off"]
    assert metadata["pivotlab"]["format_version"] == "1"

    def images(topic, magic):
        assert {(schema.name, schema.encoding) for schema, _ in messages[topic]} == {
            ("foxglove.CompressedImage", "protobuf")
        }
        encoded = (message.data[message.data.index(magic) :] for _, message in messages[topic])
        return [cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED) for data in encoded]

    assert np.array_equal(images("/student/mask", b"\x89PNG"), rig.controller.masks)
    depth_mm, mask = images("/camera/depth", b"\x89PNG")[0], images("/camera/mask", b"\x89PNG")[0]
    assert np.median(depth_mm[mask > 0]) == pytest.approx(675, abs=15)
    assert images("/camera/colour", b"\xff\xd8")[0].shape == (480, 640, 3)

    assert repair_recording(path) is None
    os.truncate(path, path.stat().st_size * 2 // 3)
    (zeroed := tmp_path / "zeroed.mcap").write_bytes(path.read_bytes() + bytes(500_000))
    assert repair_recording(zeroed) > 0
    assert repair_recording(path) > 0
    kept = [message.data for _, message in read_recording(path)[0]["/step"]]
    assert kept
    assert kept == [message.data for _, message in messages["/step"][: len(kept)]]


def test_a_guarded_move_stops_at_the_table(rig, log):
    rig.servo.call("move", [np.array([0, 0.27, 0.0])])
    assert wait_for(lambda: rig.status().stop).cause == Cause.GUARD
    assert_braked(log, rig.armed_s)
    assert rig.status().tip_m[2] == pytest.approx(0.008, abs=0.001)
    # After the blow it settles near 12 N. A simulated arm that lags by its most, 0.1 s, adds 7.5 N.
    for _ in range(10):
        wait_for(lambda: rig.eye.wait(1))
    assert rig.status().mean_force_n < TASK.limits.force_n
