"""Repairs what a lost message or a dead worker leaves behind. It runs in the web process, outside any worker."""

import asyncio
import logging
from collections.abc import Callable

from channels.db import database_sync_to_async

from webapp.runs import lifecycle

PERIOD_S = 15

logger = logging.getLogger(__name__)


async def keep_house(first: Callable[[], None]) -> None:
    heartbeats: dict[int, int] = {}
    while True:
        try:
            await database_sync_to_async(first)()
            heartbeats = await database_sync_to_async(lifecycle.fail_silent_runs)(heartbeats)
            await database_sync_to_async(lifecycle.release_dependents)()
        except Exception:
            logger.exception("Housekeeping failed, and will try again")
            heartbeats = {}  # workers could not write either, so their silence proves nothing
        await asyncio.sleep(PERIOD_S)
