"""Progress bars and results in the terminal. Progress goes to standard error, so that output can be piped."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn, TimeRemainingColumn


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
    low, high = summary["clean_success_interval"]
    lines = [
        f"{summary['controller']}, simulated on the {summary['plant']} plant:",
        f"  clean success  {summary['clean_count']} of {summary['episodes']}, {summary['clean_success']:.1%} "
        f"(95% interval {low:.1%} to {high:.1%})",
        f"  success        {summary['success']:.1%} by the paper's rule",
        f"  peak force     {summary['peak_force_p95_n']:.1f} N (95th percentile)",
        *(f"  not clean      {count}: {cause}" for cause, count in summary["causes"].items()),
    ]
    return "\n".join(lines + ([describe_evaluation(summary["teacher"])] if "teacher" in summary else []))
