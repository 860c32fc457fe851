"""Saving tasks and objects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from django.db import transaction

from pivotcore.specs.errors import InputError
from pivotcore.specs.pipeline import meshes_of
from pivotcore.specs.skills import AnyTask
from pivotcore.studies.study import PAPER_BOX
from webapp.accounts.models import User
from webapp.catalog.models import SavedObject, SavedTask
from webapp.catalog.objects import ObjectSpec
from webapp.shapes.selectors import set_folder


def check_meshes(task_values: Mapping[str, Any]) -> None:
    """In the web app, `object.meshes` names an uploaded set and never a folder of the server."""
    if meshes := meshes_of(task_values):
        set_folder(meshes)


def create_task(spec: AnyTask, user: User | None) -> SavedTask:
    check_meshes(spec.model_dump())
    return _add_task(spec, user)


def find_or_add_task(spec: AnyTask, user: User) -> SavedTask:
    """For a task that nobody typed here: a study's own, or that of imported runs."""
    values = spec.model_dump(mode="json")
    same = (task for task in SavedTask.objects.filter(archived=False) if task.values == values)
    return next(same, None) or _add_task(spec, user)


def _add_task(spec: AnyTask, user: User | None) -> SavedTask:
    return SavedTask.objects.create(values=spec.model_dump(mode="json"), created_by=user)


def update_task(task: SavedTask, spec: AnyTask) -> None:
    if type(spec) is not type(task.spec):
        raise InputError(f"skill: a {task.skill} task cannot become a {spec.skill} task; make a new one")
    check_meshes(spec.model_dump())
    task.values, task.spec = spec.model_dump(mode="json"), spec
    task.save(update_fields=["values", "updated_at"])


def add_example_if_empty() -> None:
    if not SavedTask.objects.exists():
        create_task(PAPER_BOX, user=None)


def duplicate_task(task: SavedTask, user: User) -> SavedTask:
    return _add_task(task.spec.model_copy(update={"name": _name_of_copy(task.name)}), user)


def set_archived(item: SavedTask | SavedObject, archived: bool) -> None:
    item.archived = archived
    item.save(update_fields=["archived"])


def save_object(spec: ObjectSpec, saved: SavedObject | None = None) -> SavedObject:
    saved = saved or SavedObject()
    saved.values, saved.spec = spec.model_dump(mode="json"), spec
    saved.save()
    return saved


def duplicate_object(saved: SavedObject) -> SavedObject:
    return save_object(saved.spec.model_copy(update={"name": _name_of_copy(saved.name)}))


@dataclass(frozen=True)
class ObjectChange:
    spec: ObjectSpec
    replaced: SavedObject | None  # the object in use that has its name

    @property
    def effect(self) -> Literal["new", "updated", "unchanged"]:
        return "new" if self.replaced is None else "unchanged" if self.replaced.spec == self.spec else "updated"


def preview_import(specs: Sequence[ObjectSpec]) -> list[ObjectChange]:
    by_name = {saved.name.casefold(): saved for saved in SavedObject.objects.filter(archived=False).order_by("pk")}
    return [ObjectChange(spec, by_name.get(spec.name.casefold())) for spec in specs]


@transaction.atomic
def import_objects(specs: Sequence[ObjectSpec]) -> list[ObjectChange]:
    """Add the objects, all or none. An object that one of them replaces is archived, so its values are not lost."""
    if len({spec.name.casefold() for spec in specs}) < len(specs):
        raise InputError("name: two objects have the same name")
    changes = preview_import(specs)
    replaced = [change.replaced.pk for change in changes if change.replaced and change.effect == "updated"]
    SavedObject.objects.filter(pk__in=replaced).update(archived=True)
    added = (change.spec for change in changes if change.effect != "unchanged")
    SavedObject.objects.bulk_create(SavedObject(values=spec.model_dump(mode="json")) for spec in added)
    return changes


def _name_of_copy(name: str) -> str:
    return f"{name[:190]} (copy)"
