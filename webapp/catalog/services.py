"""Saving tasks."""

from pivotcore.specs.task import Task
from webapp.accounts.models import User
from webapp.catalog.models import SavedTask

EXAMPLE = Task(name="The paper's box")


def create_task(spec: Task, user: User | None) -> SavedTask:
    return SavedTask.objects.create(values=spec.model_dump(mode="json"), created_by=user)


def update_task(task: SavedTask, spec: Task) -> None:
    task.values, task.spec = spec.model_dump(mode="json"), spec
    task.save(update_fields=["values", "updated_at"])


def add_example_if_empty() -> None:
    if not SavedTask.objects.exists():
        create_task(EXAMPLE, user=None)
