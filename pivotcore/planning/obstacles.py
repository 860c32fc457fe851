"""Why a problem has no plan: find the one change to the world that would give it one."""

import math
from dataclasses import dataclass, replace
from typing import Any

from pivotcore.planning.planner import Solved, compiled_stages, solve
from pivotcore.planning.plans import Model
from pivotcore.planning.problem import Problem

# The hardest knots are the first and the last, which every horizon has, so a coarse plan settles feasibility.
COARSE_STEPS = 15
BISECTIONS = 7


@dataclass(frozen=True)
class Obstacle:
    words: str
    field: str = ""  # of Problem
    relief: float = math.nan  # a value of it that is no obstacle
    too_low: bool = True

    def relieved(self, problem: Problem, value: float | None = None) -> Problem:
        change: dict[str, Any] = {self.field: self.relief if value is None else value}
        return replace(problem, **change)

    def applies_to(self, problem: Problem) -> bool:
        return bool((getattr(problem, self.field) < self.relief) == self.too_low)


FORCE_LIMIT = Obstacle("the finger would have to pass the force limit", "force_limit_n", 1e6)
OBSTACLES = (
    FORCE_LIMIT,
    Obstacle("the table is too slippery", "table_friction", 0.3),
    Obstacle("the table is too slippery", "table_friction", 3.0),
    Obstacle("the finger is too slippery", "finger_friction", 2.0),
    Obstacle("the table is too grippy", "table_friction", 0.2, too_low=False),
    Obstacle("the wall is too grippy", "wall_friction", 0.01, too_low=False),
)
SEVERAL = Obstacle("no one friction is to blame: the box's shape or several frictions together rule out a pivot")
UNSOLVED = Obstacle("the solver did not converge, though a coarse plan exists")


def coarse_plan(problem: Problem, near: Solved | None = None, model: Model = "dynamic") -> Solved | None:
    return solve(compiled_stages(COARSE_STEPS, model), problem, near)


def find_obstacle(problem: Problem) -> Obstacle:
    """For a problem that has no coarse plan. Where the force limit is in the way too, the friction takes the blame."""
    unlimited = FORCE_LIMIT.relieved(problem)
    for obstacle in OBSTACLES:
        if obstacle.applies_to(problem) and coarse_plan(obstacle.relieved(unlimited)):
            return obstacle
    return SEVERAL


def explain(problem: Problem, model: Model) -> str:
    """In plain words, why the planner found nothing."""
    return (UNSOLVED if coarse_plan(problem, model=model) else find_obstacle(problem)).words


def threshold(obstacle: Obstacle, problem: Problem) -> float:
    """The friction at which the obstacle goes away for this problem, by bisection of its logarithm."""
    unlimited = FORCE_LIMIT.relieved(problem)
    blocked, clear = getattr(problem, obstacle.field), obstacle.relief
    for _ in range(BISECTIONS):
        between = math.sqrt(blocked * clear)
        blocked, clear = (blocked, between) if coarse_plan(obstacle.relieved(unlimited, between)) else (between, clear)
    return math.sqrt(blocked * clear)
