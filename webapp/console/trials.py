"""Trials as runs. One is born running and is never queued, so nothing can start it later or again."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from pivotcore.specs.configs.trial import RECORDING_FILE, UNTRUSTED_SOURCES
from pivotcore.specs.errors import InputError
from pivotcore.specs.statistics import wilson_interval
from pivotcore.specs.stored import RunRecord
from pivotcore.trials.repair import repair_recording
from webapp.accounts.models import User
from webapp.console.models import LogEntry, Session, Trial
from webapp.runs import facts, hints, lifecycle, services, storage
from webapp.runs.models import Run, Status

COUNTS = ("episodes", "success", "clean_success", "clean_count", "clean_success_interval")


@dataclass(frozen=True)
class Series:
    trials: list[Trial]
    clean_count: int
    count: int

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.clean_count, self.count)

    @property
    def is_running(self) -> bool:
        return any(trial.run.is_active for trial in self.trials)

    @property
    def unconfirmed(self) -> Trial | None:
        latest = self.trials[-1] if self.trials else None
        return latest if latest and not latest.verdict and latest.run.summary else None


def series_of(session: Session) -> Series:
    trials = list(session.trials.select_related("run").exclude(run__status=Status.CANCELLED))
    counted = [trial.run.summary for trial in trials if trial.run.summary and "clean_count" in trial.run.summary]
    return Series(trials, sum(summary["clean_count"] for summary in counted), len(counted))


@transaction.atomic
def begin(session: Session, seed: int) -> Run:
    if storage.is_full():
        raise InputError("The disk is too full to record a trial. Delete runs first.")
    run = Run(
        task_id=session.task_id,
        kind="trial",
        task_values=session.setup["task"],
        config=session.setup["config"] | {"seed": seed},
        status=Status.RUNNING,
        attempt=1,
        worker=session.worker,
        created_by_id=session.operator_id,
        started_at=timezone.now(),
    )
    services.add_run(run, session.inputs.exclude(kind__in=("evaluation", "envelope")))
    if run.folder.exists():
        raise InputError(f"{run.folder} holds a run of another database. Give each database its own data folder.")
    Trial.objects.create(run=run, session=session)
    storage.mark_folder(run)
    return run


def end(run: Run, status: Status, reason: str) -> None:
    """A trial whose worker died may still have stopped in good order, and left its summary."""
    summary = None
    with suppress(InputError):
        summary = RunRecord.of(run.folder).summary
    with suppress(InputError):
        repair_recording(run.folder / RECORDING_FILE)
    if summary and summary["judged_by"] in UNTRUSTED_SOURCES:  # a student does not mark its own work
        summary = _counted(summary, None)
    storage.take_stock(run)
    lifecycle.end(run, Status.FINISHED if summary else status, "" if summary else reason, summary)


@transaction.atomic
def confirm(trial: Trial, user: User, verdict: str, note: str) -> None:
    """The operator's verdict on the box is what counts. What the cell judged stays in the summary, as `outcome`."""
    run = trial.run
    if trial.session.operator_id != user.pk and not user.is_operator:
        raise PermissionDenied("Only its operator, or someone with the operator role, can confirm a trial.")
    if verdict not in Trial.Verdict.values or run.summary is None:
        raise InputError(f"verdict: a finished trial takes one of {', '.join(Trial.Verdict.values)}")
    if verdict == Trial.Verdict.SUCCESS and not trial.may_be_clean:
        raise InputError("verdict: a trial that was stopped, or passed the task's force limit, is no clean success")
    if note.strip():
        services.annotate(run, services.Annotation.parse({"notes": "\n".join(filter(None, (run.notes, note.strip())))}))
    is_clean = None if verdict == Trial.Verdict.VOID else verdict == Trial.Verdict.SUCCESS
    run.summary = _counted(run.summary, is_clean) | {"confirmed": verdict, "confirmed_by": user.username}
    run.save(update_fields=["summary"])
    run.facts.filter(key__startswith=facts.RESULT).delete()
    facts.index_results(run.pk, run.summary)
    Trial.objects.filter(pk=trial.pk).update(verdict=verdict)
    LogEntry.objects.create(
        cell_id=trial.session.cell_id, action="confirmed", by=user.username, words=f"{run}, {verdict}"
    )
    transaction.on_commit(lambda: hints.tell_pages(run.pk))


def add_to_log(run: Run, line: str) -> None:
    with suppress(OSError), run.log_path.open("a", encoding="utf-8") as log:
        print(line, file=log)


def _counted(summary: dict[str, Any], is_clean: bool | None) -> dict[str, Any]:
    rest = {key: value for key, value in summary.items() if key not in COUNTS}
    if is_clean is None:
        return rest
    counts = 1, float(is_clean), float(is_clean), int(is_clean), list(wilson_interval(is_clean, 1))
    return rest | dict(zip(COUNTS, counts, strict=True))
