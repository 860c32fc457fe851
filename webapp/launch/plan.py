"""What a launch would queue. Everything is checked here, before anything is saved."""

import itertools
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field, StrictInt

from pivotcore.specs.base import Spec
from pivotcore.specs.errors import InputError
from pivotcore.specs.kinds import KINDS, kinds_of
from pivotcore.specs.pipeline import build_pipeline, flattened
from pivotcore.specs.skills import AnyTask, parse_task
from pivotcore.specs.sweep import DistinctRuns, Seed
from pivotcore.specs.world import check_fits
from webapp.catalog.models import SavedTask
from webapp.launch.estimates import Estimator
from webapp.runs import selectors
from webapp.runs.models import UNSUCCESSFUL, Run

MOST_PIPELINES = 200


class Settings(Spec):
    preset: str = "default"
    overrides: dict[str, Any] = Field({}, description="Values by dotted key, as for `pivotlab run --set`")
    reuse: StrictInt | None = Field(None, description="A run to go on from, with the runs that it was made from")
    until: str = Field(list(KINDS)[-1], description="The kind of the last run")


class Launch(Settings):
    seeds: list[Seed] = Field([0], min_length=1)
    axes: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(
        {}, description="Values to try for each dotted key; every combination is run with every seed"
    )

    @property
    def pipeline_count(self) -> int:
        return len(self.seeds) * math.prod(map(len, self.axes.values()))

    @property
    def has_no_use_for_student(self) -> bool:
        """Another controller is judged, and nothing asks for a student."""
        controllers = self.axes.get("evaluation.controller", [self.overrides.get("evaluation.controller", "student")])
        return "student" not in controllers and not any(key.startswith("student") for key in self.overrides | self.axes)


@dataclass(eq=False)
class Step:
    """A run, saved already if it is reused."""

    run: Run
    inputs: list["Step"] = field(default_factory=list)


@dataclass(frozen=True)
class PlannedPipeline:
    seed: int
    overrides: dict[str, Any]
    steps: list[Step]


@dataclass
class Plan:
    pipelines: list[PlannedPipeline]
    new_steps: list[Step]  # each after its inputs
    is_guess: bool = False

    @property
    def shared_count(self) -> int:
        """How many runs are saved by doing identical ones once."""
        return sum(step.run.pk is None for each in self.pipelines for step in each.steps) - len(self.new_steps)

    @property
    def expected_s(self) -> float:
        """For one worker."""
        return sum(step.run.expected_s or 0 for step in self.new_steps)

    @property
    def expected_bytes(self) -> int:
        return sum(step.run.expected_bytes for step in self.new_steps)

    @property
    def by_kind(self) -> dict[str, "Plan"]:
        kinds = dict.fromkeys(step.run.kind for step in self.new_steps)
        return {kind: Plan([], [step for step in self.new_steps if step.run.kind == kind]) for kind in kinds}


def distinct_runs(estimator: Estimator) -> DistinctRuns[Step]:
    return DistinctRuns(lambda kind, task, config, inputs: Step(estimator.new_run(kind, task, config), inputs))


def plan_launch(task: SavedTask, launch: Launch) -> Plan:
    reused = reused_runs(task, launch.reuse)
    kinds = kinds_to_run(list(kinds_of(task.skill)), reused, launch.until)
    if kinds == ["student", "evaluation"] and launch.has_no_use_for_student:
        kinds.remove("student")
    _check_sweep(launch, kinds)
    kept = {kind: Step(run) for kind, run in reused.items()}
    # The reused runs' own settings, so that what follows is checked against them.
    settled = flattened({kind: run.config for kind, run in reused.items()})
    inherited = flattened(reused["teacher"].task_values) if "teacher" in reused and "student" in kinds else {}
    pipelines, distinct = [], distinct_runs(estimator := Estimator(task))
    for seed, *values in itertools.product(launch.seeds, *launch.axes.values()):
        overrides = launch.overrides | dict(zip(launch.axes, values, strict=True))
        built = build_pipeline(task.values, launch.preset, seed, inherited | overrides | settled, launch.until)
        check_inputs(built.task, kinds, reused.values(), "reuse")
        _check_storable(overrides)
        applied = {key: value for key, value in overrides.items() if key.partition(".")[0] not in reused}
        pipelines.append(PlannedPipeline(seed, applied, list(distinct.extend(kept, built, kinds).values())))
    return Plan(pipelines, distinct.steps, estimator.has_guessed)


def reused_runs(task: SavedTask, run_id: int | None) -> dict[str, Run]:
    if run_id is None:
        return {}
    run = task.runs.exclude(status__in=UNSUCCESSFUL).filter(pk=run_id).first()
    if run is None:
        raise InputError(f"reuse: this task has no run {run_id} that has not failed or been cancelled")
    if run.kind not in KINDS:
        raise InputError(f"reuse: {run} belongs to no pipeline; go on from one of {', '.join(list(KINDS)[:-1])}")
    return {each.kind: each for each in [*selectors.ancestors(run), run]}


def kinds_to_run(kinds: list[str], reused: Mapping[str, Run], until: str) -> list[str]:
    if until not in kinds:
        raise InputError(f"until: {until!r:.60} is not one of {', '.join(kinds)}")
    if until in reused:
        raise InputError(f"until: the {until} run is reused, so nothing is left to do")
    return [kind for kind in kinds[: kinds.index(until) + 1] if kind not in reused]


def check_inputs(task: AnyTask, kinds: list[str], inputs: Iterable[Run], field_name: str) -> None:
    """Refuse new runs of these kinds if the task does not suit the runs that they go on from."""
    for run in inputs:
        theirs = parse_task(run.task_values)
        if theirs.skill != task.skill:
            raise InputError(f"{field_name}: {run} is for {theirs.skill}, and this task is {task.skill}")
        if run.kind != "teacher":
            continue
        own = flattened(task.model_dump(exclude={"name"}))
        changed = [key for key, value in flattened(theirs.model_dump(exclude={"name"})).items() if value != own[key]]
        if changed and "student" in kinds:
            raise InputError(
                f"{field_name}: a student trains on its teacher's task, and {run} has another {changed[0]}; "
                f"go on from {'the plans' if run.is_pivoting else 'the start'}, or from a student"
            )
        try:
            check_fits(task, theirs)
        except InputError as error:
            raise InputError(f"{field_name}: for {run}, {error}") from None


def _check_storable(overrides: Mapping[str, Any]) -> None:
    """No Spec has seen a value that a later one replaced, or that a reused run's own setting did."""
    for key, value in overrides.items():
        try:
            json.dumps(value, allow_nan=False)
        except (TypeError, ValueError):
            raise InputError(f"{key}: no setting can be {value!r:.60}") from None


def _check_sweep(launch: Launch, kinds: list[str]) -> None:
    if launch.pipeline_count > MOST_PIPELINES:
        raise InputError(f"axes: a sweep holds at most {MOST_PIPELINES} pipelines, not {launch.pipeline_count}")
    for key, values in {"seeds": launch.seeds, **launch.axes}.items():
        if len(set(map(repr, values))) < len(values):
            raise InputError(f"{key}: a value is given twice")
        if (kind := key.partition(".")[0]) in KINDS and kind not in kinds:
            raise InputError(f"{key}: no {kind} run is launched, so sweeping it would change nothing")
    if len(launch.seeds) > 1 and (fixed := [key for key in launch.overrides if key.endswith(".seed")]):
        raise InputError(f"{fixed[0]}: is fixed, so the seeds would not be independent")
