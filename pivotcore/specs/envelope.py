"""An envelope: a grid of tasks over two parameters, and whether a task lies where the controller works."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from pivotcore.specs.base import Span, ends
from pivotcore.specs.configs.envelope import EnvelopeConfig
from pivotcore.specs.errors import InputError
from pivotcore.specs.pipeline import flattened
from pivotcore.specs.task import Task
from pivotcore.specs.world import changed, check_fits, widened

INSIDE_SHARE = 0.8  # of clean episodes


def cell_task(trained_on: Task, values: Mapping[str, float]) -> Task:
    """The longest command stays the controller's own, whatever the stiffness and the force limit become."""
    kept: dict[str, Any] = {"robot.max_offset_m": trained_on.max_offset_m}
    if {"object.length_m", "object.height_m"} <= values.keys():  # a map of both also shows the boxes that were left out
        kept["object.max_height_ratio"] = None
    task = changed(trained_on, kept | dict(values))
    check_fits(task, trained_on)
    return task


def axes_of(trained_on: Task, config: EnvelopeConfig) -> tuple[list[float], list[float]]:
    """Raises an InputError if any cell's task would be refused."""
    x_values, y_values = (
        sorted(set(values)) or _spread(trained_on, key)
        for key, values in ((config.x, config.x_values), (config.y, config.y_values))
    )
    for x in x_values:
        for y in y_values:
            cell_task(trained_on, {config.x: x, config.y: y})
    return x_values, y_values


def _spread(trained_on: Task, key: str) -> list[float]:
    low, high = ends(flattened(widened(trained_on).model_dump())[key])
    step = (high - low) / 3
    inside = [low + step * number for number in range(4)]
    beyond = [max(low - 2 * step, low / 2), high + 2 * step] if step else [low / 2, 2 * high, 4 * high]
    values = []
    for value in sorted({float(f"{value:.3g}") for value in inside + beyond}):
        with suppress(InputError):
            cell_task(trained_on, {key: value})
            values.append(value)
    if len(values) < 2:
        raise InputError(f"{key}: give its values, as the task suggests none")
    return values


def why_outside(summary: Mapping[str, Any], task: Task) -> str | None:
    """Between the grid's values, a task is only as good as the worst cell around it."""
    values, around = flattened(task.model_dump()), {}
    for axis in "xy":
        key, grid = summary[axis], summary[f"{axis}_values"]
        low, high = ends(values[key])
        if low < grid[0] or high > grid[-1]:
            return f"{key} is {values[key]}, beyond the {grid[0]:g} to {grid[-1]:g} that was mapped"
        around[axis] = _enclosing(grid, values[key])
    cells = [cell for cell in summary["cells"] if cell["x"] in around["x"] and cell["y"] in around["y"]]
    worst = min(cells, key=lambda cell: cell["clean_success"])
    if worst["clean_success"] >= INSIDE_SHARE:
        return None
    return (
        f"Only {worst['clean_count']} of {worst['episodes']} simulated episodes were clean at "
        f"{summary['x']} = {worst['x']:g} and {summary['y']} = {worst['y']:g}"
    )


def _enclosing(grid: Sequence[float], span: Span) -> list[float]:
    low, high = ends(span)
    first, last = max(value for value in grid if value <= low), min(value for value in grid if value >= high)
    return [value for value in grid if first <= value <= last]
