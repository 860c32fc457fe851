"""The task that a fit offers."""

from collections.abc import Iterable, Mapping
from typing import Any

from pivotcore.specs.task import Task
from pivotcore.specs.world import changed

SUFFIX = ", fitted"


def fitted_task(task: Task, estimates: Iterable[Mapping[str, Any]]) -> Task:
    """What the trials did not pin down keeps the range that it had."""
    ranges = {estimate["key"]: estimate["range"] for estimate in estimates if estimate["range"]}
    return changed(task, {"name": task.name.removesuffix(SUFFIX)[:190] + SUFFIX, "friction.object": None, **ranges})
