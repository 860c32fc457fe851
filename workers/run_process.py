"""The process of one run: `python -m workers.run_process EVENTS_FD`, with an Order on standard input.

It is a fresh interpreter, so it may load torch and MuJoCo and start processes of its own, and it knows nothing of
Django. Whatever it prints is the run's log.
"""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from pivotcore.specs.errors import InputError
from pivotcore.specs.job import Job
from pivotcore.specs.kinds import kind_named
from pivotcore.specs.skills import parse_task
from pivotcore.stages.execute import execute
from workers.messages import Event, Failure, Metrics, Order, Progress

NICENESS = 15

logger = logging.getLogger("pivotcore")


class PipeReporter:
    def __init__(self, pipe: TextIO) -> None:
        self._pipe = pipe
        self._started_s = time.perf_counter()

    def progress(self, done: int, total: int) -> None:
        self.send(Progress(done=done, total=total))

    def metrics(self, step: int, values: Mapping[str, float]) -> None:
        self.send(Metrics(step=step, seconds=time.perf_counter() - self._started_s, values=dict(values)))

    def send(self, event: Event) -> None:
        self._pipe.write(event.model_dump_json() + "\n")


def die_with_supervisor() -> None:
    """Standard input ends when the supervisor dies, however it dies. Take the stage's own processes along."""
    os.read(sys.stdin.fileno(), 1)
    os.killpg(os.getpid(), signal.SIGKILL)


def yield_to_trials() -> None:
    """A robot's loop on this machine must get a core the moment that it wakes."""
    os.nice(NICENESS)
    with suppress(OSError):  # where Linux shares time between sessions first, it is theirs that counts
        Path("/proc/self/autogroup").write_text(str(NICENESS))


def main() -> int:
    yield_to_trials()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%H:%M:%S")
    logging.captureWarnings(True)
    logger.setLevel(logging.INFO)
    order = Order.model_validate_json(sys.stdin.readline())
    threading.Thread(target=die_with_supervisor, daemon=True).start()
    reporter = PipeReporter(os.fdopen(int(sys.argv[1]), "w", buffering=1, encoding="utf-8"))
    logger.info("Starting %s as process %d", order.kind, os.getpid())
    try:
        task = parse_task(order.task)
        config = kind_named(order.kind, task.skill).config.parse(order.config)
        summary = execute(order.kind, Job(task, config, order.inputs, order.folder, reporter))
    except InputError as error:
        logger.error("%s", error)
        reporter.send(Failure(reason=str(error)))
        return 2
    except Exception as error:
        logger.exception("The run crashed")
        reporter.send(Failure(reason=f"{type(error).__name__}: {error}"))
        return 1
    logger.info("Finished in %.1f s", summary["seconds"])
    return 0


if __name__ == "__main__":
    sys.exit(main())
