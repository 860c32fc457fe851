"""The only module that changes a run's status.

Each change is one conditional UPDATE. Of two processes that race, one changes the row and the other learns that it
lost, on SQLite as on PostgreSQL.
"""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from webapp.celery import TRAINING_QUEUE, wake
from webapp.runs import facts, hints, selectors
from webapp.runs.models import UNSUCCESSFUL, Run, Status

LOST = "Its worker stopped answering. The machine may have been shut down, or the worker killed."
NEEDS = "It needs"


def claim_next(worker: str) -> Run | None:
    """Take the oldest run whose inputs have finished."""
    while run := selectors.ready_runs().first():
        claim = {"status": Status.RUNNING, "worker": worker, "attempt": run.attempt + 1, "started_at": timezone.now()}
        if _move(run.pk, {"status": Status.QUEUED, "attempt": run.attempt}, heartbeats=F("heartbeats") + 1, **claim):
            vars(run).update(claim)
            return run
    return None


def beat(run: Run, done: int, total: int, remaining_s: float | None = None) -> bool:
    """Record that the run is alive. False means that it must stop: it was cancelled, or given up as lost."""
    wanted = Run.objects.filter(pk=run.pk, attempt=run.attempt, status=Status.RUNNING, cancel_requested=False)
    return bool(wanted.update(heartbeats=F("heartbeats") + 1, done=done, total=total, remaining_s=remaining_s))


def end(run: Run, status: Status, reason: str = "", summary: Mapping[str, Any] | None = None) -> None:
    """For the run's supervisor, once the process is gone."""
    ours = {"status": Status.RUNNING, "attempt": run.attempt}
    with transaction.atomic():
        if _move(run.pk, ours, status=status, reason=reason, summary=summary, **_ending()):
            facts.index_results(run.pk, summary or {})
    release_dependents()


def resume(run: Run) -> None:
    """Queue a run again, with the inputs that it still needs and the runs that were cancelled for want of it."""
    with transaction.atomic():
        wanted = [*selectors.ancestors(run), run] if run.can_resume else []
        for later in selectors.descendants(run) if wanted else []:
            needs_met = all(source in wanted or not source.can_resume for source in later.inputs.all())
            if later.reason.startswith(NEEDS) and needs_met:
                wanted.append(later)
        fresh = {"reason": "", "cancel_requested": False, "started_at": None, "ended_at": None, "remaining_s": None}
        for each in wanted:
            _move(each.pk, {"status__in": UNSUCCESSFUL}, status=Status.QUEUED, **fresh)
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
        _move(run_id, silent, status=Status.FAILED, reason=LOST, **_ending())
    return dict(Run.objects.filter(status=Status.RUNNING).values_list("pk", "heartbeats"))


def release_dependents() -> None:
    """Cancel what can never start, and wake a worker for what can."""
    blocked = Run.objects.filter(status=Status.QUEUED, inputs__status__in=UNSUCCESSFUL)
    while found := blocked.values_list("pk", "inputs__kind", "inputs__pk").first():
        run_id, input_kind, input_id = found
        _cancel_queued(run_id, f"{NEEDS} {input_kind} run {input_id}, which did not finish.")
    if selectors.ready_runs().exists():
        wake(TRAINING_QUEUE)


def _cancel_queued(run_id: int, reason: str) -> bool:
    return _move(run_id, {"status": Status.QUEUED}, status=Status.CANCELLED, reason=reason, **_ending())


def _ending() -> dict[str, Any]:
    return {"ended_at": timezone.now(), "remaining_s": None}


def _move(run_id: int, only_if: Mapping[str, Any], **changes: Any) -> bool:
    moved = bool(Run.objects.filter(pk=run_id, **only_if).update(**changes))
    if moved:
        transaction.on_commit(lambda: hints.tell_pages(run_id))
    return moved
