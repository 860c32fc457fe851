"""A task of any skill."""

from collections.abc import Mapping
from typing import Any, get_args

from typing_extensions import TypeVar

from pivotcore.specs.errors import InputError
from pivotcore.specs.rearrange import RearrangeTask
from pivotcore.specs.task import Task

AnyTask = Task | RearrangeTask
TaskType = TypeVar("TaskType", bound=AnyTask, covariant=True, default=Task)
TASK_MODELS: dict[str, type[AnyTask]] = {
    skill: model for model in (Task, RearrangeTask) for skill in get_args(model.model_fields["skill"].annotation)
}
DEFAULT_SKILL: str = Task.model_fields["skill"].default
PIVOTING_SKILLS = tuple(skill for skill, model in TASK_MODELS.items() if model is Task)


def skill_of(values: Mapping[str, Any]) -> str:
    skill = values.get("skill", DEFAULT_SKILL)
    if not isinstance(skill, str) or skill not in TASK_MODELS:
        raise InputError(f"skill: {skill!r:.60} is not one of {', '.join(TASK_MODELS)}")
    return skill


def parse_task(values: Mapping[str, Any]) -> AnyTask:
    return TASK_MODELS[skill_of(values)].parse(values)


def pivoting_only(task: AnyTask, what: str) -> Task:
    """The task, for `what` makes sense only for a box that is pivoted."""
    if not isinstance(task, Task):
        raise InputError(f"skill: {what} is only for pivoting, and this task's skill is {task.skill}")
    return task
