import csv
import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from pivotcore.specs import statistics
from webapp.launch.plan import Launch
from webapp.launch.services import start_sweep
from webapp.runs import lifecycle
from webapp.runs.curves import append_points, outline
from webapp.runs.models import Run, Status

CLEAR = {"dynamic": [45, 47, 44, 48, 46], "kinematic": [30, 20, 35, 25, 28]}


@pytest.fixture
def sweep_with(task, owner):
    """Finished runs with these clean counts of 50, by model and then by seed."""

    def make(counts, **axes):
        seeds = list(range(len(counts["dynamic"])))
        launch = Launch(until="demos", seeds=seeds, axes={"demos.model": list(counts), **axes})
        start_sweep(task, owner, launch)
        while run := lifecycle.claim_next("test"):
            count = counts[run.config["model"]][run.config["seed"]]
            summary = {"clean_count": count, "episodes": 50, "clean_success": count / 50, "peak_force_n": count}
            summary["causes"] = {"overshot": 50 - count} if count < 50 else {}
            lifecycle.end(run, Status.FINISHED, summary=summary)
        return list(Run.objects.all())

    return make


def verdict(api, query=""):
    (only,) = api("get", f"compare?group=demos.model{query}").json()["verdicts"]
    return only


def test_the_figures_agree_with_scipy():
    first, second = np.random.default_rng(0).integers(0, 9, (2, 7)) + np.array([[2.0], [0]])
    assert statistics.interquartile_mean(first) == pytest.approx(stats.trim_mean(first, 0.25))
    wins = stats.mannwhitneyu(first, second, method=stats.PermutationMethod())
    assert statistics.probability_of_improvement(first, second) == pytest.approx(wins.statistic / 49)
    assert statistics.permutation_p_value(first, second) == pytest.approx(wins.pvalue, abs=0.03)
    theirs = stats.bootstrap([first], np.mean, method="percentile", random_state=0).confidence_interval
    assert statistics.bootstrap_interval(lambda scores: scores.mean(-1), first) == pytest.approx(theirs, abs=0.3)


def test_equal_methods_are_seldom_called_different():
    pairs = np.random.default_rng(0).normal(size=(400, 2, 5))
    assert np.mean([statistics.permutation_p_value(*pair) < 0.05 for pair in pairs]) <= 0.05


def test_a_clear_lead_is_called_with_its_n_and_intervals(api, signed_in, sweep_with):
    sweep_with(CLEAR)
    assert (verdict(api)["better"], verdict(api)["seeds"]) == ("demos.model=dynamic", [5, 5])
    assert verdict(api, "&result=result.peak_force_n")["better"] == "demos.model=kinematic"
    found = api("get", "compare?group=demos.model").json()
    assert list(found["differences"]) == ["demos.model", "seed"]
    leader = found["groups"][0]
    assert leader["interval"][0] < leader["iqm"] == pytest.approx(0.92)
    assert leader["wilson_interval"] == pytest.approx(stats.binomtest(230, 250).proportion_ci(method="wilson"))
    assert "230 of 250" in signed_in.get("/compare?all&group=demos.model").text


@pytest.mark.parametrize("key", ["final_distance_m", "icp_angle_deg", "missed_deadlines", "after.gap"])
def test_less_of_a_trials_errors_is_better(api, key):
    assert api("get", f"compare?result=result.{key}").json()["lower_is_better"]
    assert not api("get", "compare?result=result.unseen.success").json()["lower_is_better"]


def test_a_cause_that_never_occurred_counts_as_zero(api, sweep_with):
    sweep_with({"dynamic": [50] * 5, "kinematic": [47] * 5})
    assert verdict(api, "&result=result.causes.overshot")["better"] == "demos.model=dynamic"


def test_overlapping_seeds_give_no_winner(api, sweep_with):
    sweep_with({"dynamic": [45, 30, 44, 28, 46], "kinematic": [40, 41, 29, 47, 27]})
    assert verdict(api)["words"] == "No clear difference"


