"""The console's WebSocket: live states down, the newest only and one at a time, and orders up."""

import asyncio
import json
import secrets
from contextlib import suppress
from typing import Any

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.db import DatabaseError
from pydantic import ValidationError
from redis import RedisError
from redis.asyncio import Redis

from pivotcore.specs.base import explain
from pivotcore.specs.console import Order
from pivotcore.specs.stops import Cause
from webapp.accounts.models import User
from webapp.console import wires
from webapp.runs.consumers import is_from_our_page

LONGEST_ORDER = 500
SERVER_RESTART = 1012  # the close code of a server that shuts down
SIGN_IN_CHECK_S = 5
NOT_FROM_PAGES = ("close",)  # which needs a role


class ConsoleConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]  # Channels has no types
    """A page acknowledges each state as `seen`. That releases the next one, and renews the lease if it holds that."""

    channel_layer_alias = "none"  # a stop must not depend on the lossy layer
    _tasks: tuple[asyncio.Task[None], ...] = ()

    async def connect(self) -> None:
        if not (is_from_our_page(self.scope) and self.scope["user"].is_authenticated and settings.REDIS_URL):
            await self.close()
            return
        self._cell_id, self._page = self.scope["url_route"]["kwargs"]["cell_id"], secrets.token_hex(8)
        self._redis = Redis.from_url(settings.REDIS_URL, **wires.TIMEOUTS)
        self._newest: str | None = None
        self._is_awaited = True
        await self.accept()
        await self.send(f'{{"page": "{self._page}"}}')
        self._tasks = asyncio.create_task(self._listen()), asyncio.create_task(self._check_sign_in())

    async def disconnect(self, code: int) -> None:
        if self._tasks:
            await self._forward(
                Order(action="release", cause=Cause.WEB_GONE if code == SERVER_RESTART else Cause.TAB_CLOSED)
            )
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)
            await self._redis.aclose()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            sent = Order.model_validate_json((text_data or "")[:LONGEST_ORDER])
        except ValidationError as error:
            await self._refuse(f"not an order of at most {LONGEST_ORDER} characters: {explain(error.errors()[0])}")
            return
        if sent.action in NOT_FROM_PAGES:
            await self._refuse(f"{sent.action} is not taken over this socket")
            return
        cause = Cause.TAB_CLOSED if sent.action == "release" else Cause.STOP
        name = self.scope["user"].username
        details = sent.model_dump(include={"action", "seen_s", "direction", "goal"})
        await self._forward(Order(**details, by=name, cause=cause))
        if sent.action == "seen":
            self._is_awaited = True
            await self._send_newest()

    async def _refuse(self, words: str) -> None:
        with suppress(OSError):  # `disconnect` follows
            await self.send(json.dumps({"refused": words}))

    async def _forward(self, order: Order) -> None:
        envelope = wires.Envelope(user_id=self.scope["user"].pk, page=self._page, order=order)
        with suppress(RedisError):  # the worker then stops the robot by itself
            await self._redis.publish(wires.orders_channel(self._cell_id), envelope.model_dump_json())

    async def _listen(self) -> None:
        with suppress(RedisError):
            async with self._redis.pubsub(ignore_subscribe_messages=True) as subscription:
                await subscription.subscribe(wires.live_channel(self._cell_id))
                while True:
                    message: Any = await subscription.get_message(timeout=1)
                    if message:
                        self._newest = message["data"].decode()
                        await self._send_newest()
        await self._hang_up()

    async def _send_newest(self) -> None:
        if self._is_awaited and self._newest:
            state, self._newest, self._is_awaited = self._newest, None, False
            with suppress(OSError):  # `disconnect` follows
                await self.send(state)

    async def _check_sign_in(self) -> None:
        session, users = self.scope["session"], User.objects.filter(pk=self.scope["user"].pk, is_active=True)
        with suppress(DatabaseError):
            while await database_sync_to_async(lambda: session.exists(session.session_key) and users.exists())():
                await asyncio.sleep(SIGN_IN_CHECK_S)
        await self._hang_up()

    async def _hang_up(self) -> None:
        """The page connects again by itself, if it still may."""
        with suppress(OSError):  # it has gone already
            await self.close()
