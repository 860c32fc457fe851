"""Messages through Redis. They only say "look at the database", so losing or repeating one does no harm."""

import logging

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from kombu.exceptions import OperationalError
from redis import RedisError

from webapp.celery import app
from webapp.runs.models import Run

PAGES_GROUP = "runs"
WORK_TASK = "pivotlab.work"
WAKE_UP_LIFETIME_S = 60

logger = logging.getLogger(__name__)


def tell_pages(run_id: int) -> None:
    run = Run.objects.values("id", "kind", "status", "done", "total").get(pk=run_id)
    try:
        async_to_sync(get_channel_layer().group_send)(PAGES_GROUP, {"type": "run.changed", "run": run})
    except (RedisError, OSError) as error:
        logger.debug("Pages will catch up by themselves: %s", error)


def wake_a_worker() -> None:
    try:
        app.send_task(WORK_TASK, expires=WAKE_UP_LIFETIME_S, ignore_result=True)
    except (OperationalError, RedisError) as error:
        logger.warning("Redis is unreachable, so runs wait in the database: %s", error)
