"""The commands as an operator uses them. The real cell's robot is an emulator, and its camera a lab's own driver."""

import json
import os
import pty
import select
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, suppress
from functools import partial
from multiprocessing.connection import Listener
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tomli_w

from pivotcore.hardware import melfa_packets as wire
from pivotcore.remote import Remote
from pivotcore.simulation.live_scene import LOG_VARIABLE, LiveScene
from pivotcore.specs.calibration import Calibration
from pivotcore.specs.cell import SIMULATED_WALL_M, SIMULATED_YAW_DEG, simulated_cell
from pivotcore.specs.stored import RunRecord
from pivotcore.specs.world import draw_world
from tests.web.processes import PATIENCE_S, wait_for

from . import lab_camera
from .parts import TASK, Received, assert_braked, cell_values, read_recording

PIVOTLAB = [sys.executable, "-P", "-c", "from pivotlab.cli import main; main()"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a finished run, which is all that MPC needs."""
    folder = tmp_path_factory.mktemp("result")
    (folder / "demos").mkdir()
    RunRecord(kind="demos", task=TASK, config={}, versions={}, summary={}).write(folder / "demos" / "run.json")
    return folder


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    home = tmp_path_factory.mktemp("bench")
    (package := home / "lab-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: lab\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[pivotlab.cameras]\nlab = tests.hardware.lab_camera:open_lab_camera\n")
    world = draw_world(TASK.model_copy(update={"randomise": False}), np.random.default_rng(0))
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as short:
        patch.setenv(LOG_VARIABLE, str(home / "commands"))
        patch.setenv(lab_camera.ADDRESS_VARIABLE, f"{short}/scene")
        patch.setenv("PYTHONPATH", os.pathsep.join([str(home), str(Path(__file__).parents[2])]))
        scene = Remote("simulation", partial(LiveScene, simulated_cell("melfa-emulator"), TASK, TASK, world, 0, None))
        with closing(scene), Listener(f"{short}/scene") as listener:
            threading.Thread(target=show_scene, args=[scene, listener], daemon=True).start()
            robot = {"driver": "melfa", "address": "127.0.0.1", "stiffness_by": "controller", **scene.call("ports")}
            robot |= {"wall_m": SIMULATED_WALL_M, "wall_yaw_deg": SIMULATED_YAW_DEG}

            def cell_file(name, **changes):
                values = cell_values({"name": "bench", "robot": robot | changes, "camera.driver": "lab"})
                (home / f"{name}.toml").write_text(tomli_w.dumps(values))
                return home / f"{name}.toml"

            yield SimpleNamespace(scene=scene, cell_file=cell_file, log=home / "commands")


def show_scene(scene, listener):
    while True:
        with suppress(EOFError, ConnectionError), listener.accept() as camera:
            while True:
                camera.send(scene.call(camera.recv()))


class Terminal:
    def __init__(self, *arguments):
        self.fd, theirs = pty.openpty()
        self.process = subprocess.Popen([*PIVOTLAB, *arguments], stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        self.text = ""

    def expect(self, words):
        while words not in self.text:
            assert select.select([self.fd], [], [], PATIENCE_S)[0], self.text
            try:
                self.text += os.read(self.fd, 4096).decode(errors="replace")
            except OSError:
                pytest.fail(f"It ended without {words!r}:\n{self.text}")
        self.text = self.text.partition(words)[2]

    def answer(self, question, answer=""):
        self.expect(question)
        self.enter(answer)

    def enter(self, line=""):
        os.write(self.fd, f"{line}\n".encode())

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)


def calibrate(terminal, scene, pushes):
    scene.call("stage", "shows_sheet", True)
    terminal.answer("against the wall. Then press Enter.")
    terminal.expect("The error is 0.")
    scene.call("stage", "shows_sheet", False)
    terminal.answer("touches nothing. Then press Enter.")
    for force_n, reply in pushes:
        terminal.answer("Press Enter first.")
        scene.call("push", force_n)
        terminal.expect(reply)
    scene.call("push", (0, 0, 0))


@pytest.fixture(scope="module")
def calibrated(bench):
    cell = bench.cell_file("right")
    with Terminal("calibrate", cell) as terminal:
        calibrate(terminal, bench.scene, [((0, -7, 1), "the wall read"), ((0, 0, -7), "the table read")])
        terminal.expect("Saved as")
    return cell


def test_calibration_finds_the_camera_and_moves_nothing(bench, calibrated):
    found = Calibration.read(calibrated.with_name("right.calibration.json"))
    assert found.camera.position_m == pytest.approx(lab_camera.PLACE.position_m, abs=0.005)
    assert found.push_errors_deg == {"wall": pytest.approx(8, abs=3), "table": pytest.approx(0, abs=3)}
    assert wire.MOVE not in Received.read(bench.log).command


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [({"force_axes": "y x z"}, "Correct robot.force_axes"), ({"stiffness_by": "admittance"}, "it must be off")],
)
def test_a_push_finds_wrong_axes_and_double_stiffness(bench, mistake, advice):
    with Terminal("calibrate", cell := bench.cell_file("wrong", **mistake)) as terminal:
        calibrate(terminal, bench.scene, [((0, -7, 0), advice)])
        assert terminal.process.wait(PATIENCE_S) == 2
    assert not cell.with_name("wrong.calibration.json").exists()


def test_a_real_cell_is_armed_and_stopped_at_the_terminal(bench, calibrated, folder, tmp_path):
    trial = ["trial", folder, "--cell", calibrated, "--controller", "mpc", "--record", tmp_path / "trial.mcap"]
    unattended = subprocess.run([*PIVOTLAB, *trial], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (unattended.returncode, "operator at a terminal" in unattended.stderr) == (2, True)
    since_s = time.monotonic()
    with Terminal(*trial, "--json") as terminal:
        terminal.answer("Then press Enter.")
        terminal.expect("to arm it:")
        second = subprocess.run([*PIVOTLAB, "conform", calibrated], capture_output=True, text=True)
        assert (second.returncode, "in use" in second.stderr) == (2, True)
        assert wire.MOVE not in Received.read(bench.log, since_s).command
        terminal.enter("bench")
        terminal.answer("to the start:", "go")
        terminal.answer("begin the trial:", "start")
        wait_for(lambda: bench.scene.call("truth").pose[0, 2] > 0.1)
        terminal.enter()
        terminal.expect('"outcome": "stopped"')
        terminal.expect('"judged_by": "tag"')
    assert assert_braked(bench.log, since_s).command[-1] == wire.END
    assert b"Stop was pressed by" in read_recording(tmp_path / "trial.mcap")[0]["/log"][-1][1].data


def test_an_emulated_cell_pivots_unattended_by_admittance(folder, tmp_path):
    (cell := tmp_path / "cell.toml").write_text(tomli_w.dumps(cell_values({"robot.stiffness_by": "admittance"})))
    trial = ["trial", folder, "--cell", cell, "--controller", "mpc", "--record", tmp_path / "trial.mcap", "--json"]
    trial += ["--set", "object.mass_kg=0.15", "--set", "friction.finger=1.5", "--set", "limits.steps=1000"]
    summary = json.loads(subprocess.check_output([*PIVOTLAB, *trial], stdin=subprocess.DEVNULL))
    assert (summary["outcome"], summary["nature"], summary["judged_by"]) == ("success", "emulated", "true state")
    assert 1 < summary["peak_force_n"] < 20
    recorded = (tmp_path / "trial.mcap").read_bytes()
    again = subprocess.run([*PIVOTLAB, *trial], capture_output=True, text=True)
    assert (again.returncode, "File exists" in again.stderr) == (2, True)
    assert (tmp_path / "trial.mcap").read_bytes() == recorded
