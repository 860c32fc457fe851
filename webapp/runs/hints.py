"""Messages through Redis. They only say "look at the database", so losing or repeating one does no harm."""

import logging
from collections.abc import Collection
from functools import partial

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from django.db import transaction
from redis import RedisError

from webapp.runs.models import Run

PAGES_GROUP = "runs"
MOST_NAMED = 8  # of runs that change together

logger = logging.getLogger(__name__)


def tell_pages_on_commit(run_ids: Collection[int]) -> None:
    """For many runs, one message names none, which means that anything may have changed."""
    for run_id in sorted(run_ids) if len(run_ids) <= MOST_NAMED else [0]:
        transaction.on_commit(partial(tell_pages, run_id))


def tell_pages(run_id: int, has_points: bool = False) -> None:
    run = Run.objects.values("id", "kind", "status", "done", "total").filter(pk=run_id).first()
    message = {"type": "run.changed", "run": run and {**run, "has_points": has_points}}
    try:
        async_to_sync(get_channel_layer().group_send)(PAGES_GROUP, message)
    except (RedisError, OSError) as error:
        logger.debug("Pages will catch up by themselves: %s", error)
