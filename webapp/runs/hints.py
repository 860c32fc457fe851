"""Messages through Redis. They only say "look at the database", so losing or repeating one does no harm."""

import logging

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from redis import RedisError

from webapp.runs.models import Run

PAGES_GROUP = "runs"

logger = logging.getLogger(__name__)


def tell_pages(run_id: int, has_points: bool = False) -> None:
    run = Run.objects.values("id", "kind", "status", "done", "total").filter(pk=run_id).first()
    message = {"type": "run.changed", "run": run and {**run, "has_points": has_points}}
    try:
        async_to_sync(get_channel_layer().group_send)(PAGES_GROUP, message)
    except (RedisError, OSError) as error:
        logger.debug("Pages will catch up by themselves: %s", error)
