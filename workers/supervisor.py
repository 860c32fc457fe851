"""Watches the process of one run, and sets the run's status from how that process ended."""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pivotcore.specs.stored import RunRecord
from webapp.runs import lifecycle
from webapp.runs.models import Run, Status
from workers.messages import Order
from workers.recorder import Recorder

FLUSH_PERIOD_S = 0.5
GRACE_S = 3
STOPPED = "Pivot Lab was stopped during this run."
# -P keeps the working folder off the import path; -u lets the log show what was printed just before a crash.
COMMAND = (sys.executable, "-P", "-u", "-m", "workers.run_process")

logger = logging.getLogger(__name__)


def supervise(run: Run, stopping: threading.Event) -> None:
    """Carry a claimed run to its end. `stopping` is set when the worker shuts down."""
    logger.info("Starting %s", run)
    try:
        status, reason = _watch(run, stopping)
        # In this file a NaN has become null, which databases and browsers accept.
        summary = RunRecord.read(run.folder / "run.json").summary if status == Status.FINISHED else None
    except Exception as error:
        logger.exception("Could not supervise %s", run)
        status, reason, summary = Status.FAILED, f"The worker could not supervise it: {error}", None
    lifecycle.end(run.pk, status, reason, summary)
    logger.info("Ended %s: %s. %s", run, status, reason)


def _watch(run: Run, stopping: threading.Event) -> tuple[Status, str]:
    if run.folder.exists():
        return Status.FAILED, f"{run.folder} holds a run of another database. Give each database its own data folder."
    recorder = Recorder(run.pk)
    with _process_of(run, recorder) as process:
        while not _has_exited(process, FLUSH_PERIOD_S):
            if stopping.is_set() or not recorder.flush():
                break
    wanted = recorder.flush()
    if process.returncode == 0:
        return Status.FINISHED, ""
    if not wanted:
        return Status.CANCELLED, ""
    if stopping.is_set():
        return Status.FAILED, STOPPED
    return Status.FAILED, recorder.failure_reason or _describe_exit(process.returncode)


@contextmanager
def _process_of(run: Run, recorder: Recorder) -> Iterator[subprocess.Popen[bytes]]:
    """Start the run in a process group of its own. On leaving, the group is gone and its events have been read."""
    inputs = {source.kind: source.folder for source in run.inputs.all()}
    order = Order(kind=run.kind, task=run.task_values, config=run.config, inputs=inputs, folder=run.folder)
    run.folder.mkdir(parents=True)
    read_fd, write_fd = os.pipe()
    with os.fdopen(read_fd, "rb") as events:
        with os.fdopen(write_fd, "wb"), run.log_path.open("wb") as log:
            process = subprocess.Popen(
                [*COMMAND, str(write_fd)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[write_fd],
                cwd=run.folder,
                start_new_session=True,
            )
        reader = threading.Thread(target=recorder.read, args=[events])
        reader.start()
        with process:
            try:
                assert process.stdin is not None
                process.stdin.write(order.model_dump_json().encode() + b"\n")
                yield process
            finally:
                _end_group(process)
                reader.join()


def _end_group(process: subprocess.Popen[bytes]) -> None:
    """Also after a crash, which leaves the stage's own processes behind."""
    for signal_number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal_number)
        _has_exited(process, GRACE_S)


def _has_exited(process: subprocess.Popen[bytes], within_s: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(within_s)
    return process.returncode is not None


def _describe_exit(code: int) -> str:
    if code == -signal.SIGKILL:
        return "Its process was killed. The system does that when memory runs out."
    if code < 0:
        return f"Its process died of signal {-code} ({signal.strsignal(-code)})."
    return f"Its process exited with code {code}."
