import sys
import threading
from pathlib import Path

import pytest

from webapp.runs import hints, lifecycle, selectors, services
from webapp.runs.curves import read_curves
from webapp.runs.models import Run
from workers import supervisor

from .processes import wait_until_gone


@pytest.fixture
def supervise(pipeline, monkeypatch):
    monkeypatch.setattr(supervisor, "COMMAND", (sys.executable, Path(__file__).with_name("scripted_run.py")))
    monkeypatch.setattr(supervisor, "GRACE_S", 0.2)

    def carry_out(behaviour, once_it_reports=lambda run, stopping: None):
        run, stopping = lifecycle.claim_next("test"), threading.Event()
        run.task_values["name"] = behaviour
        pending = [once_it_reports]

        def on_hint(run_id, has_points=False):
            if pending and Run.objects.get(pk=run.pk).done:
                pending.pop()(run, stopping)

        monkeypatch.setattr(hints, "tell_pages", on_hint)
        supervisor.supervise(run, stopping)
        wait_until_gone([int(pid) for pid in (run.folder / "pids").read_text().split()])
        run.refresh_from_db()
        return run

    return carry_out


def test_a_finished_run_keeps_its_summary_log_and_every_point(supervise):
    run = supervise("finish")
    assert (run.status, run.done, run.total) == ("finished", 3, 4)
    assert (run.summary["feasible"], run.summary["peak_force_p95_n"]) == (3, None)
    assert "a line of the log" in selectors.log_tail(run)
    assert read_curves(run)[0].values == [0.5, None, None, 1.0]


@pytest.mark.parametrize(
    ("behaviour", "reason", "logged"),
    [
        ("raise", "ZeroDivisionError: no boxes", "Traceback"),
        ("refuse", "object.mass_kg: too heavy", "too heavy"),
        ("die", "Its process was killed", "a line of the log"),
    ],
)
def test_a_crash_fails_the_run_and_frees_what_waits(supervise, pipeline, signed_in, behaviour, reason, logged):
    run = supervise(behaviour)
    assert [run.status for run in pipeline.runs.all()] == ["failed", "cancelled", "cancelled", "cancelled"]
    assert len(read_curves(run)[0].values) == 4
    page = signed_in.get(pipeline.get_absolute_url()).text
    assert reason in page
    assert logged in page


def test_cancel_ends_a_run_that_ignores_sigterm(supervise):
    assert supervise("hang", lambda run, stopping: lifecycle.cancel(run.pk)).status == "cancelled"


def test_a_worker_that_stops_takes_its_run_along(supervise):
    run = supervise("hang", lambda run, stopping: stopping.set())
    assert (run.status, run.reason) == ("failed", supervisor.STOPPED)


def test_a_run_given_up_as_lost_is_stopped_and_stays_failed(supervise):
    run = supervise("hang", lambda run, stopping: lifecycle.fail_silent_runs(lifecycle.fail_silent_runs({})))
    assert (run.status, run.reason) == ("failed", lifecycle.LOST)


def test_a_process_that_cannot_start_fails_the_run(pipeline, monkeypatch, tmp_path):
    monkeypatch.setattr(supervisor, "COMMAND", (tmp_path / "no-such-python",))
    supervisor.supervise(lifecycle.claim_next("test"), threading.Event())
    assert pipeline.status == "failed"


def test_another_databases_run_is_not_overwritten(pipeline):
    run = lifecycle.claim_next("test")
    run.folder.mkdir(parents=True)
    run.log_path.write_text("earlier")
    supervisor.supervise(run, threading.Event())
    assert (pipeline.status, run.log_path.read_text()) == ("failed", "earlier")


def test_a_resumed_run_reports_no_step_twice(supervise):
    services.resume(supervise("die"))
    run = supervise("finish")
    assert (run.status, run.attempt) == ("finished", 2)
    assert read_curves(run)[0].steps == [0, 1, 2, 3]
