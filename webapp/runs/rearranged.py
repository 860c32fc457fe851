"""Template filters that lay out the summary of a `rearrange` run."""

from collections.abc import Mapping
from typing import Any

from django import template

from pivotcore.specs.statistics import wilson_interval
from webapp.runs.models import Run

Figures = Mapping[str, Any]
Row = tuple[str, list[Figures | None]]

SIGHTS = {
    "one-view": "sees one camera's point cloud",
    "three-views": "sees three cameras' point clouds",
    "known-state": "sees three point clouds, and is given the pose",
}
TOLD = "is given the object's shape, pose and physics"

register = template.Library()


@register.filter
def series(run: Run) -> list[tuple[str, str, Figures]]:
    """A title, a note and the figures of each series of episodes."""
    summary = run.summary or {}
    controller = str(summary.get("controller", run.kind))
    note = TOLD if controller == "teacher" else SIGHTS.get(str(summary.get("track") or run.config.get("track")), "")
    name = controller.capitalize()
    every = [
        (name, note, summary),
        (f"{name}, unseen shapes", "generated shapes that it never trained on", summary.get("unseen")),
        ("Teacher", TOLD, summary.get("teacher")),
    ]
    return [(title, note, figures) for title, note, figures in every if figures]


@register.filter
def success_figures(figures: Figures) -> dict[str, Any]:
    count = round(figures["success"] * figures["episodes"])
    return {"count": count, "interval": wilson_interval(count, figures["episodes"])}


@register.filter
def breakdowns(run: Run) -> list[tuple[str, list[str], list[Row]]]:
    """By goal and by object: the titles of the series, and a row for each name."""
    tables = []
    for noun in ("goal", "object"):
        columns = {title: groups for title, _, figures in series(run) if (groups := figures.get(f"by_{noun}"))}
        names = dict.fromkeys(name for groups in columns.values() for name in _ordered(groups, noun == "object"))
        if names:
            tables.append(
                (noun, list(columns), [(name, [own.get(name) for own in columns.values()]) for name in names])
            )
    return tables


def _ordered(groups: Mapping[str, Figures], hardest_first: bool) -> list[str]:
    return sorted(groups, key=lambda name: (groups[name]["success"] if hardest_first else 0, name))
