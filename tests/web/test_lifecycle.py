import numpy as np

from webapp.runs import lifecycle, selectors, services
from webapp.runs.curves import append_points, read_curves
from webapp.runs.models import Run, Status


def statuses(pipeline):
    return [run.status for run in pipeline.runs.all()]


def test_runs_start_in_turn_and_only_once(pipeline):
    for kind in ("demos", "teacher", "student", "evaluation"):
        run = lifecycle.claim_next("one")
        assert run.kind == kind
        assert lifecycle.claim_next("two") is None
        assert pipeline.status == "running"
        lifecycle.end(run, Status.FINISHED)
    assert pipeline.status == "finished"


def test_the_loser_of_a_race_for_a_run_gets_nothing(pipeline, monkeypatch):
    seen_as_ready = Run.objects.filter(pk=lifecycle.claim_next("winner").pk)
    monkeypatch.setattr(selectors, "ready_runs", iter([seen_as_ready, Run.objects.none()]).__next__)
    assert lifecycle.claim_next("loser") is None
    assert seen_as_ready.get().worker == "winner"


def test_cancelling_a_queued_run_cancels_what_needs_it(pipeline):
    lifecycle.cancel(pipeline.runs.get(kind="teacher").pk)
    assert statuses(pipeline) == ["queued", "cancelled", "cancelled", "cancelled"]
    assert "teacher run" in pipeline.runs.get(kind="student").reason


def test_cancelling_a_pipeline_keeps_what_has_finished(pipeline):
    lifecycle.end(lifecycle.claim_next("one"), Status.FINISHED)
    teacher = lifecycle.claim_next("one")
    services.cancel(pipeline)
    assert statuses(pipeline) == ["finished", "running", "cancelled", "cancelled"]
    assert not lifecycle.beat(teacher, 1, 2)


def test_resuming_the_first_run_of_a_cancelled_pipeline_brings_back_the_rest(pipeline):
    services.cancel(pipeline)
    demos, teacher, *_ = runs = list(pipeline.runs.all())
    needs = [f"It needs {run.kind} run {run.pk}, which did not finish." for run in (demos, teacher, teacher)]
    assert [run.reason for run in runs] == ["", *needs]
    services.resume(demos)
    assert statuses(pipeline) == ["queued"] * 4


def test_only_a_silent_run_is_given_up_and_it_cannot_come_back(pipeline):
    run = lifecycle.claim_next("one")
    counts = lifecycle.fail_silent_runs({})
    assert lifecycle.beat(run, 1, 2)
    counts = lifecycle.fail_silent_runs(counts)
    assert pipeline.status == "running"
    lifecycle.fail_silent_runs(counts)
    lifecycle.end(run, Status.FINISHED)
    assert statuses(pipeline) == ["failed", "cancelled", "cancelled", "cancelled"]


def test_thinning_keeps_ends_spikes_and_gaps(pipeline):
    run = pipeline.runs.first()
    points = np.stack([np.arange(10_000), np.zeros(10_000), np.sin(np.arange(10_000))], axis=1)
    points[[1234, 5678, 8000], 2] = 50, -50, np.nan
    for part in np.split(points, 4):
        append_points(run.pk, {"undeclared": part})
    curve = read_curves(run, most_points=100)[-1]
    assert len(curve.steps) <= 100
    assert {0, 1234, 5678, 8000, 9999} <= set(curve.steps)
    assert {50, -50, None} <= set(curve.values)
    assert len(read_curves(run)[-1].steps) == 10_000


def test_resuming_brings_back_what_was_cancelled_for_want_of_it_and_shuts_out_the_old_attempt(pipeline):
    first = lifecycle.claim_next("one")
    lifecycle.fail_silent_runs(lifecycle.fail_silent_runs({}))
    services.resume(first)
    assert statuses(pipeline) == ["queued"] * 4
    second = lifecycle.claim_next("two")
    assert (second.pk, second.attempt) == (first.pk, 2)
    assert not lifecycle.beat(first, 1, 2)
    lifecycle.end(first, Status.FINISHED)
    assert statuses(pipeline)[0] == "running"
