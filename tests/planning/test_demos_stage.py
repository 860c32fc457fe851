from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from pivotcore import runtime
from pivotcore.planning.plans import PLANS_FILE, PlanSet
from pivotcore.specs.episode import read_episode, read_episode_index
from pivotcore.specs.errors import InputError
from pivotcore.specs.job import Job
from pivotcore.specs.pipeline import build_pipeline, read_task_file
from pivotcore.stages import demos
from pivotcore.tensor_files import save_arrays

EXAMPLES = Path(__file__).parents[2] / "examples"


def run_demos(folder, example="paper-box.toml", **overrides):
    pipeline = build_pipeline(read_task_file(EXAMPLES / example), overrides=overrides)
    folder.mkdir(exist_ok=True)
    job = Job(pipeline.task, pipeline.configs["demos"], {}, folder, Mock())
    return demos.run(job), job.reporter


@pytest.mark.parametrize(
    ("example", "steps"), [("paper-box", 60), ("pudding-box", 60), ("any-box", 60), ("no-wall", 150)]
)
def test_plans_each_example(tmp_path, example, steps):
    summary, _ = run_demos(tmp_path, f"{example}.toml", **{"demos.count": 8})
    plans = PlanSet.load(tmp_path)
    assert summary["feasible"] == len(plans) >= 7
    assert plans.model == "dynamic"
    assert plans.pose.shape == (len(plans), steps + 1, 3)
    assert plans.fingertip_m.shape == plans.force_n.shape == plans.contacts.shape == (len(plans), steps + 1, 2)
    assert plans.pose[:, 0, :2] == pytest.approx(plans.properties[:, :2] / 2)


def test_episodes_replay_the_plans_with_balanced_forces(tmp_path):
    run_demos(tmp_path, **{"demos.count": 3})
    assert [header.controller for header in read_episode_index(tmp_path)] == ["plan"] * 3
    episode = read_episode(tmp_path, 2)
    assert np.array(episode.pose) == pytest.approx(PlanSet.load(tmp_path).pose[2], abs=1e-5)
    total_n = np.array(episode.surface_forces)[..., 2:].sum(axis=1) + episode.force_n
    assert np.abs(total_n - [0, 9.81 * episode.header.world["mass_kg"]]).max() < 1e-3


def test_counts_infeasible_draws_with_their_reason(tmp_path):
    summary, reporter = run_demos(tmp_path, **{"demos.count": 10, "friction.table": [0.001, 0.1], "limits.force_n": 99})
    assert 0 < summary["feasible"] < 10
    assert summary["reasons"] == {"the table is too slippery": 10 - summary["feasible"]}
    reporter.progress.assert_called_with(10, 10)
    reporter.metrics.assert_called_with(10, {"feasible_share": pytest.approx(summary["feasible"] / 10)})


def test_names_the_cause_when_nothing_is_feasible(tmp_path):
    with pytest.raises(InputError, match=r"no draw can be pivoted: the table is too slippery \(2 of 2"):
        run_demos(tmp_path, "no-wall.toml", **{"demos.count": 2, "demos.horizon_steps": 30, "scene.lip_height_m": 0})


def test_kinematic_plans(tmp_path):
    kinematic = {"demos.model": "kinematic", "teacher.reward": "kinematics"}
    run_demos(tmp_path, **{"demos.count": 2, "demos.horizon_steps": 30, **kinematic})
    plans = PlanSet.load(tmp_path)
    assert (plans.model, plans.force_n.shape, plans.force_n.any()) == ("kinematic", (2, 31, 2), False)


def test_result_does_not_depend_on_the_number_of_cores(tmp_path, monkeypatch):
    for cores in (1, 2):
        monkeypatch.setattr(runtime, "core_count", lambda cores=cores: cores)
        run_demos(tmp_path / str(cores), **{"demos.count": demos.BATCH_DRAWS + 3, "demos.horizon_steps": 15})
    assert (tmp_path / "1" / PLANS_FILE).read_bytes() == (tmp_path / "2" / PLANS_FILE).read_bytes()


def test_refuses_a_file_of_other_arrays(tmp_path):
    save_arrays(tmp_path / PLANS_FILE, {"weights": np.zeros(3)}, {})
    with pytest.raises(InputError, match="holds no plans"):
        PlanSet.load(tmp_path)
