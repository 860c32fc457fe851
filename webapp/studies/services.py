"""Queueing a study."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction

from pivotcore.specs.pipeline import flattened
from pivotcore.studies.plan import PlannedCondition, plan_study
from pivotcore.studies.study import Study, StudySettings
from webapp.accounts.models import User
from webapp.catalog.models import SavedTask
from webapp.catalog.services import find_or_add_task
from webapp.launch.estimates import Estimator
from webapp.launch.plan import Plan, PlannedPipeline, Step, distinct_runs
from webapp.launch.services import start_plan
from webapp.studies.models import StudySweep


class StudyPlan:
    """What a study would queue, with no task on its own. Nothing is saved."""

    def __init__(self, study: Study, task: SavedTask | None, settings: StudySettings) -> None:
        task = task or SavedTask(values=study.default_task.model_dump(mode="json"))
        runs = distinct_runs(estimator := Estimator(task))
        self.conditions = plan_study(study, task.values, settings, runs)
        swept = _swept_values(self.conditions)
        self.axes = {key: _distinct(values[key] for values in swept) for key in swept[0]}
        pipelines = [
            PlannedPipeline(seed, settings.overrides | each.condition.world | values, list(steps.values()))
            for each, values in zip(self.conditions, swept, strict=True)
            for seed, steps in each.seeds.items()
        ]
        self.plan = Plan(pipelines, runs.steps, estimator.has_guessed)


@transaction.atomic
def start_study(study: Study, task: SavedTask | None, user: User, settings: StudySettings) -> StudySweep:
    task = task or find_or_add_task(study.default_task, user)
    planned = StudyPlan(study, task, settings)
    sweep = StudySweep.objects.create(
        task=task,
        axes=planned.axes,
        seeds=sorted({pipeline.seed for pipeline in planned.plan.pipelines}),
        until="evaluation",
        name=study.name,
        task_name=task.name,
        settings=settings.model_dump(mode="json"),
        conditions=[],
    )
    pipelines = iter(start_plan(task, user, planned.plan, settings.preset, sweep))
    sweep.conditions = [
        {
            "condition": each.condition.model_dump_json(),  # as text, since PostgreSQL would reorder its labels
            "randomised": each.randomised,
            "pipelines": [next(pipelines).pk for _ in each.seeds],
        }
        for each in planned.conditions
    ]
    sweep.save()
    return sweep


def _swept_values(conditions: list[PlannedCondition[Step]]) -> list[dict[str, Any]]:
    """For each condition, its value of every key in which conditions differ; None where it leaves that alone."""
    own = [flattened(each.condition.overrides) for each in conditions]
    keys = dict.fromkeys(key for values in own for key in values)
    differing = [key for key in keys if len(_distinct(values.get(key) for values in own)) > 1]
    return [{key: values.get(key) for key in differing} for values in own]


def _distinct(values: Iterable[Any]) -> list[Any]:
    """A range is a list, which no set can hold."""
    return list({repr(value): value for value in values}.values())
