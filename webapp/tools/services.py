from collections.abc import Mapping
from typing import Any

from django.db import transaction

from pivotcore.specs.configs.envelope import EnvelopeConfig
from pivotcore.specs.configs.transfer import FEWEST_TRIALS, MOST_TRIALS
from pivotcore.specs.envelope import axes_of
from pivotcore.specs.errors import InputError
from pivotcore.specs.kinds import TOOLS
from pivotcore.specs.skills import parse_task, pivoting_only
from pivotcore.specs.task import Task
from pivotcore.specs.transfer import fitted_task
from webapp.accounts.models import User
from webapp.catalog.models import SavedTask
from webapp.catalog.services import create_task
from webapp.console.models import Trial
from webapp.runs import lifecycle, storage
from webapp.runs.models import Run, Status
from webapp.runs.services import add_run

EXPECTED_BYTES = 20 * 2**20
EPISODE_S = {"fast": 0.04, "arm": 1.2}  # roughly, on two cores


def tools_for(run: Run) -> list[str]:
    offered = {"teacher": ["envelope"], "student": ["envelope"], "trial": ["gap", "fit"]}
    return offered.get(run.kind, []) if run.status == Status.FINISHED and run.is_pivoting else []


def series_with(trial: Run) -> list[Run]:
    """The finished trials of its connection that count."""
    trials = Trial.objects.filter(session=trial.trial.session, run__status=Status.FINISHED).select_related("run")
    counted = trials.exclude(verdict=Trial.Verdict.VOID).reverse()[:MOST_TRIALS]
    return [each.run for each in reversed(counted)]


@transaction.atomic
def start_tool(source: Run, user: User, kind: str, values: Mapping[str, Any]) -> Run:
    task = pivoting_only(parse_task(source.task_values), "an envelope, gap or fit")
    if kind not in tools_for(source):
        raise InputError(
            f"kind: {kind!r:.60} cannot start from {source}; an envelope needs a finished teacher or student, "
            "and a gap or fit a finished trial"
        )
    config = TOOLS[kind].config.parse({"controller": source.kind, **values} if kind == "envelope" else values)
    run = Run(task=source.task, kind=kind, task_values=source.task_values, config=config.model_dump(mode="json"))
    run.created_by, run.expected_s, run.expected_bytes = user, TOOLS[kind].pace_s, EXPECTED_BYTES
    if isinstance(config, EnvelopeConfig):
        if config.controller not in (source.kind, "mpc"):
            raise InputError(f"controller: {source} offers {source.kind}, or mpc on its task")
        x_values, y_values = axes_of(task, config)
        run.expected_s, inputs = len(x_values) * len(y_values) * config.episodes * EPISODE_S[config.plant], [source]
    else:
        inputs = series_with(source)
        if len(inputs) < FEWEST_TRIALS[kind]:
            raise InputError(f"trials: a {kind} needs {FEWEST_TRIALS[kind]} that count; this series has {len(inputs)}")
        inputs += source.inputs.all()
    storage.check_room(run.expected_bytes)
    transaction.on_commit(lifecycle.release_dependents)
    return add_run(run, inputs)


def task_from_fit(run: Run, user: User) -> SavedTask:
    if run.kind != "fit" or run.summary is None:
        raise InputError(f"{run} is not a finished fit")
    return create_task(fitted_task(Task.parse(run.task_values), run.summary["estimates"]), user)
