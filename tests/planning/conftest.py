from dataclasses import replace

import pytest

from pivotcore.planning.planner import compiled_stages, solve
from pivotcore.planning.problem import Problem


@pytest.fixture(scope="session")
def plan_for():
    """Plan for the paper's box with some fields changed, and return the problem and what was solved, or None."""
    paper_box = Problem(0.16, 0.05, 0.11, 0.25, 0.2, 1.0, barrier="wall", force_limit_n=20.0)

    def plan(model="dynamic", **changes):
        problem = replace(paper_box, **changes)
        return problem, solve(compiled_stages(30, model), problem)

    return plan
