from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from pivotcore.specs import statistics
from pivotcore.specs.episode import Episode, EpisodeHeader, Outcome, write_episodes
from pivotcore.specs.task import Task
from pivotcore.studies.catalogue import STUDIES
from pivotcore.studies.findings import Chart, Series, Verdict
from pivotcore.studies.pivoting.estimates import QUANTITIES, Errors
from pivotcore.studies.pivoting.estimator import is_accurate, is_much_worse
from pivotcore.studies.results import Condition, FinishedRun, Result, Results
from pivotcore.studies.verdicts import beats, fails_unlike, learns, learns_faster, succeeds
from webapp.studies.drawing import BOTTOM, TOP, drawings

HOLDS, REFUTED, OPEN = Verdict.HOLDS, Verdict.REFUTED, Verdict.OPEN
ANY = Condition(labels={"reward": "any"}, overrides={})


def measured(counts, condition=ANY, learned_at=(), folder=Path()):
    """A seed for each count of successes in 20 episodes. Its teacher leaps to 100% at `learned_at` of 100 steps."""
    seeds = []
    for count, step in zip(counts, learned_at or [100] * len(counts), strict=True):
        summary = {"episodes": 20, "success": count / 20, "clean_success": count / 20, "causes": {}, "steps_to_90": 1}
        points = np.arange(101.0), (np.arange(101) > step).astype(float)
        run = FinishedRun(summary, folder, lambda key, points=points: points)
        seeds.append({"teacher": run, "evaluation": run})
    return Result(condition, True, len(counts), seeds)


def test_intervals_agree_with_scipy_and_with_newcombes_example():
    for freedom in (1, 2, 3.4, 19):
        assert statistics.t_95(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-4)
    first, second = np.array([0.8, 0.9, 0.7]), np.array([0.5, 0.52, 0.6, 0.4])
    theirs = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert statistics.welch_difference(first, second)[1:] == pytest.approx(tuple(theirs), abs=1e-4)
    shares = statistics.share_over_seeds([56], [70]), statistics.share_over_seeds([48], [80])
    assert statistics.share_difference(*shares) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


def test_seeds_that_disagree_leave_a_claim_open_that_pooling_would_grant():
    assert succeeds(measured([14, 14, 14])).verdict == HOLDS
    assert succeeds(measured([20, 20, 2])).verdict == OPEN
    assert succeeds(replace(measured([20, 20]), planned_seeds=3)).verdict == Verdict.WAITING


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [([20] * 3, [5] * 3, HOLDS), ([20] * 3, [20] * 3, REFUTED), ([18], [16], OPEN), ([0] * 3, [0] * 3, OPEN)],
)
def test_a_lead_is_granted_or_denied_only_on_evidence(first, second, verdict):
    assert beats(measured(first), measured(second)).verdict == verdict


def test_a_short_training_cannot_show_that_something_is_never_learned():
    learned, not_learned = measured([20] * 3), measured([0] * 3)
    assert learns(not_learned).verdict == OPEN
    assert fails_unlike(not_learned, control=learned).verdict == HOLDS
    assert fails_unlike(not_learned, control=not_learned).verdict == OPEN
    assert fails_unlike(learned, control=not_learned).verdict == REFUTED


def test_a_teacher_that_succeeded_in_training_did_not_lack_steps():
    lost = learns(measured([0] * 2, learned_at=(10, 30)))
    assert lost.verdict == REFUTED
    assert "peaked at 100% after 11 steps" in lost.evidence[1]
    assert learns(measured([0] * 2, learned_at=(10, 100))).verdict == OPEN


def test_seeds_that_disagree_in_a_fixed_world_settle_nothing():
    assert succeeds(replace(measured([20] * 3), randomised=False)).verdict == HOLDS
    assert succeeds(replace(measured([20, 20, 0]), randomised=False)).verdict == OPEN


