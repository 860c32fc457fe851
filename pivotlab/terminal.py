"""Progress bars and results in the terminal. Progress goes to standard error, so that output can be piped."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn, TimeRemainingColumn
from rich.table import Table

LONGEST_TABLE, HARDEST_SHOWN = 80, 10  # of a longer table, only the hardest rows are shown


class Bar:
    def __init__(self, bars: Progress, kind: str) -> None:
        self._bars, self._bar = bars, bars.add_task(kind, total=None, note="")

    def progress(self, done: int, total: int) -> None:
        self._bars.update(self._bar, completed=done, total=total)

    def metrics(self, step: int, values: Mapping[str, float]) -> None:
        if "clean_success" in values:
            self._bars.update(self._bar, note=f"{values['clean_success']:.0%} clean")


@contextmanager
def progress_bars() -> Iterator[Progress]:
    name, note = TextColumn("{task.description:<10}"), TextColumn("{task.fields[note]}")
    columns = name, BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), TimeRemainingColumn(), note
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False, refresh_per_second=4) as bars:
        yield bars


def describe_evaluation(summary: Mapping[str, Any]) -> str:
    """With the teacher beside a student, and the same controller on unseen shapes."""
    track = f" ({summary['track']})" if summary.get("track") and summary["controller"] == "student" else ""
    heading = f"{summary['controller']}{track}, simulated on the {summary['plant']} plant:"
    further = {
        "unseen": f"{summary['controller']} on unseen shapes:",
        "teacher": f"teacher, simulated on the {summary['plant']} plant:",
    }
    lines = [heading, *_figures(summary)]
    for key, heading in further.items():
        lines += [heading, *_figures(summary[key])] if key in summary else []
    return "\n".join(lines)


def _figures(summary: Mapping[str, Any]) -> list[str]:
    low, high = summary["clean_success_interval"]
    return [
        f"  clean success  {summary['clean_count']} of {summary['episodes']}, {summary['clean_success']:.1%} "
        f"(95% interval {low:.1%} to {high:.1%})",
        f"  success        {summary['success']:.1%} by the paper's rule",
        f"  peak force     {summary['peak_force_p95_n']:.1f} N (95th percentile)",
        *(f"  not clean      {count}: {cause}" for cause, count in summary["causes"].items()),
        *_breakdown("goal", summary.get("by_goal", {})),
        *_breakdown("object", summary.get("by_object", {})),
    ]


def _breakdown(heading: str, groups: Mapping[str, Mapping[str, float]]) -> list[str]:
    if not groups:
        return []
    if len(groups) > LONGEST_TABLE:
        heading = f"hardest {HARDEST_SHOWN} of {len(groups)} {heading}s"
        groups = dict(sorted(groups.items(), key=lambda item: item[1]["success"])[:HARDEST_SHOWN])
    width = max(map(len, [heading, *groups]))
    return [
        f"    {heading:<{width}}  episodes  success  clean",
        *(
            f"    {name:<{width}}  {own['episodes']:>8}  {own['success']:>7.0%}  {own['clean_success']:>5.0%}"
            for name, own in groups.items()
        ),
    ]


def print_envelope(summary: Mapping[str, Any]) -> None:
    title = f"Clean episodes of the {summary['controller']}, simulated on the {summary['plant']} plant"
    table = Table(summary["y"], *(f"{x:g}" for x in summary["x_values"]), title=title, caption=summary["x"])
    for y in reversed(summary["y_values"]):
        table.add_row(f"{y:g}", *("{clean_count}/{episodes}".format(**c) for c in summary["cells"] if c["y"] == y))
    Console().print(table)


def describe_gap(result: Mapping[str, Any]) -> str:
    sizes = result["differences"]
    return (
        f"{result['gap']:.1%} ({math.degrees(sizes['angle_rad']):.1f}°, {sizes['force_n']:.2f} N and "
        f"{sizes['fingertip_m'] * 1000:.1f} mm), where chance alone gives {result['chance']:.1%}"
    )


def describe_fit(summary: Mapping[str, Any]) -> str:
    lines = [
        f"From {len(summary['fitted_trials'])} {summary['nature']} trials:",
        *(
            f"  {own['key']:<26}{own['value']:<8g}{'' if own['pinned'] else 'not pinned down'}".rstrip()
            for own in summary["estimates"]
        ),
        f"Gap on the other {len(summary['compared_trials'])}:",
        *(f"  {when:<8}{describe_gap(summary[when])}" for when in ("before", "after")),
        f"To train on the fit: {summary['task_file']}",
    ]
    return "\n".join(lines)
