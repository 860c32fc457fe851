from datetime import datetime
from typing import IO, Any, Literal, cast

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, File, Query, Router, Schema, Status, UploadedFile
from pydantic import RootModel, create_model, model_validator

from pivotcore.specs.base import Spec
from pivotcore.specs.skills import DEFAULT_SKILL, TASK_MODELS, AnyTask, pivoting_only, skill_of
from webapp.accounts.http import SignedInRequest
from webapp.catalog import checks, services
from webapp.catalog.models import FeasibilityCheck, SavedObject, SavedTask
from webapp.catalog.object_sheet import read_objects
from webapp.catalog.objects import ObjectSpec
from webapp.catalog.task_files import task_from_toml
from webapp.catalog.views import download_task
from webapp.paging import Window

router = Router(tags=["catalog"])


_SKILL: Any = Literal[tuple(TASK_MODELS)]
_Skilled = create_model("Task", skill=(_SKILL, DEFAULT_SKILL))


class TaskIn(RootModel[AnyTask]):
    """A task file as JSON. Its `skill` decides which keys it has."""

    @model_validator(mode="before")
    @classmethod
    def _as_its_skill(cls, values: Any) -> AnyTask:
        """A plain union would also list why it is no task of the other skills."""
        _Skilled.model_validate(values)
        return TASK_MODELS[skill_of(values)].model_validate(values)


class TaskOut(Schema):
    id: int
    name: str
    spec: AnyTask = Field(description="The task with every default written out")
    archived: bool
    updated_at: datetime


class ObjectOut(Schema):
    id: int
    name: str
    spec: ObjectSpec
    archived: bool


class ImportedOut(Schema):
    spec: ObjectSpec
    effect: str = Field(description="new, updated or unchanged")


class ArchiveIn(Spec):
    archived: bool = True


class CheckOut(Schema):
    id: int
    result: dict[str, Any] | None = Field(description="As `pivotlab check --json` prints it; null until it is ready")
    error: str


@router.post("/tasks", response={201: TaskOut})
def create_task(request: SignedInRequest, body: TaskIn) -> Status[SavedTask]:
    """The body is the task file as JSON."""
    return Status(201, services.create_task(body.root, request.user))


@router.get("/tasks", response=list[TaskOut])
def list_tasks(request: HttpRequest, window: Query[Window], archived: bool = False) -> QuerySet[SavedTask]:
    return window.of(SavedTask.objects.filter(archived=archived).order_by("-pk"))


@router.get("/tasks/{int:task_id}", response=TaskOut)
def get_task(request: HttpRequest, task_id: int) -> SavedTask:
    return get_object_or_404(SavedTask, pk=task_id)


@router.put("/tasks/{int:task_id}", response=TaskOut)
def replace_task(request: HttpRequest, task_id: int, body: TaskIn) -> SavedTask:
    """Runs that were already started keep their own copy."""
    task = get_object_or_404(SavedTask, pk=task_id)
    services.update_task(task, body.root)
    return task


@router.post("/tasks/import", response={201: TaskOut})
def import_task(request: SignedInRequest, file: File[UploadedFile]) -> Status[SavedTask]:
    return Status(201, services.create_task(task_from_toml(cast(IO[bytes], file), str(file.name)), request.user))


@router.get("/tasks/{int:task_id}/toml")
def export_task(request: HttpRequest, task_id: int) -> HttpResponse:
    return download_task(request, task_id)


@router.post("/tasks/{int:task_id}/duplicate", response={201: TaskOut})
def duplicate_task(request: SignedInRequest, task_id: int) -> Status[SavedTask]:
    return Status(201, services.duplicate_task(get_task(request, task_id), request.user))


@router.patch("/tasks/{int:task_id}", response=TaskOut)
def archive_task(request: HttpRequest, task_id: int, body: ArchiveIn) -> SavedTask:
    services.set_archived(task := get_task(request, task_id), body.archived)
    return task


@router.post("/checks", response=CheckOut)
def ask_feasibility(request: HttpRequest, body: TaskIn) -> FeasibilityCheck:
    """What share of a task can be pivoted. Repeat the request until `result` or `error` is set."""
    return checks.ask(pivoting_only(body.root, "the feasibility check"))


@router.post("/objects", response={201: ObjectOut})
def create_object(request: HttpRequest, body: ObjectSpec) -> Status[SavedObject]:
    return Status(201, services.save_object(body))


@router.get("/objects", response=list[ObjectOut])
def list_objects(request: HttpRequest, window: Query[Window], archived: bool = False) -> QuerySet[SavedObject]:
    return window.of(SavedObject.objects.filter(archived=archived).order_by("-pk"))


@router.post("/objects/import", response=list[ImportedOut])
def import_objects(request: HttpRequest, file: File[UploadedFile], dry_run: bool = False) -> Any:
    """From a CSV or xlsx sheet, all or none."""
    specs = read_objects(cast(IO[bytes], file), str(file.name)).objects
    return services.preview_import(specs) if dry_run else services.import_objects(specs)


@router.get("/objects/{int:object_id}", response=ObjectOut)
def get_object(request: HttpRequest, object_id: int) -> SavedObject:
    return get_object_or_404(SavedObject, pk=object_id)


@router.put("/objects/{int:object_id}", response=ObjectOut)
def replace_object(request: HttpRequest, object_id: int, body: ObjectSpec) -> SavedObject:
    return services.save_object(body, get_object(request, object_id))


@router.post("/objects/{int:object_id}/duplicate", response={201: ObjectOut})
def duplicate_object(request: HttpRequest, object_id: int) -> Status[SavedObject]:
    return Status(201, services.duplicate_object(get_object(request, object_id)))


@router.patch("/objects/{int:object_id}", response=ObjectOut)
def archive_object(request: HttpRequest, object_id: int, body: ArchiveIn) -> SavedObject:
    services.set_archived(saved := get_object(request, object_id), body.archived)
    return saved
