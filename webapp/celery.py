"""The Celery app. The web process only sends to it; `workers.tasks` holds the tasks."""

import logging

from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

TRAINING_QUEUE = "training"
SHORT_QUEUE = "short"  # what a page waits for
QUEUES = (TRAINING_QUEUE, SHORT_QUEUE)
SIMULATED_CELLS_QUEUE = "simulated-cells"
OPEN_CELL_TASK = "pivotlab.open-cell"
WAKE_UP_LIFETIME_S = 60

logger = logging.getLogger(__name__)

app = Celery("pivotlab")
app.config_from_object("django.conf:settings", namespace="CELERY")


def task_name(queue: str) -> str:
    return f"pivotlab.{queue}"


def wake(queue: str) -> None:
    """Have a worker of the queue look at the database. Losing or repeating this does no harm."""
    try:
        app.send_task(task_name(queue), queue=queue, expires=WAKE_UP_LIFETIME_S, ignore_result=True)
    except (OperationalError, RedisError) as error:
        logger.warning("Redis is unreachable, so work waits in the database: %s", error)


def cell_queue(name: str) -> str:
    """That of a real cell, served on the machine beside its robot."""
    return f"cell-{name}"


def open_cell(queue: str, session_id: int, expires_s: float) -> None:
    """Sent once. If it is lost, the session expires."""
    try:
        app.send_task(OPEN_CELL_TASK, [session_id], queue=queue, expires=expires_s, ignore_result=True)
    except (OperationalError, RedisError) as error:
        logger.warning("Redis is unreachable, so the cell cannot be opened: %s", error)
