"""A task of any skill."""

from collections.abc import Mapping
from typing import Any, get_args

from pivotcore.specs.base import InputError
from pivotcore.specs.rearrange import RearrangeTask
from pivotcore.specs.task import Task

AnyTask = Task | RearrangeTask
TASK_MODELS: dict[str, type[AnyTask]] = {
    skill: model for model in (Task, RearrangeTask) for skill in get_args(model.model_fields["skill"].annotation)
}
DEFAULT_SKILL: str = Task.model_fields["skill"].default


def skill_of(values: Mapping[str, Any]) -> str:
    skill = values.get("skill", DEFAULT_SKILL)
    if not isinstance(skill, str) or skill not in TASK_MODELS:
        raise InputError(f"skill: {skill!r:.60} is not one of {', '.join(TASK_MODELS)}")
    return skill


def parse_task(values: Mapping[str, Any]) -> AnyTask:
    return TASK_MODELS[skill_of(values)].parse(values)
