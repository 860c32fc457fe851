"""Storing and reading the metrics that runs report."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np
from django.db import transaction
from django.db.models import Count, QuerySet
from numpy.typing import NDArray
from pydantic import BaseModel

from webapp.runs.models import MetricChunk, Run
from webapp.spec_form import titled

Point = tuple[float, float, float]  # step, seconds, value
Floats = NDArray[np.float64]
Name = TypeVar("Name")


class CurveOut(BaseModel):
    key: str
    label: str
    steps: list[float]
    seconds: list[float]
    values: list[float | None]  # null where the run reported NaN or infinity, which JSON cannot hold


def append_points(run_id: int, points: Mapping[str, Sequence[Point] | Floats]) -> None:
    MetricChunk.objects.bulk_create(
        MetricChunk(run_id=run_id, key=key, points=np.array(rows, "<f8").tobytes()) for key, rows in points.items()
    )


@transaction.atomic
def rewind(run_id: int, key: str, step: float) -> float:
    """Drop a curve's points from `step` on, as a resumed run reports them again. Returns the seconds that remain."""
    points = read_points(run_id, [key])[key]
    kept = points[points[:, 0] < step]
    MetricChunk.objects.filter(run_id=run_id, key=key).delete()
    append_points(run_id, {key: kept})
    return float(kept[-1, 1]) if len(kept) else 0.0


def compact(run_id: int) -> None:
    """Join each curve's chunks, so that an ended run reads back in one piece."""
    chunks = MetricChunk.objects.filter(run_id=run_id).values("key").annotate(count=Count("pk"))
    for key in list(chunks.filter(count__gt=1).values_list("key", flat=True)):
        rewind(run_id, key, math.inf)


def read_points(run_id: int, keys: Iterable[str] | None = None) -> dict[str, Floats]:
    """Rows of step, seconds and value, by key. A key that was never reported has no rows."""
    stored, wanted = MetricChunk.objects.filter(run_id=run_id), list(keys or ())
    return _joined(stored if keys is None else stored.filter(key__in=wanted), "key", wanted)


def read_points_by_run(run_ids: Sequence[int], key: str) -> dict[int, Floats]:
    """One curve of each run, in their order."""
    return _joined(MetricChunk.objects.filter(run_id__in=run_ids, key=key), "run_id", run_ids)


def _joined(stored: QuerySet[MetricChunk], column: str, names: Iterable[Name]) -> dict[Name, Floats]:
    chunks = defaultdict[Name, list[bytes | memoryview]](list, {name: [] for name in names})
    # Sorted here, as the database would copy every chunk to sort them.
    for _, name, chunk in sorted(stored.values_list("pk", column, "points")):
        chunks[name].append(chunk)
    return {name: np.frombuffer(b"".join(parts), "<f8").reshape(-1, 3) for name, parts in chunks.items()}


def curve_labels(runs: Sequence[Run]) -> dict[str, str]:
    """The curves that the runs' kinds declare, in that order, then any others that they reported."""
    declared: dict[str, str] = {}
    for curve in (curve for run in runs for curve in run.kind_spec.curves):
        if declared.setdefault(curve.key, curve.label) != curve.label:  # one kind's label would mislead about another
            declared[curve.key] = titled(curve.key) + " (share)" * curve.label.endswith("(share)")
    reported = MetricChunk.objects.filter(run__in=runs).order_by("key").values_list("key", flat=True).distinct()
    return declared | {key: titled(key) for key in reported if key not in declared}


def read_curves(
    run: Run, most_points: int | None = None, start: float = -math.inf, end: float = math.inf
) -> list[CurveOut]:
    labels, curves = curve_labels([run]), []
    for key, points in read_points(run.pk, labels).items():
        shown = points[within(points[:, 0], start, end)]
        steps, seconds, values = shown[outline(shown[:, 2], most_points or len(shown))].T
        curves.append(
            CurveOut(key=key, label=labels[key], steps=steps.tolist(), seconds=seconds.tolist(), values=gapped(values))
        )
    return curves


def within(positions: Floats, start: float, end: float) -> slice:
    """With one more point on each side, so that the line reaches the edges of a zoomed chart."""
    return slice(max(0, int(positions.searchsorted(start)) - 1), int(positions.searchsorted(end, "right")) + 1)


def outline(values: Floats, most: int) -> NDArray[np.intp]:
    """Indices of both ends, and of each bucket's extremes and first gap, so that no spike or gap is hidden."""
    count = len(values)
    if count <= most:
        return np.arange(count)
    gaps = ~np.isfinite(values)
    has_gaps = bool(gaps.any())
    size = math.ceil(count / max(1, (most - 2) // (2 + has_gaps)))

    def highest_of_each(scores: NDArray[np.generic]) -> NDArray[np.intp]:
        buckets = np.pad(scores, (0, -count % size), "edge").reshape(-1, size)
        return np.asarray(buckets.argmax(axis=1) + np.arange(0, count, size))

    scores = (
        [np.where(gaps, -np.inf, values), np.where(gaps, -np.inf, -values), gaps] if has_gaps else [values, -values]
    )
    return np.asarray(np.unique(np.concatenate([[0, count - 1], *map(highest_of_each, scores)])))


def gapped(values: Floats) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]
