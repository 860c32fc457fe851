"""Before any training: what share of a task's range can be pivoted, with what force, and what blocks the rest."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from pivotcore.planning.obstacles import COARSE_STEPS, FORCE_LIMIT, Obstacle, coarse_plan, find_obstacle, threshold
from pivotcore.planning.planner import Planner, compiled_stages
from pivotcore.planning.problem import Problem
from pivotcore.runtime import random_stream
from pivotcore.specs.statistics import wilson_interval
from pivotcore.specs.task import Task
from pivotcore.specs.world import draw_world
from pivotcore.trials.interfaces import properties_of

DRAWS = 120
# Explaining a draw costs several plans and measuring its threshold several more, so only the first few get either.
EXPLAINED_DRAWS = 16
MEASURED_DRAWS = 3


class Force(BaseModel):
    """Each plan's largest finger force, over the draws that can be pivoted."""

    median_n: float
    p95_n: float
    largest_n: float


class Blocker(BaseModel):
    words: str
    share: float  # of the task's range


class Feasibility(BaseModel):
    draws: int
    feasible: int
    share: float
    interval: tuple[float, float]  # 95%
    force: Force | None  # None if nothing can be pivoted
    force_limit_n: float
    blockers: list[Blocker]  # largest first


def check_feasibility(task: Task, seed: int = 0, draws: int = DRAWS) -> Feasibility:
    """Plan coarsely, through all three stages, for draws from the range that evaluation uses."""
    rng = random_stream(seed, "feasibility")
    problems = [Problem.of(task, row) for row in properties_of([draw_world(task, rng) for _ in range(draws)])]
    planner = Planner(compiled_stages(COARSE_STEPS, "dynamic"))
    plans = {problem: planner.plan(problem) for problem in dict.fromkeys(problems)}
    peaks_n = [plan.peak_force_n for problem in problems if (plan := plans[problem])]
    blocked = [problem for problem, plan in plans.items() if plan is None]
    share = len(peaks_n) / draws
    return Feasibility(
        draws=draws,
        feasible=len(peaks_n),
        share=share,
        interval=wilson_interval(len(peaks_n), draws) if len(plans) > 1 else (share, share),
        force=_force(peaks_n) if peaks_n else None,
        force_limit_n=task.limits.force_n,
        blockers=_blockers(blocked[:EXPLAINED_DRAWS], 1 - share),
    )


def _force(peaks_n: Sequence[float]) -> Force:
    median_n, p95_n, largest_n = np.percentile(peaks_n, [50, 95, 100]).round(2)
    return Force(median_n=median_n, p95_n=p95_n, largest_n=largest_n)


def _blockers(blocked: Sequence[Problem], blocked_share: float) -> list[Blocker]:
    by_words: dict[str, list[tuple[Obstacle, Problem]]] = defaultdict(list)
    for problem in blocked:
        obstacle = find_obstacle(problem)
        by_words[obstacle.words].append((obstacle, problem))
    return [
        Blocker(words=_with_figure(cases[:MEASURED_DRAWS]), share=blocked_share * len(cases) / len(blocked))
        for cases in sorted(by_words.values(), key=len, reverse=True)
    ]


def _with_figure(cases: Sequence[tuple[Obstacle, Problem]]) -> str:
    obstacle, problem = cases[0]
    if obstacle is FORCE_LIMIT:
        plans = filter(None, (coarse_plan(FORCE_LIMIT.relieved(problem)) for _, problem in cases))
        needed_n = np.median([solved.plan.peak_force_n for solved in plans])
        return f"{obstacle.words} of {problem.force_limit_n:g} N (plans without it peak at about {needed_n:.3g} N)"
    if not obstacle.field:
        return obstacle.words
    friction = np.median([threshold(*case) for case in cases])
    return f"{obstacle.words} {'below' if obstacle.too_low else 'above'} a friction of about {friction:.2g}"
