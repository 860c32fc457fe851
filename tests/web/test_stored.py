"""What a released version stored opens whole. Each archive in `tests/stored` was written by one, and never changes:
a data folder into which a smoke pipeline was imported, and the recording of a simulated trial."""

import json
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from pivotcore.transfer.recorded import read_recorded

from .processes import Installation

ARCHIVES = sorted((Path(__file__).parents[1] / "stored").glob("format-*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def stored(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_its_database_is_migrated_and_shows_every_run(stored):
    with Installation(stored) as lab:
        runs = [lab.api(f"runs/{number}") for number in range(1, 5)]
        assert [(run["kind"], run["status"]) for run in runs] == [
            (kind, "finished") for kind in ("demos", "teacher", "student", "evaluation")
        ]
        assert lab.api("runs/2/curves")[0]["steps"] == [512, 608]
        assert len(lab.api("runs/4/episodes/0")["time_s"]) == 11
        lab.fetch(lab.link)
        for page in ("tasks/2", "pipelines/1", *(f"runs/{number}" for number in range(1, 5))):
            assert "pudding" in lab.fetch(f"{lab.url}/{page}").lower(), page


def test_its_policies_still_act_and_its_recording_still_reads(stored):
    command = [Path(sys.executable).with_name("pivotlab"), "evaluate", stored / "data/pipelines/1", "--json"]
    judged = json.loads(subprocess.check_output([*command, "--plant=fast", "--episodes=2"]))
    assert (judged["controller"], judged["episodes"]) == ("student", 2)
    trial = read_recorded("1", stored / "trial.mcap")
    assert (trial.config.controller, trial.skill, trial.was_cut_short) == ("teacher", "pivot-wall", False)
    assert len(trial.rest_points_m) >= 10
