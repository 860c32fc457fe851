"""The quasi-static balance that stages 2 and 3 share."""

from collections.abc import Callable, Sequence
from typing import Any

import pyomo.core as pyo

from pivotcore.planning.problem import Problem
from pivotcore.planning.solvers import parameter

MAX_PRESS_WEIGHTS = 10.0
MAX_EDGE_WEIGHTS = 1e3  # no bound in effect
EDGES = range(4)  # two for the table, two for the barrier


def max_press(problem: Problem) -> float:
    """The largest normal force of the finger, in weights."""
    return min(MAX_PRESS_WEIGHTS, problem.force_limit_n / problem.weight_n)


def finger_wrench(normal: Sequence[Any], depth: Any, press: Any, drag: Any, press_moment: Any) -> list[Any]:
    """Force and moment on the box from pressing into a face and dragging along it, in the box's frame."""
    return [-press * normal[0] - drag * normal[1], -press * normal[1] + drag * normal[0], depth * drag + press_moment]


def add_balance(model: Any, knots: range, finger: Callable[[int], list[Any]]) -> None:
    """Gravity, the surfaces and the finger cancel at each knot: the force and moment balance of equation 1."""
    model.gravity = parameter(knots, range(2))
    model.edge_wrench = parameter(knots, EDGES, range(3))
    model.edge_usable = parameter(knots, EDGES)
    model.edge_force = pyo.Var(knots, EDGES, bounds=lambda _, t, e: (0, MAX_EDGE_WEIGHTS * model.edge_usable[t, e]))
    model.balance = pyo.ConstraintList()
    for t in knots:
        gravity = (model.gravity[t, 0], model.gravity[t, 1], 0)
        for i, of_finger in enumerate(finger(t)):
            of_surfaces = sum(model.edge_wrench[t, e, i] * model.edge_force[t, e] for e in EDGES)
            model.balance.add(of_finger + of_surfaces + gravity[i] == 0)
