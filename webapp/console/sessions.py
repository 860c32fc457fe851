"""Taking a cell and giving it back. Each change of a session's state is one conditional UPDATE."""

from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction
from django.db.models.functions import Now

from pivotcore.specs.calibration import Calibration
from pivotcore.specs.console import AnySetup, Note, Order, parse_setup
from pivotcore.specs.errors import InputError
from webapp.accounts.models import User
from webapp.celery import open_cell
from webapp.console import trials, wires
from webapp.console.choices import Choice
from webapp.console.models import LogEntry, SavedCell, Session
from webapp.runs import hints
from webapp.runs.models import Run, Status

SILENCE = timedelta(seconds=12)  # shorter than housekeeping's period, so a lost trial is settled here first
UNCLAIMED = "No worker took the cell in time, so the request has expired."
LOST = "The cell's worker stopped answering."

State = Session.State


def current(cell: SavedCell) -> Session | None:
    return cell.sessions.exclude(state=State.CLOSED).first()


def request(cell: SavedCell, user: User, choice: Choice) -> Session:
    """Ask the cell's worker to open it. That moves nothing."""
    if not cell.admits(user):
        raise PermissionDenied("Only an operator can drive a real cell, and a viewer can drive none.")
    close_silent()
    setup = choice.setup.model_dump(mode="json")
    try:
        with transaction.atomic():
            session = Session.objects.create(cell=cell, operator=user, task=choice.task, setup=setup, seen_at=Now())
            session.inputs.set(choice.inputs)
    except IntegrityError:
        raise InputError(f"{cell} is in use. One operator has it at a time.") from None
    note(session, Note(action="connected", by=user.username))
    open_cell(cell.queue, session.pk, SILENCE.total_seconds())
    return session


def claim(session_id: int, worker: str) -> Session | None:
    waiting = Session.objects.filter(pk=session_id, state=State.QUEUED, seen_at__gte=Now() - SILENCE)
    if not waiting.update(state=State.OPEN, worker=worker, seen_at=Now()):
        return None
    hints.tell_pages(0)
    return Session.objects.select_related("cell").get(pk=session_id)


def setup_of(session: Session) -> AnySetup:
    """Folders are named here, as the worker's machine may mount the data elsewhere."""
    inputs = {run.kind: run.folder for run in session.inputs.all()}
    return parse_setup(session.setup | {"inputs": inputs, "calibration": session.cell.calibration})


def beat(session: Session) -> bool:
    """Record that its worker is alive. False means that it must close."""
    ours = Session.objects.filter(pk=session.pk, state=State.OPEN)
    operator = User.objects.filter(pk=session.operator_id or 0).first()
    is_wanted = ours.update(seen_at=Now()) and ours.filter(close_requested=False).exists()
    return bool(is_wanted and operator and session.cell.admits(operator))


def stop(cell_id: int, user: User) -> bool:
    """For anyone who is signed in. Returns whether the cell heard it."""
    return wires.send(cell_id, wires.Envelope(user_id=user.pk, order=Order(action="stop", by=user.username)))


def stop_if_trial(item: object, user: User) -> None:
    """Cancelling its run stops a trial too, but later, and without saying who did."""
    if isinstance(item, Run) and item.is_trial and item.is_active:
        stop(item.trial.session.cell_id, user)


def disconnect(cell: SavedCell, user: User) -> None:
    if (session := current(cell)) is None:
        return
    if session.operator_id != user.pk and not user.is_operator:
        raise PermissionDenied("Only its operator, or someone with the operator role, can disconnect a cell.")
    wires.send(cell.pk, wires.Envelope(user_id=user.pk, order=Order(action="close", by=user.username)))
    Session.objects.filter(pk=session.pk).update(close_requested=True)
    Session.objects.filter(pk=session.pk, state=State.QUEUED).update(state=State.CLOSED)
    note(session, Note(action="disconnected", by=user.username))


def end(session: Session, reason: str) -> None:
    for trial in session.trials.filter(run__status=Status.RUNNING):
        trials.end(trial.run, Status.FAILED, reason or "The cell was closed during the trial.")
    ours = Session.objects.filter(pk=session.pk).exclude(state=State.CLOSED)
    if ours.update(state=State.CLOSED, reason=reason) and reason:
        note(session, Note(action="closed", words=reason))
    hints.tell_pages(0)


def close_silent() -> None:
    for session in Session.objects.exclude(state=State.CLOSED).filter(seen_at__lt=Now() - SILENCE):
        end(session, UNCLAIMED if session.state == State.QUEUED else LOST)


def note(session: Session, line: Note, run: Run | None = None) -> None:
    entry = LogEntry.objects.create(cell_id=session.cell_id, action=line.action, by=line.by, words=line.words)
    if run:
        trials.add_to_log(run, f"{entry.at:%H:%M:%S} {entry}")
    hints.tell_pages(run.pk if run else 0)


def keep_calibration(session: Session, calibration: Calibration) -> None:
    if not session.cell.spec.robot.is_simulated:
        SavedCell.objects.filter(pk=session.cell_id).update(calibration=calibration.model_dump(mode="json"))
