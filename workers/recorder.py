"""Collects a run's events and writes them to the database in batches."""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Iterable

from django.db import transaction

from webapp.runs import curves, hints, lifecycle
from webapp.runs.curves import Point
from webapp.runs.models import Run
from workers.messages import EVENT, Failure, Metrics, Progress

HEARTBEAT_PERIOD_S = 2
PROGRESS_HINT_PERIOD_S = 4  # each hint has open pages read again, on cores that the run could use


class Recorder:
    """`read` runs in a thread of its own, so that a slow database never holds up the run."""

    def __init__(self, run: Run) -> None:
        self.failure_reason = ""
        self.is_wanted = True  # until the run is cancelled, or given up as lost
        self._run = run
        self._progress = Progress(done=0, total=0)
        self._first_progress: tuple[float, int] | None = None  # when, and how much was done
        self._remaining_s: float | None = None
        self._points: dict[str, list[Point]] = defaultdict(list)
        self._earlier_s: dict[str, float] = {}  # of each curve, from earlier attempts
        self._flushed_s = self._hinted_s = -math.inf
        self._lock = threading.Lock()

    def read(self, lines: Iterable[bytes]) -> None:
        for line in lines:
            if not line.endswith(b"\n"):
                return  # the process was killed in the middle of it
            match EVENT.validate_json(line):
                case Progress() as progress:
                    self._note(progress)
                case Metrics(step=step, seconds=seconds, values=values):
                    with self._lock:
                        for key, value in values.items():
                            self._points[key].append((step, seconds, value))
                case Failure(reason=reason):
                    self.failure_reason = reason

    def flush_if_due(self) -> None:
        """New points go at once, and progress with a heartbeat."""
        with self._lock:
            has_points = any(self._points.values())
        if has_points or time.monotonic() - self._flushed_s >= HEARTBEAT_PERIOD_S:
            self.flush()

    def flush(self) -> None:
        """Write what has arrived. If the database fails, the points wait for the next call."""
        with self._lock:
            points = {key: list(rows) for key, rows in self._points.items() if rows}
        run, progress = self._run, self._progress
        with transaction.atomic():
            self.is_wanted = lifecycle.beat(run, progress.done, progress.total, self._remaining_s)
            earlier_s = self._store(points) if Run.objects.filter(pk=run.pk, attempt=run.attempt).exists() else {}
        self._earlier_s |= earlier_s
        self._flushed_s = time.monotonic()
        with self._lock:
            for key, rows in points.items():
                del self._points[key][: len(rows)]
        if points or self._flushed_s - self._hinted_s >= PROGRESS_HINT_PERIOD_S:
            self._hinted_s = self._flushed_s
            hints.tell_pages(run.pk, has_points=bool(points))

    def _store(self, points: dict[str, list[Point]]) -> dict[str, float]:
        earlier_s = dict(self._earlier_s)
        for key, rows in points.items():
            if key not in earlier_s:
                earlier_s[key] = curves.rewind(self._run.pk, key, step=rows[0][0])
            shifted = [(step, seconds + earlier_s[key], value) for step, seconds, value in rows]
            curves.append_points(self._run.pk, {key: shifted})
        return earlier_s

    def _note(self, progress: Progress) -> None:
        """The pace is taken from the first report on, which leaves out starting up and what a checkpoint held."""
        first_s, first_done = self._first_progress = self._first_progress or (time.monotonic(), progress.done)
        if progress.done > first_done:
            self._remaining_s = (
                (time.monotonic() - first_s) * (progress.total - progress.done) / (progress.done - first_done)
            )
        self._progress = progress