def test_repeats_of_a_seed_are_not_more_seeds(api, sweep_with):
    sweep_with({"dynamic": [50, 49], "kinematic": [0, 1]}, **{"demos.count": [1, 2, 3]})
    assert (verdict(api)["words"], verdict(api)["seeds"]) == ("Too few seeds to tell", [2, 2])
    assert api("get", "compare?group=demos.model").json()["mixed_keys"] == ["demos.count"]


def test_runs_are_found_and_sorted_by_any_parameter_or_result(api, task, sweep_with):
    first = sweep_with(CLEAR)[0]
    api("post", "runs", {"task": task.pk, "kind": "demos"})
    api("patch", f"runs/{first.pk}", {"tags": ["best so far"], "notes": "Slips on the LIP"})

    def counts(query):
        return [run["summary"] and run["summary"]["clean_count"] for run in api("get", f"runs?{query}").json()]

    assert counts("sort=-result.clean_success&limit=3") == [48, 47, 46]
    assert counts("sort=result.clean_success&offset=8") == [47, 48, None]
    assert counts("q=demos.model=kinematic result.clean_success>=0.6&sort=seed") == [30, 35]
    assert counts("q=object.mass_kg=[0.04, 0.4] demos.model!=dynamic seed=1") == [20]
    assert counts('q=tag="best so far"') == counts("q=lip") == [45]
    for query in ("q=no.such=1", "q=seed>many", 'q="open'):
        assert api("get", f"runs?{query}").json()["detail"].startswith("q: ")


def test_an_exported_sheet_keeps_numbers_and_runs_no_formula(api, sweep_with):
    run = sweep_with(CLEAR)[0]
    api("patch", f"runs/{run.pk}", {"tags": ["@home"], "notes": '=1+1,"x"\nmore'})
    (row,) = csv.DictReader(api("get", f"compare/runs.csv?id={run.pk}").content.decode("utf-8-sig").splitlines(True))
    assert (row["tags"], row["notes"], row["result.clean_success"]) == ("'@home", '\'=1+1,"x"\nmore', "0.9")


def test_curves_band_smooth_refine_and_stay_strict_json(api, sweep_with):
    steps = np.arange(20_000.0)
    for level, run in enumerate(runs := sweep_with({"dynamic": [1, 2, 3]})):
        values = np.full(20_000, float(level))
        values[[5000, 9000, 9001]] = 100, math.nan, math.inf
        append_points(run.pk, {"loss": np.stack([steps, steps / 10, values], axis=1)})

    def line(query):
        (only,) = json.loads(api("get", f"compare/curves?key=loss&{query}").content, parse_constant=pytest.fail)
        return only

    one = f"id={runs[0].pk}&most_points=50"
    assert {100, None} <= set(line(one)["y"])
    assert len(line(one)["x"]) <= 50
    assert line(f"{one}&start=4990&end=5010")["x"] == list(range(4989, 5012))
    assert line(f"{one}&x=seconds")["x"][-1] == 1999.9
    assert max(filter(None, line(f"{one}&smoothing=0.1")["y"])) == pytest.approx(100 / 501)
    band = line("group=demos.model")
    assert (band["runs"], band["low"][0], band["y"][0], band["high"][0]) == (3, 0, 1, 2)
    assert {100, None} <= set(band["high"])
    assert api("get", f"compare/curves.csv?key=loss&{one}").content.count(b"\n") == 1 + 20_000


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.floats(), min_size=1, max_size=300), st.integers(5, 60))
def test_thinning_keeps_to_its_budget_and_hides_no_extreme_or_gap(numbers, most):
    values = np.array(numbers)
    kept = outline(values, most)
    assert len(kept) <= most
    assert {0, len(values) - 1} <= set(kept)
    whole, thin = values[np.isfinite(values)], values[kept][np.isfinite(values[kept])]
    assert (len(thin) < len(kept)) == (len(whole) < len(values))
    assert not len(whole) or (thin.min(), thin.max()) == (whole.min(), whole.max())
