"""The Celery worker: `celery --app workers.tasks worker`."""

import os
import socket
import threading
import warnings
from typing import Any

import django
from celery.signals import worker_shutting_down

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
django.setup()
# Celery warns root about pickled messages, and this worker accepts only JSON.
warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")

# These import models, so Django must be set up first.
from webapp.celery import app  # noqa: E402
from webapp.runs import hints, lifecycle  # noqa: E402
from workers.supervisor import supervise  # noqa: E402

_stopping = threading.Event()


def work() -> None:
    """Do the runs that are ready. The message names none: the database decides, so nothing can run twice."""
    while not _stopping.is_set() and (run := lifecycle.claim_next(f"{socket.gethostname()}:{os.getpid()}")):
        supervise(run, _stopping)


def stop_working(**details: Any) -> None:
    _stopping.set()


app.task(work, name=hints.WORK_TASK)
worker_shutting_down.connect(stop_working)
