"""The only module that changes a run's status.

Each change is one conditional UPDATE. Of two processes that race, one changes the row and the other learns that it
lost, on SQLite as on PostgreSQL.
"""

from collections.abc import Mapping
from typing import Any

from django.db.models import F
from django.utils import timezone

from webapp.runs import hints, selectors
from webapp.runs.models import UNSUCCESSFUL, Run, Status

LOST = "Its worker stopped answering. The machine may have been shut down, or the worker killed."


def claim_next(worker: str) -> Run | None:
    """Take the oldest run whose inputs have finished."""
    while run := selectors.ready_runs().first():
        if _move(run.pk, {"status": Status.QUEUED}, status=Status.RUNNING, worker=worker, started_at=timezone.now()):
            run.refresh_from_db()
            return run
    return None


def beat(run_id: int, done: int, total: int) -> bool:
    """Record that the run is alive. False means that it must stop: it was cancelled, or given up as lost."""
    wanted = Run.objects.filter(pk=run_id, status=Status.RUNNING, cancel_requested=False)
    return bool(wanted.update(heartbeats=F("heartbeats") + 1, done=done, total=total))


def end(run_id: int, status: Status, reason: str = "", summary: Mapping[str, Any] | None = None) -> None:
    """For the run's supervisor, once the process is gone."""
    _move(run_id, {"status": Status.RUNNING}, status=status, reason=reason, summary=summary, ended_at=timezone.now())
    release_dependents()


def cancel(run_id: int) -> None:
    """A queued run ends at once. A running one ends when its supervisor has stopped its processes."""
    if not _cancel_queued(run_id, ""):
        _move(run_id, {"status": Status.RUNNING}, cancel_requested=True)
    release_dependents()


def fail_silent_runs(earlier_heartbeats: Mapping[int, int]) -> dict[int, int]:
    """Fail each running run whose count has not moved since the earlier call. Returns the counts for the next."""
    for run_id, heartbeats in earlier_heartbeats.items():
        silent = {"status": Status.RUNNING, "heartbeats": heartbeats}
        _move(run_id, silent, status=Status.FAILED, reason=LOST, ended_at=timezone.now())
    return dict(Run.objects.filter(status=Status.RUNNING).values_list("pk", "heartbeats"))


def release_dependents() -> None:
    """Cancel what can never start, and wake a worker for what can."""
    blocked = Run.objects.filter(status=Status.QUEUED, inputs__status__in=UNSUCCESSFUL)
    while found := blocked.values_list("pk", "inputs__kind", "inputs__pk").first():
        run_id, input_kind, input_id = found
        _cancel_queued(run_id, f"It needs {input_kind} run {input_id}, which did not finish.")
    if selectors.ready_runs().exists():
        hints.wake_a_worker()


def _cancel_queued(run_id: int, reason: str) -> bool:
    return _move(run_id, {"status": Status.QUEUED}, status=Status.CANCELLED, reason=reason, ended_at=timezone.now())


def _move(run_id: int, only_if: Mapping[str, Any], **changes: Any) -> bool:
    moved = bool(Run.objects.filter(pk=run_id, **only_if).update(**changes))
    if moved:
        hints.tell_pages(run_id)
    return moved
