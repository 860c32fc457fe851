"""Launching runs and pipelines."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from django.db import transaction

from pivotcore.specs.base import InputError
from pivotcore.specs.configs.base import RunConfig
from pivotcore.specs.kinds import KINDS
from pivotcore.specs.pipeline import build_pipeline
from pivotcore.specs.task import Task
from webapp.accounts.models import User
from webapp.catalog.models import SavedTask
from webapp.runs import hints, lifecycle, selectors
from webapp.runs.models import ACTIVE, UNSUCCESSFUL, Pipeline, Run


@transaction.atomic
def start_pipeline(task: SavedTask, user: User, preset: str, seed: int, overrides: Mapping[str, Any]) -> Pipeline:
    planned = build_pipeline(task.values, preset, seed, overrides)
    runs: dict[str, Run] = {}
    for kind, config in planned.configs.items():
        runs[kind] = _queue(task, user, kind, planned.task, config, [runs[name] for name in KINDS[kind].inputs])
    pipeline = Pipeline.objects.create(task=task, preset=preset, seed=seed, overrides=overrides, created_by=user)
    pipeline.runs.set(runs.values())
    _link_folders(pipeline, runs.values())
    return pipeline


@transaction.atomic
def start_run(task: SavedTask, user: User, kind: str, config: Mapping[str, Any], input_ids: Mapping[str, int]) -> Run:
    if kind not in KINDS:
        raise InputError(f"kind: {kind!r:.60} is not one of {', '.join(KINDS)}")
    parsed = KINDS[kind].config.parse(config, prefix="config")
    return _queue(task, user, kind, task.spec, parsed, _find_inputs(task, kind, input_ids))


def cancel_pipeline(pipeline: Pipeline) -> None:
    # Last first, so that no worker starts a later run in between.
    for run in pipeline.runs.filter(status__in=ACTIVE).reverse():
        lifecycle.cancel(run.pk)


def _link_folders(pipeline: Pipeline, runs: Iterable[Run]) -> None:
    """Lay the runs out as `pivotlab run` does, so that the other commands can use what the browser trained."""
    pipeline.folder.mkdir(parents=True, exist_ok=True)
    for run in runs:
        link = pipeline.folder / run.kind
        link.unlink(missing_ok=True)
        link.symlink_to(os.path.relpath(run.folder, pipeline.folder))


def _queue(task: SavedTask, user: User, kind: str, spec: Task, config: RunConfig, inputs: Iterable[Run]) -> Run:
    run = Run.objects.create(
        task=task,
        kind=kind,
        task_values=spec.model_dump(mode="json"),
        config=config.model_dump(mode="json"),
        created_by=user,
    )
    run.inputs.set(inputs)
    transaction.on_commit(lambda: hints.tell_pages(run.pk))
    transaction.on_commit(lifecycle.release_dependents)
    return run


def _find_inputs(task: SavedTask, kind: str, input_ids: Mapping[str, int]) -> Iterable[Run]:
    """The named runs. One that is not named is the task's newest, or what another input was made from."""
    needed = KINDS[kind].inputs
    if unknown := sorted(input_ids.keys() - set(needed)):
        raise InputError(f"inputs.{unknown[0]}: unknown key; a {kind} run reads {', '.join(needed) or 'no other run'}")
    found: dict[str, Run] = {}
    for name in reversed(needed):  # a student before its teacher, as the student decides which teacher
        usable = selectors.newest_runs().filter(kind=name).exclude(status__in=UNSUCCESSFUL)
        if name in input_ids:
            run = usable.filter(pk=input_ids[name]).first()
        else:
            run = usable.filter(dependents__in=found.values()).first() or usable.filter(task=task).first()
        if run is None:
            raise InputError(f"inputs.{name}: needs a {name} run that has not failed or been cancelled")
        found[name] = run
    return found.values()
