"""Queueing runs, pipelines and sweeps."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db import transaction

from pivotcore.specs.errors import InputError
from pivotcore.specs.kinds import kinds_of
from webapp.accounts.models import User
from webapp.catalog.models import SavedTask
from webapp.launch.estimates import Estimator
from webapp.launch.plan import Launch, Plan, Step, check_inputs, plan_launch
from webapp.runs import lifecycle, selectors, storage
from webapp.runs.models import UNSUCCESSFUL, Pipeline, Run, Sweep
from webapp.runs.services import add_pipelines, add_runs


@transaction.atomic
def start_pipeline(task: SavedTask, user: User, launch: Launch) -> Pipeline:
    return start_plan(task, user, plan_launch(task, launch), launch.preset, None)[0]


@transaction.atomic
def start_sweep(task: SavedTask, user: User, launch: Launch) -> Sweep:
    sweep = Sweep.objects.create(task=task, axes={}, seeds=launch.seeds, until="")
    start_plan(task, user, plan_launch(task, launch), launch.preset, sweep)
    sweep.axes, sweep.until = launch.axes, launch.until  # only now known to be storable
    sweep.save()
    return sweep


@transaction.atomic
def start_run(task: SavedTask, user: User, kind: str, config: Mapping[str, Any], input_ids: Mapping[str, int]) -> Run:
    if kind not in (kinds := kinds_of(task.skill)):
        raise InputError(f"kind: {kind!r:.60} is not one of {', '.join(kinds)}")
    parsed = kinds[kind].config.parse(config, prefix="config").model_dump(mode="json")
    inputs = _find_inputs(task, kind, input_ids)
    check_inputs(task.spec, [kind], inputs, "inputs")
    run = Estimator(task).new_run(kind, task.spec.model_dump(mode="json"), parsed)
    _queue([Step(run, [Step(source) for source in inputs])], user)
    return run


def start_plan(task: SavedTask, user: User, plan: Plan, preset: str, sweep: Sweep | None) -> list[Pipeline]:
    """The caller holds a transaction."""
    _queue(plan.new_steps, user)
    shared = {"task": task, "sweep": sweep, "preset": preset, "created_by": user}
    return add_pipelines(
        [
            (Pipeline(seed=planned.seed, overrides=planned.overrides, **shared), [step.run for step in planned.steps])
            for planned in plan.pipelines
        ]
    )


def _queue(steps: Sequence[Step], user: User) -> None:
    storage.check_room(sum(step.run.expected_bytes for step in steps))
    for step in steps:
        step.run.created_by = user
    add_runs([(step.run, [source.run for source in step.inputs]) for step in steps])
    transaction.on_commit(lifecycle.release_dependents)


def _find_inputs(task: SavedTask, kind: str, input_ids: Mapping[str, int]) -> Iterable[Run]:
    """The named runs. One that is not named is the task's newest, or what another input was made from."""
    needed = kinds_of(task.skill)[kind].inputs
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