@pytest.mark.parametrize(
    ("name", "hopeless", "verdicts"),
    [
        ("mass-error", "kinematics", [OPEN, HOLDS, OPEN, OPEN, HOLDS]),
        ("mass-error", "dynamics", [OPEN, OPEN, REFUTED, REFUTED, HOLDS]),
        ("size-error", "MPC", [REFUTED, OPEN, HOLDS, OPEN, REFUTED, HOLDS]),
    ],
)
def test_a_controller_that_fails_when_told_the_truth_shows_nothing_of_being_told_wrong(name, hopeless, verdicts):
    conditions = STUDIES[name].conditions(Task(name="Box"))
    results = Results(measured([0 if hopeless in each.labels.values() else 20] * 3, each) for each in conditions)
    assert [claim.finding.verdict for claim in STUDIES[name].analyse(results).claims] == verdicts


def test_speed_is_judged_over_seeds_and_never_on_one():
    quick, slow = measured([20] * 3, learned_at=(10, 12, 14)), measured([20] * 3, learned_at=(40, 45, 50))
    assert (learns_faster(quick, slow).verdict, learns_faster(slow, quick).verdict) == (HOLDS, REFUTED)
    assert "+33 points" in learns_faster(quick, slow).evidence[0]
    assert learns_faster(measured([20], learned_at=[10]), measured([20], learned_at=[90])).verdict == OPEN


@pytest.mark.parametrize("name", ["mass-error", "size-error"])
def test_the_papers_own_tables_bear_out_its_claims(name):
    conditions = STUDIES[name].conditions(Task(name="Box"))
    results = Results(measured([4 * int(each.paper[:1] or 5)] * 3, each) for each in conditions)
    assert {claim.finding.verdict for claim in STUDIES[name].analyse(results).claims} == {HOLDS}


def student_that_errs(folder, error_kg):
    """Knows all but the mass, which it overrates until it stops. Boxes weigh 100 or 300 g."""
    outcome = Outcome(
        success=True,
        clean_success=True,
        cause=None,
        peak_force_n=1,
        peak_10ms_force_n=1,
        final_angle_deg=90,
        seconds=0.1,
    )
    episodes = []
    for mass_kg in [0.1, 0.3] * 10:
        world = dict.fromkeys(QUANTITIES, 0.0) | {"mass_kg": mass_kg}
        estimates = {key: [0.0] * 3 for key in QUANTITIES} | {"mass_kg": [mass_kg + error_kg] * 2 + [9.0]}
        still = {"pose": [(0, 0, 0)] * 3, "fingertip_m": [(0, 0)] * 3, "force_n": [(0, 0)] * 3, "time_s": [0, 0.1, 0.2]}
        header = EpisodeHeader(controller="student", world=world, outcome=outcome)
        episodes.append(Episode(header=header, barrier_height_m=0, force_limit_n=20, estimates=estimates, **still))
    folder.mkdir()
    write_episodes(folder, episodes)
    return Errors(measured([20], folder=folder))


def test_an_estimate_is_judged_against_guessing_the_mean(tmp_path):
    good, bad = student_that_errs(tmp_path / "good", 0.02), student_that_errs(tmp_path / "bad", 0.09)
    assert (good.rms("mass_kg").value, good.guessing["mass_kg"]) == pytest.approx((20, 100))
    assert [is_accurate(errors, "mass_kg").verdict for errors in (good, bad)] == [HOLDS, REFUTED]
    assert [is_much_worse(errors, good, "mass_kg").verdict for errors in (bad, good)] == [HOLDS, REFUTED]
    assert is_accurate(good, "length_m").evidence == ("Length does not vary in this task",)


def test_a_chart_is_drawn_to_scale_and_skips_what_is_not_a_number():
    series, empty = Series("a", 0, [0, 1, 2], [0, float("nan"), 100]), Series("b", 0, [0], [float("nan")])
    [drawing] = drawings([Chart("", "", "", [series]), Chart("", "", "", [empty])])
    assert [float(mark.y) for mark in drawing.lines[0].marks] == [BOTTOM, TOP]
    assert [text for _, text in drawing.y.ticks] == ["0", "20", "40", "60", "80", "100"]
