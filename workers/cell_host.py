"""Keeps a cell open for one operator: starts its process, and writes what it reports to the database."""

import os
import queue
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pivotcore.specs.console import Calibrated, Note, Order, Report, TrialEnded
from pivotcore.specs.errors import InputError
from pivotcore.specs.stops import Cause
from webapp.console import choices, sessions, trials
from webapp.console.models import Session
from webapp.runs import lifecycle, storage
from webapp.runs.models import Run, Status
from workers.cell_relay import Relay
from workers.code_version import code_version
from workers.supervisor import FLUSH_PERIOD_S, PYTHON_MODULE, could_write, describe_exit

ABANDONED_S = 120
CLOSE_S = 8


def host(session: Session, stopping: threading.Event) -> None:
    """Carry a claimed session to its end. `stopping` is set when the worker shuts down."""
    reason = "The worker failed."
    try:
        with _process_of(session) as (process, relay):
            reason = _Host(session, relay, code_version()).watch(process, stopping)
    finally:
        could_write(lambda: sessions.end(session, reason))


class _Host:
    def __init__(self, session: Session, relay: Relay, version: str) -> None:
        self._session, self._relay, self._version = session, relay, version
        self._run: Run | None = None
        self._reason = ""
        self._closed_s = self._tended_s = time.monotonic()

    def watch(self, process: subprocess.Popen[bytes], stopping: threading.Event) -> str:
        """Until the process ends. Returns why, unless the operator asked for it."""
        while not (self._relay.has_ended.is_set() and self._relay.for_database.empty()):
            with suppress(queue.Empty):
                self._record(self._relay.for_database.get(timeout=FLUSH_PERIOD_S), stopping)
            if time.monotonic() - self._tended_s >= FLUSH_PERIOD_S:
                self._tended_s = time.monotonic()
                could_write(self._tend)
            if stopping.is_set():
                self._close("Pivot Lab was stopped.", Cause.WORKER_GONE)
            if not self._relay.is_closing:
                self._closed_s = time.monotonic()
            elif time.monotonic() - self._closed_s > CLOSE_S or not self._relay.state:
                process.kill()  # the robot's own process brakes by itself
        code = process.wait()
        return self._reason or (describe_exit(code) if code and not self._relay.is_closing else "")

    def _record(self, report: Report | Order, stopping: threading.Event) -> None:
        """What is not logged must not happen, so the robot stays stopped while the database fails."""
        while not could_write(lambda: self._write(report)) and not stopping.wait(FLUSH_PERIOD_S):
            self._relay.order(Order(action="stop", cause=Cause.RECORDING))

    def _write(self, report: Report | Order) -> None:
        match report:
            case Order() if self._run is None:
                try:
                    self._run = trials.begin(self._session, self._relay.state["seed"])
                except InputError as error:
                    sessions.note(self._session, Note(action="refused", by=report.by, words=str(error)))
                    return
                self._relay.order(report.model_copy(update={"folder": self._run.folder}))
            case TrialEnded() if self._run:
                storage.note_code_version(self._run, self._version)
                trials.end(self._run, Status(report.status), report.reason)
                self._run = None
            case Note(action="failed"):
                self._reason = report.words
            case Note():
                sessions.note(self._session, report, self._run)
            case Calibrated():
                sessions.keep_calibration(self._session, report.calibration)

    def _tend(self) -> None:
        if not sessions.beat(self._session):
            self._close("", Cause.LEASE_LOST)
        if time.monotonic() - self._relay.held_s > ABANDONED_S:
            self._close(f"Its operator's page was closed or hidden for {ABANDONED_S // 60} minutes.", Cause.LEASE_LOST)
        if self._run and not lifecycle.beat(self._run, 0, 0):
            self._relay.order(Order(action="stop", by="cancelling its run"))

    def _close(self, reason: str, cause: Cause) -> None:
        if not self._relay.is_closing:
            self._reason = reason
            self._relay.order(Order(action="close", cause=cause))


@contextmanager
def _process_of(session: Session) -> Iterator[tuple[subprocess.Popen[bytes], Relay]]:
    setup = sessions.setup_of(session)
    folder = choices.shapes_folder(setup)
    read_fd, write_fd = os.pipe()
    with os.fdopen(read_fd, "rb") as reports:
        with os.fdopen(write_fd, "wb"):
            command = [*PYTHON_MODULE, "workers.cell_process", str(write_fd)]
            process = subprocess.Popen(
                command, bufsize=0, stdin=subprocess.PIPE, pass_fds=[write_fd], cwd=folder, start_new_session=True
            )
        assert process.stdin is not None
        relay = Relay(session, process.stdin)
        reader = threading.Thread(target=relay.read, args=[reports])
        reader.start()
        try:
            with process:  # leaving it ends the process's input, which stops the robot
                process.stdin.write(setup.model_dump_json().encode() + b"\n")
                threading.Thread(target=relay.listen, daemon=True).start()
                yield process, relay
        finally:
            reader.join()
