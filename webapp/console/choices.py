"""What can drive a cell, and the setup that a choice stands for."""

import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from pivotcore.specs.console import AnySetup, setup_for
from pivotcore.specs.errors import InputError
from pivotcore.specs.pipeline import MESHES_KEY, meshes_of, with_overrides
from pivotcore.specs.skills import PIVOTING_SKILLS, AnyTask, parse_task
from webapp.catalog.models import SavedObject, SavedTask
from webapp.console.models import SavedCell
from webapp.ids import is_id
from webapp.runs.models import Run, Status
from webapp.shapes.models import Scan, Stage
from webapp.shapes.selectors import ready_sets, set_folder

MOST_OFFERED = 50
POLICY_KINDS = ("student", "teacher")


@dataclass(frozen=True)
class Choice:
    setup: AnySetup
    task: SavedTask
    inputs: list[Run]


def controller_options(cell: SavedCell) -> dict[str, list[tuple[str, str]]]:
    """Values and labels, by heading. Only a student can rearrange on a cell."""
    options, skills = {}, PIVOTING_SKILLS if cell.is_pivoting else ("rearrange",)
    for kind in POLICY_KINDS if cell.is_pivoting else ("student",):
        runs = Run.objects.filter(kind=kind, status=Status.FINISHED, task_values__skill__in=skills).order_by("-pk")
        options[f"{kind.capitalize()}s"] = [
            (f"run-{run.pk}", f"{str(run).capitalize()}: {run.task_values['name']}") for run in runs[:MOST_OFFERED]
        ]
    if cell.is_pivoting:
        tasks = SavedTask.objects.filter(archived=False, values__skill__in=skills).order_by("-pk")[:MOST_OFFERED]
        options["MPC, which needs no training"] = [(f"mpc-{task.pk}", f"MPC: {task.name}") for task in tasks]
    return {heading: own for heading, own in options.items() if own}


def object_options(cell: SavedCell) -> list[tuple[int, str]]:
    if cell.is_pivoting:
        return [(own.pk, str(own)) for own in SavedObject.objects.filter(archived=False).order_by("-pk")]
    return [(scan.pk, f"{scan.scan_set}: {scan}") for scan in _ready_scans().order_by("-scan_set", "name")]


def choose(cell: SavedCell, controller: str, object_id: str, object_name: str = "") -> Choice:
    """The first two are values of the options above. With no object, it is the task's own.

    A real object that is rearranged needs no description, only an `object_name`.
    """
    source, _, number = controller.partition("-")
    if source not in ("run", "mpc") or not is_id(number) or not is_id(object_id or "0"):
        raise InputError("controller: choose a controller and an object from the lists")
    if source == "mpc":
        task, name, inputs = get_object_or_404(SavedTask, pk=number), "mpc", []
        values = task.values
    else:
        run = get_object_or_404(Run, pk=number, kind__in=POLICY_KINDS, status=Status.FINISHED)
        task, name, inputs, values = run.task, run.kind, [run, *_evaluations_of(run)[-1:]], run.task_values
        inputs += filter(None, [run.dependents.filter(kind="envelope", summary__controller=name).last()])
    trained_on = on_table = parse_task(values)
    if trained_on.skill in PIVOTING_SKILLS:
        object_name, on_table = _with_box(values, object_id) if object_id else (trained_on.name, on_table)
    elif object_id:
        scan = get_object_or_404(_ready_scans(), pk=object_id)
        object_name, on_table = scan.name, parse_task(with_overrides(values, {MESHES_KEY: scan.scan_set.key}))
    config = {"controller": name, "object": object_name.strip(), "seed": secrets.randbelow(10**6)}
    setup = setup_for(cell.spec, config, on_table, on_table if source == "mpc" else trained_on)
    shapes_folder(setup)
    return Choice(setup, task, inputs)


def shapes_folder(setup: AnySetup) -> Path | None:
    """Where `object.meshes`, which names an uploaded set, is found. A real cell needs no shapes."""
    meshes = meshes_of(setup.task.model_dump())
    return set_folder(meshes).parent if meshes and setup.config.cell.robot.is_simulated else None


def _ready_scans() -> QuerySet[Scan]:
    return Scan.objects.filter(stage=Stage.READY, scan_set__in=ready_sets()).select_related("scan_set")


def _with_box(values: dict[str, Any], object_id: str) -> tuple[str, AnyTask]:
    chosen = get_object_or_404(SavedObject, pk=object_id)
    box = {key: value for key, value in chosen.spec.given().items() if key != "name"}
    friction = values["friction"] | box.pop("friction", {})
    return chosen.name, parse_task(values | {"object": box, "friction": friction})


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
