"""Collects a run's events and writes them to the database in batches."""

import threading
from collections import defaultdict
from collections.abc import Iterable

from webapp.runs import hints, lifecycle
from webapp.runs.curves import Point, append_points
from workers.messages import EVENT, Failure, Metrics, Progress


class Recorder:
    """`read` runs in a thread of its own, so that a slow database never holds up the run."""

    def __init__(self, run_id: int) -> None:
        self.failure_reason = ""
        self._run_id = run_id
        self._progress = Progress(done=0, total=0)
        self._points: dict[str, list[Point]] = defaultdict(list)
        self._lock = threading.Lock()

    def read(self, lines: Iterable[bytes]) -> None:
        for line in lines:
            if not line.endswith(b"\n"):
                return  # the process was killed in the middle of it
            match EVENT.validate_json(line):
                case Progress() as progress:
                    self._progress = progress
                case Metrics(step=step, seconds=seconds, values=values):
                    with self._lock:
                        for key, value in values.items():
                            self._points[key].append((step, seconds, value))
                case Failure(reason=reason):
                    self.failure_reason = reason

    def flush(self) -> bool:
        """Write what has arrived. False means that the run must stop."""
        with self._lock:
            points, self._points = self._points, defaultdict(list)
        append_points(self._run_id, points)
        progress = self._progress
        wanted = lifecycle.beat(self._run_id, progress.done, progress.total)
        hints.tell_pages(self._run_id)
        return wanted
