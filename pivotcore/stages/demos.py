"""The `demos` run: draw worlds and plan a pivot in each."""

import logging
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pivotcore.planning.obstacles import explain
from pivotcore.planning.planner import Planner, compiled_stages
from pivotcore.planning.plans import Model, Plan, PlanSet
from pivotcore.planning.problem import Problem
from pivotcore.runtime import parallel_map, random_stream
from pivotcore.specs.configs.demos import DemosConfig
from pivotcore.specs.episode import Episode, EpisodeHeader, write_episodes
from pivotcore.specs.errors import InputError
from pivotcore.specs.job import Job
from pivotcore.specs.task import CONTROL_PERIOD_S, Task
from pivotcore.specs.world import draw_world, widened
from pivotcore.trials.interfaces import PROPERTIES, Floats, properties_of

# A plan starts from earlier ones of its own batch only, so the result does not depend on the number of cores.
BATCH_DRAWS = 25
SHOWN_PLANS = 24

logger = logging.getLogger(__name__)


def run(job: Job[DemosConfig]) -> dict[str, Any]:
    task, config = job.task, job.config
    properties = draw_properties(task, config.seed, config.count)
    problems = [Problem.of(task, row) for row in properties]
    batches = [problems[first : first + BATCH_DRAWS] for first in range(0, config.count, BATCH_DRAWS)]

    results: list[Plan | str] = []
    reasons: Counter[str] = Counter()
    job.reporter.progress(0, config.count)
    for batch in parallel_map(partial(plan_batch, config.horizon_for(task.skill), config.model), batches):
        results += batch
        reasons.update(result for result in batch if isinstance(result, str))
        job.reporter.progress(len(results), config.count)
        job.reporter.metrics(len(results), {"feasible_share": 1 - reasons.total() / len(results)})

    planned = [(row, plan) for row, plan in zip(properties, results, strict=True) if isinstance(plan, Plan)]
    causes = "; ".join(f"{words} ({count} of {config.count} draws)" for words, count in reasons.most_common())
    if not planned:
        raise InputError(f"task: no draw can be pivoted: {causes}. `pivotlab check` tells what would have to change")
    if causes:
        logger.info("Draws without a plan: %s", causes)

    plans = [plan for _, plan in planned]
    PlanSet.stack(np.array([row for row, _ in planned]), plans, config.model).save(job.folder)
    write_episodes(job.folder, (_as_episode(task, row, plan) for row, plan in planned[:SHOWN_PLANS]))
    return {
        "requested": config.count,
        "feasible": len(plans),
        "reasons": dict(reasons.most_common()),
        "peak_force_p95_n": round(float(np.percentile([plan.peak_force_n for plan in plans], 95)), 2),
    }


def draw_properties(task: Task, seed: int, count: int) -> Floats:
    trained = widened(task)
    streams = (random_stream(seed, "demos", number) for number in range(count))
    return properties_of([draw_world(trained, rng, trained_on=task) for rng in streams])


def plan_batch(steps: int, model: Model, problems: Sequence[Problem]) -> list[Plan | str]:
    """For each problem, its plan or why it has none."""
    planner = Planner(compiled_stages(steps, model))
    return [planner.plan(problem) or explain(problem, model) for problem in problems]


def _as_episode(task: Task, properties: Floats, plan: Plan) -> Episode:
    arrows = np.concatenate([plan.surface_points_m, plan.surface_forces_n], axis=2).round(5)
    return Episode(
        header=EpisodeHeader(controller="plan", world=dict(zip(PROPERTIES, properties.tolist(), strict=True))),
        barrier_height_m=task.barrier_height_m,
        force_limit_n=task.limits.force_n,
        time_s=[round(step * CONTROL_PERIOD_S, 3) for step in range(len(plan.pose))],
        pose=plan.pose.round(5).tolist(),
        fingertip_m=plan.fingertip_m.round(5).tolist(),
        force_n=plan.force_n.round(4).tolist(),
        surface_forces=[knot[touching > 0].tolist() for knot, touching in zip(arrows, plan.contacts, strict=True)],
    )
