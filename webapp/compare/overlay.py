"""One curve of several runs or groups, ready to draw."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from ninja import Field, Schema
from pydantic import BaseModel

from pivotcore.specs.statistics import curve_band
from webapp.compare.comparison import Group
from webapp.runs.curves import Floats, gapped, outline, read_points_by_run, within
from webapp.runs.search import Key

WIDEST_WINDOW_SHARE = 0.25


class CurveQuery(Schema):
    key: Key
    x: Literal["steps", "seconds"] = "steps"
    smoothing: float = Field(0, ge=0, le=1, description="A centred moving average; 1 spans a quarter of the curve")
    start: float | None = None
    end: float | None = None
    most_points: int = Field(1000, ge=10, le=10_000, description="Of each line; thinning keeps extremes and gaps")


class Line(BaseModel):
    name: str
    colour: int
    runs: int  # how many have this curve
    x: list[float]
    y: list[float | None]  # of a group, the mean
    low: list[float | None] | None = None  # of a group, its lowest and highest run
    high: list[float | None] | None = None


def lines(groups: Sequence[Group], query: CurveQuery) -> list[Line]:
    drawn = []
    for group in groups:
        stored = read_points_by_run([run.pk for run in group.runs], query.key).values()
        curves = [curve for points in stored if len((curve := _curve(points, query))[0])]
        if curves:
            x, y, *band = _thinned(*curves[0], query.most_points) if len(curves) == 1 else _band(curves, query)
            low, high = map(gapped, band) if band else (None, None)
            drawn.append(
                Line(
                    name=group.name,
                    colour=group.colour,
                    runs=len(curves),
                    x=x.tolist(),
                    y=gapped(y),
                    low=low,
                    high=high,
                )
            )
    return drawn


def smoothed(values: Floats, smoothing: float) -> Floats:
    """Gaps stay gaps, and do not spread to their neighbours."""
    reach = round(smoothing * WIDEST_WINDOW_SHARE * len(values) / 2)
    if reach == 0:
        return values
    finite = np.isfinite(values)
    padding = (reach + 1, reach)
    sums, counts = (np.pad(part, padding).cumsum() for part in (np.where(finite, values, 0), finite))
    width = 2 * reach + 1
    return np.where(finite, (sums[width:] - sums[:-width]) / np.maximum(counts[width:] - counts[:-width], 1), np.nan)


def _curve(points: Floats, query: CurveQuery) -> tuple[Floats, Floats]:
    x, y = points[:, 0 if query.x == "steps" else 1], smoothed(points[:, 2], query.smoothing)
    if query.start is None and query.end is None:
        return x, y
    shown = within(x, -np.inf if query.start is None else query.start, np.inf if query.end is None else query.end)
    return x[shown], y[shown]


def _thinned(x: Floats, y: Floats, most: int) -> tuple[Floats, ...]:
    kept = outline(np.ascontiguousarray(y), most)
    return x[kept], y[kept]


def _band(curves: Sequence[tuple[Floats, Floats]], query: CurveQuery) -> tuple[Floats, ...]:
    """Mean, lowest and highest, wherever any run has an extreme."""
    grid = np.unique(np.concatenate([_thinned(x, y, query.most_points)[0] for x, y in curves]))
    mean, low, high = curve_band(curves, grid)
    kept = np.union1d(outline(low, query.most_points // 2), outline(high, query.most_points // 2))
    return grid[kept], mean[kept], low[kept], high[kept]
