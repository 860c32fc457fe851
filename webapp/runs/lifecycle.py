"""The only module that changes a run's status.

Each change is one conditional UPDATE. Of two processes that race, one changes the row and the other learns that it
lost, on SQLite as on PostgreSQL.
"""

from collections.abc import Collection, Mapping
from typing import Any

from django.db import transaction
from django.db.models import CharField, F, OuterRef, Subquery, Value
from django.db.models.functions import Cast, Concat
from django.utils import timezone

from webapp.celery import TRAINING_QUEUE, wake
from webapp.runs import facts, hints, lineage, selectors
from webapp.runs.models import UNSUCCESSFUL, Run, Status

LOST = "Its worker stopped answering. The machine may have been shut down, or the worker killed."
NEEDS = "It needs"


def claim_next(worker: str) -> Run | None:
    """Take the oldest run whose inputs have finished."""
    while run := selectors.ready_runs().first():
        claim = {"status": Status.RUNNING, "worker": worker, "attempt": run.attempt + 1, "started_at": timezone.now()}
        if _move([run.pk], {"status": Status.QUEUED, "attempt": run.attempt}, heartbeats=F("heartbeats") + 1, **claim):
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
        if _move([run.pk], ours, status=status, reason=reason, summary=summary, **_ending()):
            facts.index_results(run.pk, summary or {})
    release_dependents()


def resume(*runs: Run) -> None:
    """Queue runs again, with the inputs that they still need and the runs that were cancelled for want of them."""
    with transaction.atomic():
        chosen = {run.pk for run in runs if run.can_resume}
        wanted = chosen.union(*lineage.ancestor_ids(chosen).values())
        later_ids = set[int]().union(*lineage.descendant_ids(chosen).values()) - wanted
        for later in Run.objects.filter(pk__in=later_ids, reason__startswith=NEEDS).prefetch_related("inputs"):
            if all(source.pk in wanted or not source.can_resume for source in later.inputs.all()):
                wanted.add(later.pk)
        fresh = {"reason": "", "cancel_requested": False, "started_at": None, "ended_at": None, "remaining_s": None}
        _move(wanted, {"status__in": UNSUCCESSFUL}, status=Status.QUEUED, **fresh)
    release_dependents()


def cancel(*run_ids: int) -> None:
    """A queued run ends at once. A running one ends when its supervisor has stopped its processes."""
    # One that waits for another of them is cancelled for want of it, so that resuming the first brings back the rest.
    waiting = Run.objects.filter(inputs__in=run_ids, inputs__status=Status.QUEUED).values_list("pk", flat=True)
    _cancel_queued(set(run_ids) - set(waiting), {}, "")
    _cancel_blocked()
    _cancel_queued(run_ids, {}, "")  # if its input was claimed meanwhile
    _move(run_ids, {"status": Status.RUNNING}, cancel_requested=True)
    release_dependents()


def fail_silent_runs(earlier_heartbeats: Mapping[int, int]) -> dict[int, int]:
    """Fail each running run whose count has not moved since the earlier call. Returns the counts for the next."""
    for run_id, heartbeats in earlier_heartbeats.items():
        silent = {"status": Status.RUNNING, "heartbeats": heartbeats}
        _move([run_id], silent, status=Status.FAILED, reason=LOST, **_ending())
    return dict(Run.objects.filter(status=Status.RUNNING).values_list("pk", "heartbeats"))


def release_dependents() -> None:
    """Cancel what can never start, and wake a worker for what can."""
    _cancel_blocked()
    if selectors.ready_runs().exists():
        wake(TRAINING_QUEUE)


def _cancel_blocked() -> None:
    blocked = Run.objects.filter(status=Status.QUEUED, inputs__status__in=UNSUCCESSFUL).values_list("pk", flat=True)
    words = Concat(
        Value(f"{NEEDS} "), "kind", Value(" run "), Cast("pk", CharField()), Value(", which did not finish.")
    )
    lacking = Run.objects.filter(dependents=OuterRef("pk"), status__in=UNSUCCESSFUL).annotate(words=words)
    while run_ids := set(blocked.all()):
        _cancel_queued(run_ids, {"pk__in": blocked}, Subquery(lacking.values("words")[:1]))


def _cancel_queued(run_ids: Collection[int], only_if: Mapping[str, Any], reason: str | Subquery) -> None:
    _move(run_ids, {"status": Status.QUEUED, **only_if}, status=Status.CANCELLED, reason=reason, **_ending())


def _ending() -> dict[str, Any]:
    return {"ended_at": timezone.now(), "remaining_s": None}


def _move(run_ids: Collection[int], only_if: Mapping[str, Any], **changes: Any) -> bool:
    moved = bool(Run.objects.filter(pk__in=run_ids).filter(**only_if).update(**changes))
    if moved:
        hints.tell_pages_on_commit(run_ids)
    return moved
