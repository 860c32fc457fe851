"""An object in a process of its own, which keeps real time however busy or stuck its caller's interpreter is."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Protocol

from pivotcore.specs.errors import InputError

START_S = 120.0
ANSWER_S = 5.0
END_S = 5.0


class Ticking(Protocol):
    def tick(self) -> None:
        """Do one period's work, and take about that long."""

    def close(self) -> None: ...


class RemoteGoneError(RuntimeError):
    pass


class Remote:
    """Calls are served between ticks. The object is closed when its caller closes this, or dies."""

    def __init__(self, name: str, make: Callable[[], Ticking]) -> None:
        context = multiprocessing.get_context("spawn")
        self._name, self._has_started, self._is_gone = name, False, False
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(make, theirs), name=name)
        self._process.start()
        theirs.close()
        self._sending, self._calling = threading.Lock(), threading.Lock()

    @property
    def pid(self) -> int | None:
        return self._process.pid

    def wait_until_started(self) -> None:
        with self._calling:
            if not self._has_started:
                self._answer(START_S)
                self._has_started = True

    def tell(self, method: str, *arguments: Any) -> None:
        """Never waits for an answer, nor for another thread's."""
        self._send((method, arguments, False))

    def call(self, method: str, *arguments: Any) -> Any:
        self.wait_until_started()
        with self._calling:
            self._send((method, arguments, True))
            return self._answer(ANSWER_S)

    def close(self) -> None:
        with self._sending:
            self._pipe.close()
        self._process.join(END_S)
        self._process.kill()
        self._process.join()

    def _send(self, request: tuple[str, tuple[Any, ...], bool]) -> None:
        with self._sending, suppress(OSError):
            if not self._is_gone:  # the pipe of a stuck process would fill up
                self._pipe.send(request)

    def _answer(self, within_s: float) -> Any:
        with suppress(EOFError, OSError):
            if not self._is_gone and self._pipe.poll(within_s):
                if isinstance(answer := self._pipe.recv(), InputError):
                    raise answer
                return answer
        self._is_gone = True  # a late answer would be taken for that of the next call
        raise RemoteGoneError(f"The process of the {self._name} has ended or hangs")


def _serve(make: Callable[[], Ticking], pipe: Connection) -> None:
    os.setsid()  # Ctrl-C, Ctrl-Z and a kill of the caller's group must leave it time to brake
    ending: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, frame: ending.append(number))
    try:
        served = make()
    except InputError as error:
        pipe.send(error)
        return
    gc.freeze()  # a full collection would take many periods
    try:
        with suppress(EOFError, ConnectionError):
            pipe.send(None)
            while not ending:
                served.tick()
                while pipe.poll():
                    _answer_one(served, pipe)
    finally:
        served.close()


def _answer_one(served: Ticking, pipe: Connection) -> None:
    method, arguments, is_awaited = pipe.recv()
    try:
        answer = getattr(served, method)(*arguments)
    except InputError as error:
        answer = error
    if is_awaited:
        pipe.send(answer)
