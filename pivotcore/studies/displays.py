"""The tables and charts that several studies share."""

from collections.abc import Callable, Mapping

import numpy as np

from pivotcore.specs.statistics import curve_band
from pivotcore.studies.findings import Cell, Chart, Series, Table
from pivotcore.studies.results import Points, Result, Results, Rule
from pivotcore.studies.verdicts import share_text

RULE_TITLES: dict[Rule, str] = {"clean_success": "Clean success", "success": "Success by the paper's rule"}
PERCENT = (0.0, 100.0)

Column = Callable[[Result], Cell]


def outcome_table(results: Results, paper_heading: str = "", columns: Mapping[str, Column] | None = None) -> Table:
    """A row per condition: what sets it apart, the paper's figure, then ours."""
    keys = [key for key in results[0].condition.labels if len(results.levels(key)) > 1]
    ours: dict[str, Column] = {
        RULE_TITLES["clean_success"]: lambda result: _share(result, "clean_success"),
        RULE_TITLES["success"]: lambda result: _share(result, "success"),
        **(columns or {"Commonest failure": commonest_failure}),
    }
    rows = []
    for result in results:
        *levels, last = (result.condition.labels[key] for key in keys)
        progress = "" if result.is_finished else f"{len(result.seeds)} of {result.planned_seeds} seeds finished"
        row = [*map(Cell, levels), Cell(last, progress, url=result.url)]
        row += [Cell(result.condition.paper)] * bool(paper_heading)
        rows.append(row + [column(result) if result.seeds else Cell("") for column in ours.values()])
    return Table([*(key.capitalize() for key in keys), *filter(None, [paper_heading]), *ours], rows)


def _share(result: Result, rule: Rule) -> Cell:
    share, note = result.share(rule), share_text(result, rule)
    if len(result.seeds) > 1 and rule == "clean_success":
        note += f"; by seed {', '.join(map(str, result.counts(rule)))}"
    return Cell(f"{share.value:.0%}", note, share if result.randomised else None)


def commonest_failure(result: Result) -> Cell:
    return Cell("", "".join(f"{cause} ({count})" for cause, count in result.causes.most_common(1)))


def learning_charts(results: Results, key: str, title: str) -> list[Chart]:
    """The teachers' checks during training, with a line for each level of the label `key`."""
    charts = []
    for rule, rule_title in RULE_TITLES.items():
        series = []
        for style, result in enumerate(results):
            curves = [(x / 1000, y * 100) for x, y in (run.curve(rule) for run in result.runs("teacher"))]
            series += [banded(result.condition.labels[key], style, curves)] if curves else []
        charts.append(Chart(title, "Environment steps (thousands)", f"{rule_title} (%)", series, PERCENT))
    return charts


def banded(name: str, style: int, curves: list[Points]) -> Series:
    """The mean over seeds, in a band from the lowest to the highest."""
    grid = np.unique(np.concatenate([x for x, _ in curves]))
    mean, low, high = (values.tolist() for values in curve_band(curves, grid))
    return Series(name, style, grid.tolist(), mean, (low, high) if len(curves) > 1 else None)


def outcome_charts(results: Results, key: str, x_label: str, places: Mapping[str, float], x_key: str) -> list[Chart]:
    """Each level of the label `key` against the label `x_key`, whose levels stand at these `places`."""
    charts = []
    for rule, rule_title in RULE_TITLES.items():
        series = []
        for style, level in enumerate(results.levels(key)):
            own = results.where(**{key: level}).begun
            if points := sorted((places[each.condition.labels[x_key]], *each.share(rule)) for each in own):
                x, y, low, high = (np.array(points) * [1, 100, 100, 100]).T.tolist()
                series.append(Series(level, style, x, y, (low, high)))
        charts.append(Chart(rule_title, x_label, "Episodes (%), with 95% interval", series, PERCENT, is_discrete=True))
    return charts
