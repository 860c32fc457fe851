"""From a study, a task and settings to its pipelines. Everything is checked here, before anything starts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic

from pivotcore.specs.errors import InputError
from pivotcore.specs.kinds import KINDS, kinds_of
from pivotcore.specs.pipeline import build_pipeline
from pivotcore.specs.presets import preset_values
from pivotcore.specs.skills import PIVOTING_SKILLS, skill_of
from pivotcore.specs.sweep import DistinctRuns, Step
from pivotcore.specs.world import check_fits
from pivotcore.studies.results import Condition
from pivotcore.studies.study import Study, StudySettings

# Without randomisation every draw is the same, and repeating it would only feign evidence.
UNRANDOMISED = {"demos.count": 1, "teacher.check_episodes": 1, "evaluation.episodes": 1}
ONE_CONTROLLER = {"evaluation.teacher_episodes": 0}


@dataclass(frozen=True)
class PlannedCondition(Generic[Step]):
    condition: Condition
    randomised: bool
    seeds: dict[int, dict[str, Step]]  # the runs of each seed, by kind


def plan_study(
    study: Study, task_values: Mapping[str, Any], settings: StudySettings, runs: DistinctRuns[Step]
) -> list[PlannedCondition[Step]]:
    """Adds the runs one seed after another, so that a study that is cut short has something of every condition."""
    if (skill := skill_of({**task_values, **settings.overrides})) not in study.skills:
        raise InputError(f"skill: the {study.name} study is for {' or '.join(study.skills)} tasks, not {skill}")
    preset = preset_values(settings.preset, skill)
    shared = {key: value for key, value in study.budget.items() if key not in preset}
    task = build_pipeline(task_values, settings.preset, settings.seed, settings.overrides, until="demos").task
    conditions = study.conditions(task)
    _check_overrides(study, conditions, settings)
    always_varies = skill not in PIVOTING_SKILLS  # shapes, starts and goals are drawn even without randomisation
    planned = [
        PlannedCondition[Step](each, always_varies or each.overrides.get("randomise", task.randomise), {})
        for each in conditions
    ]
    for seed in range(settings.seed, settings.seed + (settings.seeds or study.seeds)):
        for each in planned:
            if each.seeds and each.condition.one_seed:
                continue
            overrides = shared | settings.overrides | ONE_CONTROLLER | each.condition.overrides
            overrides |= {} if each.randomised else UNRANDOMISED
            trained = build_pipeline(task_values, settings.preset, seed, overrides)
            world = each.condition.world
            judged = build_pipeline(task_values, settings.preset, seed, overrides | world) if world else trained
            check_fits(judged.task, trained.task)
            kinds = list(kinds_of(skill))[: -1 if overrides["evaluation.controller"] == "student" else -2]
            each.seeds[seed] = runs.extend(runs.extend({}, trained, kinds), judged, ["evaluation"])
    return planned


def _check_overrides(study: Study, conditions: list[Condition], settings: StudySettings) -> None:
    """A row's label must stay true, so nothing may change what it names."""
    own_keys = {f"{key}." for condition in conditions for key in condition.overrides | ONE_CONTROLLER}
    for key in settings.overrides:
        if key.endswith(".seed") or key in KINDS:
            raise InputError(f"{key}: would give every pipeline the same seed; choose the first seed instead")
        if any(own.startswith(f"{key}.") or key.startswith(own) for own in own_keys):
            raise InputError(f"{key}: the {study.name} study sets this itself")
