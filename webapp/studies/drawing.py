"""A report's chart as the coordinates of an SVG, which needs no script and so works in an exported file."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pivotcore.studies.findings import Chart, Series

WIDTH, HEIGHT = 480, 250
LEFT, RIGHT, TOP, BOTTOM = 70, 464, 10, 208
MOST_TICKS = 6
MOST_MARKS = 25  # that tell their value, on a continuous line
DODGE = 7  # between the series of a discrete chart, so that equal results do not hide each other
DASHES = ("none", "7 3", "2 3", "8 3 2 3", "12 4")  # so that no line is told by its colour alone
COLOURS = (3, 2, 4, 1, 0)  # of the stylesheet, the most distinct first


class Axis:
    def __init__(self, values: Sequence[float], start: float, end: float, is_discrete: bool = False) -> None:
        low, high = min(values), max(values)
        if is_discrete or math.isclose(low, high):
            margin = 0.1 * (high - low if not math.isclose(low, high) else abs(high) or 1)
            low, high = low - margin, high + margin
        self._low, self._high, self._start, self._end = low, high, start, end
        self._marks = sorted(set(values)) if is_discrete else _round_numbers(low, high)

    def place(self, value: float) -> float:
        return self._start + (value - self._low) / (self._high - self._low) * (self._end - self._start)

    @property
    def ticks(self) -> list[tuple[str, str]]:
        return [(f"{self.place(mark):.1f}", f"{mark:z.6g}") for mark in self._marks]


def _round_numbers(low: float, high: float) -> list[float]:
    least = (high - low) / MOST_TICKS
    decade = 10 ** math.floor(math.log10(least))
    step = next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= least)
    return [count * step for count in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


@dataclass(frozen=True)
class Mark:
    x: str
    y: str
    span: tuple[str, ...]  # the ends of its interval, on a discrete chart
    title: str


@dataclass(frozen=True)
class Line:
    name: str
    colour: int
    dashes: str
    points: str
    band: str
    marks: list[Mark]


class Drawing:
    width, height, left, right, top, bottom = WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM
    centre_x, centre_y = (LEFT + RIGHT) // 2, (TOP + BOTTOM) // 2

    def __init__(self, chart: Chart) -> None:
        """At least one series must have a finite point."""
        self.chart = chart
        rows = [_finite_rows(series) for series in chart.series]
        places = [row[0] for own in rows for row in own]
        self.x = Axis(places if chart.is_discrete else [0, *places], LEFT, RIGHT, chart.is_discrete)
        self.y = Axis(chart.y_range or [value for own in rows for row in own for value in row[1:]], BOTTOM, TOP)
        shifts = (chart.is_discrete * DODGE * (number - (len(rows) - 1) / 2) for number in range(len(rows)))
        self.lines = list(map(self._line, chart.series, rows, shifts))

    def _line(self, series: Series, rows: list[tuple[float, ...]], shift: float) -> Line:
        placed = [(f"{self.x.place(x) + shift:.1f}", *(f"{self.y.place(y):.1f}" for y in ys)) for x, *ys in rows]
        is_discrete = self.chart.is_discrete
        outline = [] if is_discrete or not series.band else [(x, low) for x, _, low, _ in placed]
        outline += [(x, high) for x, *_, high in reversed(placed)] if outline else []
        stride = 1 if is_discrete else 1 + len(rows) // MOST_MARKS
        marks = [
            Mark(x, y, tuple(ends) if is_discrete else (), f"{series.name}: {row[1]:.4g} at {row[0]:.4g}")
            for row, (x, y, *ends) in zip(rows[::stride], placed[::stride], strict=True)
        ]
        style = series.style % len(COLOURS)
        return Line(series.name, COLOURS[style], DASHES[style], _points(placed), _points(outline), marks)


def drawings(charts: Iterable[Chart]) -> list[Drawing]:
    """Of those that have something to show."""
    return [Drawing(chart) for chart in charts if any(map(_finite_rows, chart.series))]


def _finite_rows(series: Series) -> list[tuple[float, ...]]:
    rows = zip(series.x, series.y, *series.band or (), strict=True)
    return [row for row in rows if all(map(math.isfinite, row))]


def _points(rows: Iterable[Sequence[str]]) -> str:
    return " ".join(f"{row[0]},{row[1]}" for row in rows)
