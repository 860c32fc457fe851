"""Carries orders from Redis to a cell's process, and its live state back. It never waits for the database."""

import queue
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import IO, Any

from pydantic import ValidationError
from pydantic_core import to_json
from redis import RedisError

from pivotcore.specs.console import REPORT, Live, Order, Report
from pivotcore.specs.stops import Cause
from webapp.console import wires
from webapp.console.models import Session
from webapp.console.wires import Envelope

RETRY_S = 0.5
UNHEARD_STATES = 2  # after one, the page's own farewell may still be on its way


class Relay:
    """One page of the operator holds the lease. Anyone may stop; every other order must come from that page."""

    def __init__(self, session: Session, orders: IO[bytes]) -> None:
        self.for_database: queue.SimpleQueue[Report | Order] = queue.SimpleQueue()  # a start needs its run first
        self.state: dict[str, Any] = {}
        self.held_s = time.monotonic()  # when the operator was last there
        self.is_closing = False
        self._session, self._orders = session, orders
        self._holder = ""
        self._unheard = 0
        self._redis = wires.connect()
        self._writing, self.has_ended = threading.Lock(), threading.Event()

    def order(self, order: Order) -> None:
        self.is_closing |= order.action == "close"
        with self._writing, suppress(OSError, ValueError):  # the process has ended
            self._orders.write(order.model_dump_json().encode() + b"\n")

    def listen(self) -> None:
        while not self.has_ended.is_set():
            try:
                with self._redis.pubsub(ignore_subscribe_messages=True) as subscription:
                    subscription.subscribe(wires.orders_channel(self._session.cell_id))
                    while not self.has_ended.is_set():
                        if message := subscription.get_message(timeout=RETRY_S):
                            with suppress(ValidationError):
                                self._take(Envelope.model_validate_json(message["data"]))
            except RedisError:
                self._lose_holder(Cause.REDIS_GONE)
                self.has_ended.wait(RETRY_S)
        self._redis.close()

    def read(self, lines: Iterable[bytes]) -> None:
        """Until the process ends."""
        try:
            for line in lines:
                if line.endswith(b"\n"):  # else it was killed in the middle of it
                    report = REPORT.validate_json(line)
                    self._publish(report) if isinstance(report, Live) else self.for_database.put(report)
        finally:
            self.has_ended.set()

    def _take(self, envelope: Envelope) -> None:
        order, is_holder = envelope.order, bool(self._holder) and envelope.page == self._holder
        if order.action in ("stop", "close"):
            self.order(order)
        elif order.action == "hold":
            if envelope.user_id == self._session.operator_id and not is_holder:
                self._lose_holder(Cause.LEASE_LOST)
                self._holder = envelope.page
        elif is_holder:
            self.held_s = time.monotonic()
            if order.action == "release":
                self._lose_holder(order.cause)
            elif order.action == "start":
                self.for_database.put(order)
            else:
                self.order(order)

    def _publish(self, live: Live) -> None:
        self.state = live.state
        state = live.state | {"session": self._session.pk, "holder": self._holder}
        try:
            listeners = self._redis.publish(
                wires.live_channel(self._session.cell_id), to_json(state, inf_nan_mode="null")
            )
        except RedisError:
            self._lose_holder(Cause.REDIS_GONE)
            return
        self._unheard = 0 if listeners else self._unheard + 1
        if self._unheard >= UNHEARD_STATES:
            self._lose_holder(Cause.WEB_GONE)

    def _lose_holder(self, cause: Cause) -> None:
        if self._holder:
            self._holder = ""
            self.order(Order(action="stop", cause=cause))
