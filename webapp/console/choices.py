"""What can drive a cell, and the setup that a choice stands for."""

import secrets
from dataclasses import dataclass
from typing import Any

from django.shortcuts import get_object_or_404

from pivotcore.specs.base import InputError
from pivotcore.specs.configs.trial import TrialConfig
from pivotcore.specs.console import Setup
from pivotcore.specs.task import Task
from webapp.catalog.models import SavedObject, SavedTask
from webapp.console.models import SavedCell
from webapp.runs.models import Run, Status

MOST_OFFERED = 50
POLICY_KINDS = ("student", "teacher")


@dataclass(frozen=True)
class Choice:
    setup: Setup
    task: SavedTask
    inputs: list[Run]


def controller_options() -> dict[str, list[tuple[str, str]]]:
    """Values and labels, by heading."""
    options = {}
    for kind in POLICY_KINDS:
        runs = Run.objects.filter(kind=kind, status=Status.FINISHED).order_by("-pk")[:MOST_OFFERED]
        options[f"{kind.capitalize()}s"] = [
            (f"run-{run.pk}", f"{str(run).capitalize()}: {run.task_values['name']}") for run in runs
        ]
    tasks = SavedTask.objects.filter(archived=False).order_by("-pk")[:MOST_OFFERED]
    return options | {"MPC, which needs no training": [(f"mpc-{task.pk}", f"MPC: {task.name}") for task in tasks]}


def choose(cell: SavedCell, controller: str, object_id: str) -> Choice:
    """`controller` is a value of `controller_options`. With no object, it is the task's own."""
    source, _, number = controller.partition("-")
    if source not in ("run", "mpc") or not _is_id(number) or not _is_id(object_id or "0"):
        raise InputError("controller: choose a controller and an object from the lists")
    chosen = get_object_or_404(SavedObject, pk=object_id) if object_id else None
    if source == "mpc":
        task, name, inputs = get_object_or_404(SavedTask, pk=number), "mpc", []
        trained_on = on_table = _with_object(task.values, chosen)
    else:
        run = get_object_or_404(Run, pk=number, kind__in=POLICY_KINDS, status=Status.FINISHED)
        task, name, inputs = run.task, run.kind, [run, *_evaluations_of(run)[-1:]]
        inputs += filter(None, [run.dependents.filter(kind="envelope", summary__controller=name).last()])
        trained_on, on_table = Task.parse(run.task_values), _with_object(run.task_values, chosen)
    config = {"controller": name, "object": chosen.name if chosen else trained_on.name, "cell": cell.values}
    seeded = TrialConfig.parse(config | {"seed": secrets.randbelow(10**6)})
    return Choice(Setup(config=seeded, task=on_table, trained_on=trained_on), task, inputs)


def _is_id(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 10


def _with_object(values: dict[str, Any], chosen: SavedObject | None) -> Task:
    if chosen is None:
        return Task.parse(values)
    box = {key: value for key, value in chosen.spec.given().items() if key != "name"}
    friction = values["friction"] | box.pop("friction", {})
    return Task.parse(values | {"object": box, "friction": friction})


def _evaluations_of(run: Run) -> list[Run]:
    """Those that judged it on the arm, in the task that it was trained for."""
    finished = run.dependents.filter(kind="evaluation", status=Status.FINISHED)
    return [
        each
        for each in finished
        if each.task_values == run.task_values
        and each.config["plant"] == "arm"
        and (each.config["controller"] == run.kind or run.kind in (each.summary or {}))
    ]
