"""Stage 3 (equation 8 of the pivoting paper): the finger's path and force, under stick-slip complementarity.

Equation 8 asks for any feasible point. The costs here pick one that a real finger can follow.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyomo.core as pyo

from pivotcore.planning.motion import Motion
from pivotcore.planning.outline import FACE_NORMALS, face_depths, face_half_spans
from pivotcore.planning.problem import Problem
from pivotcore.planning.solvers import Program, Solution, parameter
from pivotcore.planning.statics import MAX_PRESS_WEIGHTS, add_balance, finger_wrench, max_press
from pivotcore.specs.task import TIP_RADIUS_M
from pivotcore.trials.interfaces import Floats, Rows

# Costs of one knot, beside the squared force in weights.
CONE_COST = 5.0  # of drag squared over press: settles near 60% of the friction cone when lifting half the weight
CONE_SOFTENING_WEIGHTS = 0.05
CORNER_COST = 2.0  # at the very end of the face
SLIP_COSTS = (1.0, 5.0)  # of slip in box lengths per radian of turn, and of its square
PENALTIES = (1e1, 1e3, 1e5, 1e7)  # on slip inside the friction cone; a mild one first lets the slip find its place


def build_finger_model(steps: int, dynamic: bool) -> Any:
    model = pyo.ConcreteModel()
    knots, moves = range(steps + 1), range(steps)
    model.lowest_place = parameter(knots)
    model.highest_place = parameter(knots)
    model.half_span = parameter(knots)
    model.turn = parameter(moves)
    model.stays = parameter(moves)
    model.tip_radius = parameter()
    model.slip_aversion = parameter()
    model.place = place = pyo.Var(knots, bounds=lambda _, t: (model.lowest_place[t], model.highest_place[t]))
    model.slip = slip = pyo.Var(moves, range(2), within=pyo.NonNegativeReals)  # back and forth, per radian of turn

    # The finger keeps its orientation, so a tip that does not slip rolls back along the face as the box turns.
    model.rolling = pyo.Constraint(
        moves,
        rule=lambda _, t: (
            model.stays[t] * ((place[t + 1] - place[t]) / model.turn[t] + model.tip_radius) == slip[t, 1] - slip[t, 0]
        ),
    )
    cost = sum(CORNER_COST * (place[t] / model.half_span[t]) ** 2 for t in knots)
    cost += model.slip_aversion * sum(SLIP_COSTS[0] * speed + SLIP_COSTS[1] * speed**2 for speed in slip.values())
    if dynamic:
        cost += _add_forces(model, knots, moves)
    model.cost = pyo.Objective(expr=cost)
    return model


def _add_forces(model: Any, knots: range, moves: range) -> Any:
    """Add the force constraints, and return their cost."""
    model.normal = parameter(knots, range(2))
    model.depth = parameter(knots)
    model.max_press = parameter(knots)
    model.max_force = parameter()
    model.finger_friction = parameter()
    model.preferred_press = parameter()
    model.penalty = parameter()
    # The force is a sum of the cone's two edges, which turns the cone into plain bounds.
    model.finger_edge = edge = pyo.Var(knots, range(2), bounds=lambda _, t, side: (0, model.max_press[t]))
    press = [edge[t, 0] + edge[t, 1] for t in knots]
    drag = [model.finger_friction * (edge[t, 1] - edge[t, 0]) for t in knots]

    def finger(t: int) -> list[Any]:
        normal = (model.normal[t, 0], model.normal[t, 1])
        return finger_wrench(normal, model.depth[t], press[t], drag[t], model.place[t] * press[t])

    add_balance(model, knots, finger)
    model.force_limit = pyo.Constraint(knots, rule=lambda _, t: press[t] ** 2 + drag[t] ** 2 <= model.max_force**2)
    effort = sum((press[t] - model.preferred_press) ** 2 + drag[t] ** 2 for t in knots)
    cone_use = sum((edge[t, 1] - edge[t, 0]) ** 2 / (press[t] + CONE_SOFTENING_WEIGHTS) for t in knots)
    # Complementarity: a finger that slips one way drags with that edge of its cone alone.
    false_slip = sum(model.slip[t, side] * edge[t, 1 - side] for t in moves for side in range(2))
    return effort + CONE_COST * cone_use + model.penalty * false_slip


def finger_candidates(
    program: Program, problem: Problem, motion: Motion, faces: Rows, dynamic: bool, near: Solution | None
) -> Iterator[Solution]:
    """Solutions under ever harder penalties: first from `near`, that of a similar world, and then from scratch."""
    knots = np.arange(len(faces))
    stays = faces[1:] == faces[:-1]
    lowest, highest = motion.lowest_place[knots, faces], motion.highest_place[knots, faces]
    parameters: dict[str, Any] = {
        "lowest_place": lowest,
        "highest_place": highest,
        "half_span": face_half_spans(problem)[faces],
        "turn": np.diff(motion.pose[:, 2]),
        "stays": stays,
        "tip_radius": TIP_RADIUS_M / problem.length_m,
        "slip_aversion": problem.slip_aversion,
    }
    if dynamic:
        strongest = MAX_PRESS_WEIGHTS * np.hypot(1, problem.finger_friction)
        parameters |= motion.balance() | {
            "normal": FACE_NORMALS[faces],
            "depth": face_depths(problem)[faces],
            "max_press": max_press(problem) * np.append(stays, stays[-1]),
            "max_force": min(problem.force_limit_n / problem.weight_n, strongest),
            "finger_friction": problem.finger_friction,
            "preferred_press": problem.preferred_press_n / problem.weight_n,
        }
    hardening = [{"penalty": penalty} for penalty in PENALTIES] if dynamic else [{}]
    for solution in filter(None, [near, Solution({"place": (lowest + highest) / 2})]):
        for penalty in hardening:
            if (better := program.solve(parameters | penalty, solution)) is None:
                break
            solution = better
            yield solution


def face_forces(problem: Problem, solution: Solution) -> tuple[Floats, Floats]:
    """The finger's press into the face and its drag along it, in weights."""
    back, forth = solution.values["finger_edge"].T
    return back + forth, problem.finger_friction * (forth - back)
