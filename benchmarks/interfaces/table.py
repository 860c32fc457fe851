"""Timings as a Markdown table."""

import statistics

from benchmarks.interfaces.timing import Timing, Timings

TARGET_S = 0.2
MANY = 20  # rows in a group

Groups = dict[str, Timings]


def table(usual: Groups, tenfold: Groups) -> str:
    lines = ["| | What | Usual | CPU | Memory | Tenfold | CPU | Memory |", "|---|---|--:|--:|--:|--:|--:|--:|"]
    for group, timings in usual.items():
        for number, (name, timing) in enumerate(timings.items()):
            cells = ["" if number else group, name, *_cells(timing), *_cells(tenfold.get(group, {}).get(name))]
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def summary(usual: Groups, tenfold: Groups) -> str:
    """Of a long group, only its median and whatever misses the target."""
    usual, tenfold = dict(usual), dict(tenfold)
    for group in [group for group, timings in usual.items() if len(timings) > MANY]:
        sizes = [groups for groups in (usual, tenfold) if group in groups]
        slow = [name for name in usual[group] if any(groups[group][name].wall_s > TARGET_S for groups in sizes)]
        for groups in sizes:
            timings = groups[group]
            median = Timing(*map(statistics.median, zip(*timings.values(), strict=True)))
            groups[group] = {f"Median of {len(timings)}": median} | {name: timings[name] for name in slow}
    return table(usual, tenfold)


def _cells(timing: Timing | None) -> list[str]:
    return [_duration(timing.wall_s), _duration(timing.cpu_s), f"{timing.peak_mb:.0f} MB"] if timing else [""] * 3


def _duration(seconds: float) -> str:
    return f"{1000 * seconds:.0f} ms" if seconds < 0.9995 else f"{seconds:.1f} s"
