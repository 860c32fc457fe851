"""Watches the process of one run, and sets the run's status from how that process ended."""

import fcntl
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.db import DatabaseError, connection

from pivotcore.specs.configs.transfer import TRIAL_INPUT
from pivotcore.specs.configs.trial import RECORDING_FILE
from pivotcore.specs.errors import InputError
from pivotcore.specs.pipeline import meshes_of
from pivotcore.specs.stored import RunRecord
from webapp.runs import curves, lifecycle, storage
from webapp.runs.models import Run, Status
from webapp.shapes.selectors import set_folder
from workers.code_version import code_version
from workers.messages import Order
from workers.recorder import Recorder

FLUSH_PERIOD_S = 0.25
GRACE_S = 3
STOPPED = "Pivot Lab was stopped during this run."
# -P keeps the working folder off the import path; -u lets the log show what was printed just before a crash.
PYTHON_MODULE = (sys.executable, "-P", "-u", "-m")
COMMAND = (*PYTHON_MODULE, "workers.run_process")

logger = logging.getLogger(__name__)


def supervise(run: Run, stopping: threading.Event) -> None:
    """Carry a claimed run to its end. `stopping` is set when the worker shuts down."""
    logger.info("Starting %s", run)
    recorder = Recorder(run)
    try:
        with _own_folder(run):
            status, reason = _watch(run, recorder, stopping)
        # In this file a NaN has become null, which databases and browsers accept.
        summary = RunRecord.of(run.folder).summary if status == Status.FINISHED else None
    except Exception as error:
        logger.exception("Could not supervise %s", run)
        status, reason, summary = Status.FAILED, f"The worker could not supervise it: {error}", None

    def record_end() -> None:
        recorder.flush()
        curves.compact(run.pk)
        storage.take_stock(run)
        lifecycle.end(run, status, reason, summary)

    while not could_write(record_end) and not stopping.is_set():
        time.sleep(FLUSH_PERIOD_S)
    logger.info("Ended %s: %s. %s", run, status, reason)


def could_write(write: Callable[[], object]) -> bool:
    """A full disk or a restart of the database passes, and the recorder keeps its points until then."""
    try:
        write()
    except DatabaseError as error:
        logger.warning("The database failed, and will be tried again: %s", error)
        connection.close()
        return False
    return True


@contextmanager
def _own_folder(run: Run) -> Iterator[None]:
    if run.folder.exists() and any(run.folder.iterdir()) and not storage.owns_folder(run):
        raise InputError(f"{run.folder} holds a run of another database. Give each database its own data folder.")
    with storage.mark_folder(run).open("w") as mark:
        try:
            fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError("the worker of an earlier attempt still holds its folder") from None
        yield


def _watch(run: Run, recorder: Recorder, stopping: threading.Event) -> tuple[Status, str]:
    could_write(lambda: storage.note_code_version(run, code_version()))
    with _process_of(run, recorder) as process:
        while process.poll() is None:
            time.sleep(FLUSH_PERIOD_S)  # `wait` with a timeout would wake a dozen times meanwhile
            could_write(recorder.flush_if_due)
            if stopping.is_set() or not recorder.is_wanted:
                break
    if process.returncode == 0:
        return Status.FINISHED, ""
    if not recorder.is_wanted:
        return Status.CANCELLED, ""
    if stopping.is_set():
        return Status.FAILED, STOPPED
    return Status.FAILED, recorder.failure_reason or describe_exit(process.returncode)


@contextmanager
def _process_of(run: Run, recorder: Recorder) -> Iterator[subprocess.Popen[bytes]]:
    """Start the run in a process group of its own. On leaving, the group is gone and its events have been read."""
    inputs = dict(
        (f"{TRIAL_INPUT}{source.pk}", source.folder / RECORDING_FILE)
        if source.is_trial
        else (source.kind, source.folder)
        for source in run.inputs.all()
    )
    order = Order(kind=run.kind, task=run.task_values, config=run.config, inputs=inputs, folder=run.folder)
    # `object.meshes` must name an uploaded set. It stays a bare name, so nothing that the run stores holds a path.
    working_folder = set_folder(meshes).parent if (meshes := meshes_of(run.task_values)) else run.folder
    read_fd, write_fd = os.pipe()
    with os.fdopen(read_fd, "rb") as events:
        with os.fdopen(write_fd, "wb"), run.log_path.open("ab") as log:
            process = subprocess.Popen(
                [*COMMAND, str(write_fd)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[write_fd],
                cwd=working_folder,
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
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_S)


def describe_exit(code: int) -> str:
    if code == -signal.SIGKILL:
        return "Its process was killed. The system does that when memory runs out."
    if code < 0:
        return f"Its process died of signal {-code} ({signal.strsignal(-code)})."
    return f"Its process exited with code {code}."
