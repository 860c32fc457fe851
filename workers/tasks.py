"""The Celery worker: `celery --app workers.tasks worker --queues training`, and one for each other queue."""

import logging
import os
import socket
import threading
import warnings
from contextlib import suppress
from typing import Any

import django
from celery.signals import worker_ready, worker_shutting_down
from django.db import DatabaseError, connection

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
django.setup()
# Celery warns root about pickled messages, and this worker accepts only JSON.
warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")

# These import models, so Django must be set up first.
from webapp.catalog import checks  # noqa: E402
from webapp.celery import OPEN_CELL_TASK, SHORT_QUEUE, TRAINING_QUEUE, app, task_name  # noqa: E402
from webapp.console import sessions  # noqa: E402
from webapp.runs import fleet, lifecycle, storage  # noqa: E402
from workers.cell_host import host  # noqa: E402
from workers.checker import Checker  # noqa: E402
from workers.cores import cores_per_run, reserved_cores  # noqa: E402
from workers.scanner import Scanner  # noqa: E402
from workers.supervisor import supervise  # noqa: E402

NAME = f"{socket.gethostname()}:{os.getpid()}"

logger = logging.getLogger(__name__)

_stopping = threading.Event()
_checker = Checker()
_scanner = Scanner(_stopping)


def do_runs() -> None:
    """Do the runs that are ready. The message names none: the database decides, so nothing can run twice."""
    while not _stopping.is_set() and not storage.is_full():
        with reserved_cores() as has_cores:
            if not has_cores or not (run := lifecycle.claim_next(NAME)):
                return
            with suppress(DatabaseError):  # the run is ours now, whatever else fails
                lifecycle.release_dependents()  # another worker may take the next
            supervise(run, _stopping)


def do_checks() -> None:
    _scanner.wake()
    while not _stopping.is_set() and (check := checks.most_wanted()):
        _checker.answer(check)


def open_cell(session_id: int) -> None:
    """The claim fails for a request that has expired or was delivered twice."""
    if session := sessions.claim(session_id, NAME):
        host(session, _stopping)


def start_working(**details: Any) -> None:
    queues = list(app.amqp.queues.consume_from)
    if SHORT_QUEUE in queues:
        _checker.warm_up()
        _scanner.start()
    threading.Thread(target=_keep_reporting, args=[queues], daemon=True).start()


def stop_working(**details: Any) -> None:
    _stopping.set()
    _checker.stop()
    _scanner.stop()
    with suppress(DatabaseError):
        fleet.leave(NAME)


def _keep_reporting(queues: list[str]) -> None:
    while not _stopping.is_set():
        try:
            for queue in queues:
                fleet.report(NAME, queue, cores_per_run() if queue == TRAINING_QUEUE else 1, os.getloadavg()[0])
        except DatabaseError as error:
            logger.warning("The database failed, and will be tried again: %s", error)
            connection.close()
        _stopping.wait(fleet.REPORT_PERIOD_S)


app.task(do_runs, name=task_name(TRAINING_QUEUE))
app.task(do_checks, name=task_name(SHORT_QUEUE))
app.task(open_cell, name=OPEN_CELL_TASK)
worker_ready.connect(start_working)
worker_shutting_down.connect(stop_working)
