import json
import subprocess
import sys
from pathlib import Path

import pytest

from .conftest import EXAMPLES


def pivotlab(*arguments):
    command = [Path(sys.executable).with_name("pivotlab"), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_run_stops_where_asked_and_writes_its_report(tmp_path):
    out = tmp_path / "my results"
    done = pivotlab("run", EXAMPLES / "pudding-box.toml", "--out", out, "--until", "demos", "--set", "demos.count=5")
    assert done.returncode == 0, done.stderr
    stages = json.loads((out / "report.json").read_text())["stages"]
    assert (list(stages), stages["demos"]["requested"]) == (["demos"], 5)


def test_run_refuses_a_bad_task_before_it_writes_anything(tmp_path):
    done = pivotlab("run", EXAMPLES / "paper-box.toml", "--out", tmp_path / "out", "--set", "object.height_m=-1")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("Error: object.height_m:")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("controller", ["teacher", "mpc"])
def test_evaluate_prints_one_json_value_and_a_changed_world_changes_it(trained, controller):
    options = "evaluate", trained, "--controller", controller, "--plant", "fast", "--episodes", "4", "--json"
    usual = json.loads(pivotlab(*options).stdout)
    too_heavy = json.loads(pivotlab(*options, "--set", "object.mass_kg=5", "--set", "limits.steps=100").stdout)
    assert (usual["controller"], usual["episodes"]) == (controller, 4)
    assert usual["clean_success"] > too_heavy["clean_success"] == 0


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--assume", "object.mass_kg=0.1"], "a student is told nothing"),
        (["--controller", "teacher", "--assume", "object.colour=1"], "object.colour"),
        (["--set", "object.length_m=0.3"], "object.length_m"),
        (["--plant", "moon"], "plant"),
        (["--episodes", "0"], "episodes"),
    ],
)
def test_evaluate_refuses_bad_input(trained, options, named):
    done = pivotlab("evaluate", trained, *options)
    assert (done.returncode, done.stdout) == (2, "")
    assert named in done.stderr
