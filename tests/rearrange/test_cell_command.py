"""`pivotlab trial` with a rearranging student."""

import json
import subprocess

import pytest
import tomli_w

from pivotcore.specs.stored import RunRecord
from tests.hardware.parts import TASK as PIVOTING
from tests.hardware.parts import read_recording
from tests.hardware.test_terminal import PIVOTLAB

from .cell_parts import panda_values, write_student


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("results")
    write_student(home / "one/student")
    write_student(home / "three/student", track="three-views")
    (home / "box/demos").mkdir(parents=True)
    RunRecord(kind="demos", task=PIVOTING, config={}, versions={}, summary={}).write(home / "box/demos/run.json")
    (home / "cell.toml").write_text(tomli_w.dumps(panda_values()))
    return home


def trial(home, arguments):
    command = [*PIVOTLAB, "trial", *arguments.split(), "--record", "trial.mcap"]
    return subprocess.run(command, cwd=home, stdin=subprocess.DEVNULL, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("one --cell sim", "sim is for pivoting"),
        ("box --cell panda-sim --controller mpc", "panda-sim is for rearrange"),
        ("box --cell sim --controller mpc --goal x_m=0.5", "goal is fixed"),
        ("one --cell panda-sim --controller teacher", "controller"),
        ("one --cell panda-sim --goal x_m=600", "--goal.x_m"),
        ("three --cell panda-sim", "one camera"),
    ],
)
def test_what_does_not_fit_is_refused(home, arguments, words):
    ended = trial(home, arguments)
    assert (ended.returncode, words in ended.stderr) == (2, True), ended.stderr


def test_a_trial_with_a_typed_goal_needs_nobody(home):
    ended = trial(home, "one --cell cell.toml --goal x_m=0.35 --goal y_m=0.2 --goal yaw_deg=45 --json")
    assert ended.returncode == 0, ended.stderr
    summary = json.loads(ended.stdout)
    assert (summary["outcome"], summary["object"], summary["goal_by"]) == ("failure", "box 0", "typing")
    assert summary["icp_distance_m"] == pytest.approx(summary["final_distance_m"], abs=0.01)
    assert summary["icp_angle_deg"] == pytest.approx(45, abs=3)
    assert len(read_recording(home / "trial.mcap")[0]["/step"]) == summary["steps"]
