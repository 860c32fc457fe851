"""Storing and reading the metrics that runs report."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from ninja import Schema
from numpy.typing import NDArray

from webapp.runs.models import MetricChunk, Run
from webapp.spec_form import label_and_unit

Point = tuple[float, float, float]  # step, seconds, value


class CurveOut(Schema):
    key: str
    label: str
    steps: list[float]
    seconds: list[float]
    values: list[float | None]  # null where the run reported NaN or infinity, which JSON cannot hold


def append_points(run_id: int, points: Mapping[str, Sequence[Point]]) -> None:
    MetricChunk.objects.bulk_create(
        MetricChunk(run_id=run_id, key=key, points=np.array(rows, "<f8").tobytes()) for key, rows in points.items()
    )


def read_curves(run: Run, most_points: int | None = None) -> list[CurveOut]:
    """The curves that the run's kind declares, in that order, then any others that it reported."""
    chunks = defaultdict(list)
    for key, chunk in run.metric_chunks.order_by("pk").values_list("key", "points"):
        chunks[key].append(chunk)
    labels = {curve.key: curve.label for curve in run.kind_spec.curves}
    curves = []
    for key in labels | chunks:
        points = np.frombuffer(b"".join(chunks[key]), "<f8").reshape(-1, 3)
        steps, seconds, values = (thinned(points, most_points) if most_points else points).T.tolist()
        finite = [value if math.isfinite(value) else None for value in values]
        label = labels.get(key) or "{} ({})".format(*label_and_unit(key)).removesuffix(" ()")
        curves.append(CurveOut(key=key, label=label, steps=steps, seconds=seconds, values=finite))
    return curves


def thinned(points: NDArray[np.float64], most: int) -> NDArray[np.float64]:
    """Keep both ends and the extremes of each bucket, so that no spike or gap is hidden."""
    if len(points) <= most:
        return points
    kept = {0, len(points) - 1}
    for bucket in np.array_split(np.arange(len(points)), most // 2 - 1):
        kept |= {bucket[points[bucket, 2].argmin()], bucket[points[bucket, 2].argmax()]}
    return points[sorted(kept)]
