"""The process of an open cell: `python -m workers.cell_process REPORTS_FD`.

Standard input has a Setup and then Orders, one to a line. Like a run's process, it knows nothing of Django or Redis.
"""

import json
import logging
import os
import queue
import signal
import sys
import threading
from contextlib import closing, suppress
from typing import TYPE_CHECKING, TextIO

from pivotcore.specs.console import Live, Note, Order, Report, parse_setup
from pivotcore.specs.errors import InputError
from pivotcore.specs.stops import Cause

if TYPE_CHECKING:
    from pivotcore.trials.session import Session


class Reports:
    """A thread writes them, so that the robot never waits for the worker. Live states are dropped if it lags."""

    def __init__(self, pipe: TextIO) -> None:
        self._waiting: queue.SimpleQueue[Report | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._write, args=[pipe], daemon=True)
        self._thread.start()

    def send(self, report: Report) -> None:
        if not isinstance(report, Live) or self._waiting.empty():
            self._waiting.put(report)

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join(3)

    def _write(self, pipe: TextIO) -> None:
        with suppress(BrokenPipeError), pipe:
            for report in iter(self._waiting.get, None):
                pipe.write(report.model_dump_json() + "\n")


def listen(session: "Session", orders: TextIO) -> None:
    """Its input ends when the worker dies, however it dies."""
    try:
        for line in orders:
            session.receive(Order.model_validate_json(line))
    finally:
        session.receive(Order(action="close", cause=Cause.WORKER_GONE))


def main() -> int:
    # Here, since the robot's and the simulation's processes import this module again.
    from pivotcore.trials.opening import open_cell
    from pivotcore.trials.session import Session

    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    orders = os.fdopen(os.dup(sys.stdin.fileno()), encoding="utf-8")  # a thread must not hold sys.stdin at exit
    setup = parse_setup(json.loads(orders.readline()))
    with closing(Reports(os.fdopen(int(sys.argv[1]), "w", buffering=1, encoding="utf-8"))) as reports:
        try:
            with closing(open_cell(setup)) as operating:
                session = Session(operating, reports.send)
                threading.Thread(target=listen, args=[session, orders], daemon=True).start()
                session.serve()
        except InputError as error:
            reports.send(Note(action="failed", words=str(error)))
            return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
