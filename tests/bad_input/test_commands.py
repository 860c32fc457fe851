"""Bad arguments of the command line end in exit status 2 and one message."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pivotcore.specs.errors import InputError
from pivotcore.specs.pipeline import build_pipeline
from pivotcore.specs.task import Task
from pivotlab.cli import main

STANDING_FOR = {"RESULT": "data/pipelines/1", "LONG": "x" * 300}


@pytest.fixture
def refusal(monkeypatch, capsys, stored):
    monkeypatch.chdir(stored)
    Path("box.toml").write_text('name = "Tea"')

    def run(line):
        monkeypatch.setattr(sys, "argv", ["pivotlab", *(STANDING_FOR.get(word, word) for word in line.split())])
        with pytest.raises(SystemExit) as exit:
            main()
        assert exit.value.code == 2
        return capsys.readouterr().err

    return run


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("run box.toml --out new --set object.mass_kg=nan", "object.mass_kg: "),
        ("run box.toml --out new --set randomise=False", "randomise: expected true or false"),
        ("run box.toml --out new --set name=a\x1b", "name: holds a character"),
        ("run box.toml --out LONG", "File name too long"),
        ("run trial.mcap --out new", "at most 100000 bytes"),
        ("evaluate data/runs/2", "holds no finished run"),
        ("evaluate LONG", "File name too long"),
        ("envelope RESULT --x object.mass_kg=inf", "x_values"),
        ("gap RESULT box.toml", "not a whole recording"),
        ("trial RESULT --cell panda-sim --record new", "is for rearrange"),
        ("trial RESULT --cell sim --record trial.mcap", "File exists"),
        ("study rewards --out new --seeds 0", "seeds: "),
        ("objects import trial.mcap --dry-run", "at most 1,000,000 bytes"),
        ("repair box.toml", "not an MCAP file"),
    ],
)
def test_a_bad_argument_is_named_and_nothing_is_written(refusal, line, words):
    assert words in refusal(line)
    assert not Path("new").exists()


@pytest.mark.parametrize("name", ["policy.safetensors", "estimator.safetensors"])
def test_a_file_of_another_kind_of_run_is_named(refusal, result, name):
    shutil.copyfile(result / "demos/plans.safetensors", result / "student" / name)
    assert f"student/{name}: holds something else" in refusal("evaluate RESULT --plant fast --episodes 1")


def test_a_database_that_is_none_is_refused(tmp_path):
    (tmp_path / "pivotlab.sqlite3").write_text("Not a database")
    command = [Path(sys.executable).with_name("pivotlab"), "token", "--data", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, "Error: cannot use the database: file is not a database\n")


@pytest.mark.parametrize("camera", [{"position_m": [0.7, 130, 200]}, {"look_at_m": [0, 130, 100]}])
def test_a_camera_in_millimetres_opens_but_starts_no_run(camera):
    values = Task.parse({"name": "Box", "camera": camera}).model_dump(mode="json")
    with pytest.raises(InputError, match=f"camera.{next(iter(camera))}: must be in metres"):
        build_pipeline(values)
