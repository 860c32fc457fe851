import json

import numpy as np
import pytest

from pivotcore.learning.policy import Policy
from pivotcore.learning.student import Student
from pivotcore.simulation.bench import Bench
from pivotcore.specs.configs.evaluation import EvaluationConfig
from pivotcore.specs.episode import read_episode, read_episode_index
from pivotcore.specs.errors import InputError
from pivotcore.specs.stored import CHECKPOINT_FILE, RunRecord, StoredMetrics
from pivotcore.specs.task import Task
from pivotcore.stages.folder import read_result
from pivotcore.tensor_files import load_arrays, save_arrays

from .conftest import Silent, train


def test_a_short_pipeline_pivots_the_box_on_the_arm(trained):
    stages = json.loads((trained / "report.json").read_text())["stages"]
    assert stages["teacher"]["clean_success"] >= 0.7
    assert stages["evaluation"]["plant"] == "arm"
    assert stages["student"]["clean_success"] >= 0.6
    assert stages["evaluation"]["success"] >= 0.6
    assert stages["evaluation"]["teacher"]["success"] >= 0.6
    angle = stages["student"]["errors"]["angle_rad"]
    assert angle["error"] < angle["guessing_mean"] / 5


def test_a_students_replay_holds_its_masks_and_estimates(trained):
    assert len(read_episode_index(trained / "evaluation")) == 10
    episode = read_episode(trained / "evaluation", 0)
    assert len(episode.masks_png) == len(episode.estimates["angle_rad"]) == len(episode.time_s)
    assert episode.estimates["angle_rad"] == pytest.approx([pose[2] for pose in episode.pose], abs=0.4)


def test_a_student_is_given_nothing_privileged_and_meets_the_teachers_worlds(trained):
    task, inputs = Policy.load(trained / "teacher").task, {kind: trained / kind for kind in ("teacher", "student")}
    student, teacher = (
        Bench(task, task, EvaluationConfig(controller=name, plant=plant), inputs).run([3])[0]
        for name, plant in (("student", "arm"), ("teacher", "fast"))
    )
    assert student.observations.privileged is None
    assert teacher.observations.sight is None
    assert student.world == teacher.world


def test_an_assumption_changes_what_is_told_and_not_the_world(trained):
    task = Policy.load(trained / "teacher").task
    config = EvaluationConfig(controller="teacher", plant="fast", assume={"object.mass_kg": 3.0})
    (trace,) = Bench(task, task, config, {"teacher": trained / "teacher"}).run([0])
    assert set(trace.observations.privileged.properties[:, 3]) == {3.0}
    assert trace.world.mass_kg <= 0.4


def weights(folder):
    return (
        load_arrays(folder / "teacher/policy.safetensors")[0] | load_arrays(folder / "student/estimator.safetensors")[0]
    )


def same(first, second):
    return all(np.array_equal(first[name], second[name]) for name in first)


def test_a_resumed_pipeline_equals_an_unbroken_one_and_another_seed_does_not(tmp_path):
    often = {"teacher.checkpoint_every_steps": 500, "student.checkpoint_every_s": 0}
    reported = []

    class Interrupting(Silent):
        def progress(self, done, total):
            reported.append((done, total))
            if not resumed and done > 0.7 * total and (tmp_path / "broken" / kind / CHECKPOINT_FILE).exists():
                raise KeyboardInterrupt

    for kind in ("teacher", "student"):
        resumed = False
        with pytest.raises(KeyboardInterrupt):
            train(tmp_path / "broken", often, until=kind, reporter=Interrupting)
        resumed = True
        reported.clear()
        train(tmp_path / "broken", often, until=kind, reporter=Interrupting)
        assert reported[0][0] > reported[0][1] / 2
        assert not (tmp_path / "broken" / kind / CHECKPOINT_FILE).exists()
    train(tmp_path / "whole", often, until="student")
    train(tmp_path / "other", often, until="student", seed=1)
    assert same(weights(tmp_path / "whole"), weights(tmp_path / "broken"))
    assert not same(weights(tmp_path / "whole"), weights(tmp_path / "other"))
    whole, broken = (StoredMetrics.read(tmp_path / name / "teacher/metrics.json").rows for name in ("whole", "broken"))
    assert [row.step for row in whole] == [512, 1008, 1504]
    assert [(row.step, row.values) for row in broken] == [(row.step, row.values) for row in whole]


def test_a_result_has_its_teachers_task_and_not_that_of_reused_plans(tmp_path):
    train(tmp_path, until="teacher")
    plans = RunRecord.read(tmp_path / "demos/run.json")
    plans.model_copy(update={"task": Task(name="Older")}).write(tmp_path / "demos/run.json")
    assert read_result(tmp_path)[0].name == "Box"


def test_a_result_with_other_settings_is_never_overwritten(tmp_path):
    train(tmp_path, until="demos")
    before = (tmp_path / "demos/plans.safetensors").read_bytes()
    with pytest.raises(InputError, match="another task, settings or inputs"):
        train(tmp_path, {"object.mass_kg": 0.2}, until="demos")
    assert (tmp_path / "demos/plans.safetensors").read_bytes() == before


@pytest.mark.parametrize(
    "overrides",
    [
        {"skill": "pivot-free", "teacher.reward": "vanilla", "randomise": False},
        {"demos.model": "kinematic", "teacher.reward": "kinematics", "teacher.arm_steps": 100},
    ],
)
def test_the_variants_train(tmp_path, overrides):
    summary = train(tmp_path, overrides, until="teacher")["teacher"]
    assert summary["steps"] >= 1500 + overrides.get("teacher.arm_steps", 0)
    assert all(np.isfinite(array).all() for array in Policy.load(tmp_path / "teacher").weights.values())


def test_the_paper_preset_runs_shortened(tmp_path):
    shortened = {
        "limits.steps": 10,
        "demos.count": 3,
        "teacher.arm_steps": 40,
        "teacher.warmup_steps": 30,
        "teacher.check_episodes": 2,
        "student.episodes": 4,
        "student.epochs": 1,
        "student.batch_size": 16,
        "student.check_episodes": 1,
        "evaluation.episodes": 1,
        "evaluation.teacher_episodes": 0,
    }
    summaries = train(tmp_path, shortened, preset="paper")
    assert (summaries["teacher"]["steps"], summaries["evaluation"]["episodes"]) == (40, 1)
    assert Student.load(tmp_path / "student").view.input_shape == (480, 640)


def test_a_policy_of_a_later_format_or_a_damaged_one_is_refused(tmp_path):
    save_arrays(tmp_path / "policy.safetensors", {"weights.0": np.zeros(1)}, {"format_version": 99})
    with pytest.raises(InputError, match="format version 99"):
        Policy.load(tmp_path)
    (tmp_path / "policy.safetensors").write_bytes(b"not tensors")
    with pytest.raises(InputError, match="damaged"):
        Policy.load(tmp_path)
