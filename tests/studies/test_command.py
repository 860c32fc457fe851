import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pivotcore.specs.errors import InputError
from pivotcore.stages.folder import read_result
from pivotlab.commands.study import study

NAME = "<script>alert(1)</script> box"
BRIEF = ["evaluation.plant=fast", "limits.steps=10", "teacher.steps=600", "demos.count=2", "student.rounds=1"]


def pivotlab(*arguments):
    command = [Path(sys.executable).with_name("pivotlab"), "study", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def rows_of(out):
    with (out / "results.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def written_at(out):
    return {path.parent.name: path.stat().st_mtime_ns for path in out.glob("runs/*/run.json")}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """The estimator study on a task of one's own, and what would run it again."""
    task = tmp_path_factory.mktemp("study") / "task.toml"
    task.write_text(f'name = "{NAME}"\n[object]\nlength_m = 0.12\n')
    out, changes = task.with_name("my study"), (f"--set={each}" for each in BRIEF)
    done = pivotlab("estimator", "--out", out, "--task", task, "--preset", "smoke", *changes)
    assert done.returncode == 0, done.stderr
    return out, {"name": "estimator", "task_file": task, "preset": "smoke", "assignments": BRIEF}


def test_a_study_writes_a_row_per_condition_from_runs_that_other_commands_can_use(finished):
    out, rows = finished[0], rows_of(finished[0])
    assert [row["episodes"] for row in rows] == ["2"] * 5
    task, runs = read_result(out / "pipelines" / "without-vision-seed-0")
    student, evaluation = (json.loads((runs[kind] / "run.json").read_text()) for kind in ("student", "evaluation"))
    assert (task.object.length_m, student["config"]["vision"]) == (0.12, False)
    assert rows[1]["condition"] == "without vision"
    for key in ("clean_success", "peak_force_p95_n"):
        assert float(rows[1][key]) == evaluation["summary"][key]


def test_the_report_is_one_file_in_which_a_name_stays_text(finished):
    html = (finished[0] / "report.html").read_text()
    assert "&lt;script&gt;alert(1)" in html
    assert not re.search(r"<script|<link|src=|href=|url\(|@import", html)
    assert html.count('<figure class="card drawing">') == 11
    assert "learns nothing" in html


def test_the_same_command_again_does_only_what_is_missing(finished, tmp_path):
    out = shutil.copytree(finished[0], tmp_path / "moved", symlinks=True)
    before, unfinished = written_at(out), (out / "pipelines" / "teacher-seed-0" / "evaluation").resolve()
    record = json.loads((unfinished / "run.json").read_text())
    (unfinished / "run.json").write_text(json.dumps(record | {"summary": None}))
    study(out=out, **finished[1])
    assert [name for name, time in written_at(out).items() if time != before[name]] == [unfinished.name]
    assert rows_of(out) == rows_of(finished[0])


def test_a_folder_that_holds_something_else_is_left_alone(finished, tmp_path):
    with pytest.raises(InputError, match=r"--out: .* holds another study"):
        study(out=finished[0], **finished[1] | {"name": "size-error"})
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match=r"results\.csv is not a study's"):
        study("estimator", tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_conditions_that_the_task_rules_out_do_not_stop_the_others(tmp_path):
    with pytest.raises(InputError, match=r"task: no draw can be pivoted.*6 of 9 conditions did not finish"):
        study("mass-error", tmp_path, preset="smoke", seeds=1, assignments=[*BRIEF, "friction.table=0.001"])
    assert {row["reward"] for row in rows_of(tmp_path) if row["clean_success"]} == {"kinematics"}


@pytest.mark.parametrize(
    ("arguments", "named"),
    [(["reward"], "name: 'reward' is not one of rewards"), (["rewards", "--seeds", "0"], "seeds: ")],
)
def test_bad_input_writes_nothing(tmp_path, arguments, named):
    done = pivotlab(*arguments, "--out", tmp_path / "out")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"Error: {named}")
    assert not (tmp_path / "out").exists()
