from datetime import datetime

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status

from pivotcore.specs.task import Task
from webapp.accounts.http import SignedInRequest
from webapp.catalog import services
from webapp.catalog.models import SavedTask
from webapp.paging import Window

router = Router(tags=["tasks"])


class TaskOut(Schema):
    id: int
    name: str
    spec: Task = Field(description="The task with every default written out")
    updated_at: datetime


@router.post("/tasks", response={201: TaskOut})
def create_task(request: SignedInRequest, body: Task) -> Status[SavedTask]:
    """The body is the task file as JSON."""
    return Status(201, services.create_task(body, request.user))


@router.get("/tasks", response=list[TaskOut])
def list_tasks(request: HttpRequest, window: Query[Window]) -> QuerySet[SavedTask]:
    return window.of(SavedTask.objects.order_by("-pk"))


@router.get("/tasks/{int:task_id}", response=TaskOut)
def get_task(request: HttpRequest, task_id: int) -> SavedTask:
    return get_object_or_404(SavedTask, pk=task_id)


@router.put("/tasks/{int:task_id}", response=TaskOut)
def replace_task(request: HttpRequest, task_id: int, body: Task) -> SavedTask:
    """Runs that were already started keep their own copy."""
    task = get_object_or_404(SavedTask, pk=task_id)
    services.update_task(task, body)
    return task
