"""Keeps a run's curves and log in its folder, where no web app records them."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from pivotcore.specs.job import Reporter
from pivotcore.specs.stored import CHECKPOINT_FILE, LOG_FILE, METRICS_FILE, MetricRow, StoredMetrics


class _Journal:
    def __init__(self, path: Path, reporter: Reporter) -> None:
        self._path, self._reporter = path, reporter
        resuming = path.exists() and path.with_name(CHECKPOINT_FILE).exists()
        self._stored = StoredMetrics.read(path) if resuming else StoredMetrics()
        self._started_s = time.perf_counter()
        self._earlier_s: float | None = None

    def progress(self, done: int, total: int) -> None:
        self._reporter.progress(done, total)

    def metrics(self, step: int, values: Mapping[str, float]) -> None:
        rows = self._stored.rows
        if self._earlier_s is None:  # a resumed run reports again what followed its checkpoint
            rows[:] = [row for row in rows if row.step < step]
            self._earlier_s = rows[-1].seconds if rows else 0.0
        seconds = self._earlier_s + time.perf_counter() - self._started_s
        rows.append(MetricRow(step=step, seconds=seconds, values=dict(values)))
        self._stored.write(self._path)
        self._reporter.metrics(step, values)


@contextmanager
def journal(folder: Path, reporter: Reporter) -> Iterator[Reporter]:
    folder.mkdir(exist_ok=True)
    logger = logging.getLogger("pivotcore")
    with closing(logging.FileHandler(folder / LOG_FILE, encoding="utf-8")) as log:
        logger.addHandler(log)
        try:
            yield _Journal(folder / METRICS_FILE, reporter)
        finally:
            logger.removeHandler(log)
