from collections import Counter

import pytest

from pivotcore.specs.errors import InputError
from pivotcore.stages.study_folder import StudyFolder
from pivotcore.studies.catalogue import STUDIES
from pivotcore.studies.study import StudySettings
from webapp.studies.documents import as_html

PUDDING = {"name": "Pudding", "object": {"length_m": 0.11, "height_m": 0.035, "mass_kg": 0.22}}


@pytest.fixture
def planned(tmp_path):
    def plan(name, task=None, **settings):
        return StudyFolder(STUDIES[name], task or {"name": "Box"}, StudySettings(**settings), tmp_path / "out")

    return plan


def runs_of(folder, kind):
    return [run for run in folder.runs if run.kind == kind]


def test_rewards_differ_in_nothing_but_the_reward_and_its_plans(planned):
    folder = planned("rewards")
    teachers, plans = runs_of(folder, "teacher"), {run.folder: run.config for run in runs_of(folder, "demos")}
    assert Counter((run.task_values["skill"], run.task_values["randomise"]) for run in teachers) == {
        (skill, randomise): 13 if randomise else 4 for skill in ("pivot-wall", "pivot-free") for randomise in (1, 0)
    }
    assert {run.config["steps"] for run in teachers} == {150_000}
    compared = [run for run in teachers if not run.config["imitation_steps"] and run.config["reward_form"] != "printed"]
    assert len(compared) == 24
    assert len({str(run.config | {"reward": 0, "seed": 0, "check_episodes": 0}) for run in compared}) == 1
    for run in compared:
        assert (plans[run.inputs["demos"]]["model"] == "kinematic") == (run.config["reward"] == "kinematics")


def test_a_world_that_never_changes_is_judged_once(planned):
    evaluations = runs_of(planned("progress-terms"), "evaluation")
    assert Counter((run.task_values["randomise"], run.config["episodes"]) for run in evaluations) == {
        (True, 50): 12,
        (False, 1): 4,
    }


def test_size_error_tells_the_wrong_length_of_one_box_to_one_teacher(planned):
    folder = planned("size-error")
    assert Counter(run.kind for run in folder.runs) == {"demos": 1, "teacher": 1, "student": 1, "evaluation": 9}
    assert runs_of(folder, "teacher")[0].task_values["object"]["length_m"] == [0.152, 0.168]
    evaluations = runs_of(folder, "evaluation")
    assert {run.task_values["object"]["length_m"] for run in evaluations} == {0.16}
    told = [run.config["assume"]["object.length_m"] for run in evaluations if run.config["controller"] == "mpc"]
    assert told == [0.155, 0.16, 0.165, 0.17]  # a box that is 5 mm longer than told comes first


@pytest.mark.parametrize(
    ("task", "true_kg", "told_kg"), [(None, 0.11, {0.05, 0.11, 0.3}), (PUDDING, 0.22, {0.1, 0.22, 0.6})]
)
def test_mass_error_keeps_the_papers_ratios_for_another_box(planned, task, true_kg, told_kg):
    evaluations = runs_of(planned("mass-error", task), "evaluation")
    assert {run.task_values["object"]["mass_kg"] for run in evaluations} == {true_kg}
    assert {run.config["assume"]["object.mass_kg"] for run in evaluations} == told_kg


def test_the_user_wins_over_the_preset_and_the_preset_over_the_budget(planned):
    def steps(**settings):
        return {run.config["steps"] for run in runs_of(planned("mass-error", **settings), "teacher")}

    assert steps(preset="smoke") == {1500}
    assert steps(preset="smoke", overrides={"teacher.steps": 700}) == {700}


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"overrides": {"teacher.reward": "dynamics"}}, "teacher.reward: the rewards study sets this itself"),
        ({"overrides": {"teacher.seed": 4}}, "teacher.seed: "),
        ({"overrides": {"teacher.stepz": 4}}, "teacher.stepz: unknown key"),
        ({"preset": "quick"}, "preset: "),
    ],
)
def test_settings_that_would_falsify_a_row_are_refused(planned, settings, named):
    with pytest.raises(InputError, match=named):
        planned("rewards", **settings)


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_that_has_not_begun_has_a_report_that_claims_nothing(planned, name):
    task = {"name": "Shapes", "skill": "rearrange"} if name.startswith("dywa") else PUDDING
    report = planned(name, task, preset="paper").report()
    assert {claim.finding.verdict for claim in report.analysis.claims} == {"Not finished"}
    assert {(record["episodes"], record["clean_success"]) for record in report.records()} == {(0, None)}
    assert len({result.condition.slug for result in report.results}) == len(report.results)
    assert f"0 of {len(report.results)} conditions have finished" in as_html(report)


def test_the_dywa_studies_judge_students_of_one_teacher_in_other_worlds(planned):
    task = STUDIES["dywa-ablation"].default_task.model_dump(mode="json")
    ablation, friction = planned("dywa-ablation", task), planned("dywa-friction", task)
    assert Counter(run.kind for run in ablation.runs) == {"teacher": 1, "student": 6, "evaluation": 12}
    assert {run.task_values["object"]["family"] for run in runs_of(ablation, "student")} == {0}
    assert Counter(run.task_values["object"]["family"] for run in runs_of(ablation, "evaluation")) == {0: 6, 1: 6}
    assert [run.config["adaptation"] for run in runs_of(friction, "student")] == [False, True]
    tables = {run.task_values["friction"]["table"] for run in runs_of(friction, "evaluation")}
    assert (len(tables), min(tables), max(tables)) == (4, 0.25, 0.9)
