"""The two Redis channels of a cell. Nothing waits in them: a message that nobody hears now is never heard."""

import logging
from typing import Any

import redis
from django.conf import settings
from pydantic import BaseModel

from pivotcore.specs.console import Order

TIMEOUTS: dict[str, Any] = {"socket_timeout": 2, "socket_connect_timeout": 1}

logger = logging.getLogger(__name__)


class Envelope(BaseModel):
    user_id: int
    page: str = ""  # the socket that it came through
    order: Order


def orders_channel(cell_id: int) -> str:
    return f"pivotlab.cell.{cell_id}.orders"


def live_channel(cell_id: int) -> str:
    return f"pivotlab.cell.{cell_id}.live"


def connect() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, **TIMEOUTS)


def send(cell_id: int, envelope: Envelope) -> bool:
    """Whether a worker heard it."""
    try:
        with connect() as connection:
            return bool(connection.publish(orders_channel(cell_id), envelope.model_dump_json()))
    except (redis.RedisError, ValueError) as error:
        logger.warning("Redis is unreachable, which stops every robot by itself: %s", error)
        return False
