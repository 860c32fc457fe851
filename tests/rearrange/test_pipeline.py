"""The `rearrange` skill from the command line, with the smoke preset."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import trimesh
from typer.testing import CliRunner

from pivotcore.specs.episode import read_episode_index
from pivotcore.specs.errors import InputError
from pivotcore.specs.pipeline import build_pipeline, parse_changes, read_task_file
from pivotcore.specs.stored import RunRecord
from pivotlab.cli import app

EXAMPLES = Path(__file__).parents[2] / "examples"
TASK = EXAMPLES / "rearrange.toml"


def pivotlab(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rearrange") / "my result"
    command = [Path(sys.executable).with_name("pivotlab"), "run", TASK, "--out", folder, "--preset", "smoke"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "student (one-view), simulated" in done.stdout
    return folder


def test_run_trains_and_judges_without_plans(result):
    stages = json.loads((result / "report.json").read_text())["stages"]
    assert list(stages) == ["teacher", "student", "evaluation"]
    judged = stages["evaluation"]
    assert [own["episodes"] for own in (judged, judged["teacher"], judged["unseen"])] == [2, 1, 1]
    assert sum(own["episodes"] for own in judged["by_object"].values()) == 2
    assert {header.controller for header in read_episode_index(result / "evaluation")} == {"student", "teacher"}


def test_the_same_command_again_repeats_nothing_and_another_task_overwrites_nothing(result):
    before = {path: path.stat().st_mtime_ns for path in result.glob("*/*.*")}
    pivotlab("run", TASK, "--out", result, "--preset", "smoke")
    for other in ([TASK, "--set", "goals=planar"], [EXAMPLES / "paper-box.toml"]):
        with pytest.raises(InputError, match="holds a run with another task"):
            pivotlab("run", *other, "--out", result, "--preset", "smoke")
    assert before == {path: path.stat().st_mtime_ns for path in before}


def test_evaluate_judges_other_objects_on_another_track(result, tmp_path, monkeypatch):
    for name, size_m in {"brick": (0.1, 0.06, 0.05), "tall [red] carton": (0.05, 0.05, 0.12)}.items():
        (tmp_path / "scans" / name).mkdir(parents=True)
        trimesh.creation.box(size_m).export(tmp_path / "scans" / name / "piece_0.stl")
    monkeypatch.chdir(tmp_path)
    changes = ["--set", "object.meshes=scans", "--set", "evaluation.track=three-views"]
    lines = [line.split() for line in pivotlab("evaluate", result, "--episodes", 2, *changes).splitlines()]
    assert lines[0][:2] == ["student", "(three-views),"]
    table = lines[lines.index(["object", "episodes", "success", "clean"]) + 1 :]
    assert [row[:-2] for row in table] == [["brick", "1"], ["tall", "[red]", "carton", "1"]]
    [record] = map(RunRecord.read, result.glob("evaluations/*/run.json"))
    assert record.task.object.meshes == str(tmp_path / "scans")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", TASK], "the feasibility check is only for pivoting"),
        (["envelope", "RESULT"], "an envelope is only for pivoting"),
        (["gap", "RESULT", "trial.mcap"], "`gap` is only for pivoting"),
        (["fit", "RESULT", "trial.mcap"], "`fit` is only for pivoting"),
        (["evaluate", "RESULT", "--controller", "mpc"], "MPC is only for pivoting"),
        (["evaluate", "RESULT", "--assume", "object.mass_kg=1"], "--assume is only for pivoting"),
        (["evaluate", "RESULT", "--plant", "fast"], "plant: "),
        (["evaluate", "RESULT", "--set", "object.meshes=nowhere"], "nowhere is not a folder"),
        (["run", TASK, "--out", "out", "--set", "object.meshes=nowhere"], "nowhere is not a folder"),
        (["run", TASK, "--out", "out", "--until", "demos"], "is not one of teacher, student, evaluation"),
        (["run", TASK, "--out", "out", "--set", "demos.count=5"], "the rearrange skill has no such run"),
        (["study", "rewards", "--task", TASK, "--out", "out"], "is for pivot-wall or pivot-free tasks"),
    ],
)
def test_what_makes_no_sense_is_refused_before_anything_is_written(result, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    before = set(result.rglob("*"))
    with pytest.raises(InputError, match=message):
        pivotlab(*(result if argument == "RESULT" else argument for argument in arguments))
    assert (set(result.rglob("*")), list(tmp_path.iterdir())) == (before, [])


def test_meshes_are_relative_to_the_task_file_or_to_the_command(tmp_path, monkeypatch):
    (tmp_path / "tasks").mkdir()
    (tmp_path / "tasks/mine.toml").write_text('name = "Mine"\nskill = "rearrange"\n[object]\nmeshes = "../scans"')
    monkeypatch.chdir(tmp_path)
    values = read_task_file(Path("tasks/mine.toml"))

    def meshes(*changes):
        return build_pipeline(values, overrides=parse_changes(changes)).task.object.meshes

    assert meshes() == str(tmp_path / "scans")
    assert meshes("object.meshes=other") == meshes('object={meshes="other"}') == str(tmp_path / "other")
    assert meshes("object.meshes=unset") is None


def test_the_paper_preset_has_the_papers_method():
    configs = build_pipeline(read_task_file(TASK), "paper").configs
    assert (configs["teacher"].algorithm, configs["teacher"].actions) == ("ppo", "full")
    assert not configs["student"].tracking
