"""Stage 1 (equation 6 of the pivoting paper): the box's path, knowing nothing of forces or the finger."""

from typing import Any

import numpy as np
import pyomo.core as pyo

from pivotcore.planning.outline import contact_corners, resting_pose
from pivotcore.planning.problem import Problem
from pivotcore.planning.solvers import Program, Solution, parameter
from pivotcore.specs.task import GOAL_ANGLE_RAD
from pivotcore.trials.interfaces import Floats

TRACKING_WEIGHTS = (1e3, 1e3, 1e4)  # much smaller ones leave gaps that read as slip
TURN_RANGE = (0.5, 1.5)  # of one step, as a share of the mean
OPEN_GAP = 10.0  # box lengths: no bound in effect


def build_pose_model(steps: int) -> Any:
    """The ends of the path are given, so the variables are the knots between them."""
    model = pyo.ConcreteModel()
    knots, axes = range(steps - 1), range(3)
    model.reference = parameter(knots, axes)
    model.end_angle = parameter(range(2))
    model.corner = parameter(range(2), range(2))
    model.widest_barrier_gap = parameter()
    model.pose = pose = pyo.Var(knots, axes)

    model.limits = pyo.ConstraintList()
    for t in knots:
        cos, sin = pyo.cos(pose[t, 2]), pyo.sin(pose[t, 2])
        table_gap = pose[t, 1] + sin * model.corner[0, 0] + cos * model.corner[0, 1]
        barrier_gap = pose[t, 0] + cos * model.corner[1, 0] - sin * model.corner[1, 1]
        model.limits.add(table_gap >= 0)
        model.limits.add((0, barrier_gap, model.widest_barrier_gap))
    angles = [model.end_angle[0], *(pose[t, 2] for t in knots), model.end_angle[1]]
    mean_turn = (angles[-1] - angles[0]) / steps
    for t in range(steps):
        model.limits.add((TURN_RANGE[0] * mean_turn, angles[t + 1] - angles[t], TURN_RANGE[1] * mean_turn))

    errors = (TRACKING_WEIGHTS[i] * (pose[t, i] - model.reference[t, i]) ** 2 for t in knots for i in axes)
    model.cost = pyo.Objective(expr=sum(errors))
    return model


def solve_poses(
    program: Program, problem: Problem, steps: int, near: Solution | None
) -> tuple[Floats, Solution] | None:
    """Track the straight line from flat to standing, over the part of it that the problem names."""
    angles_rad = np.linspace(*problem.turn_rad, steps + 1)
    flat, standing = resting_pose(problem, np.array([0.0, GOAL_ANGLE_RAD]))
    parameters = {
        "reference": flat + np.outer(angles_rad[1:-1] / GOAL_ANGLE_RAD, standing - flat),
        "end_angle": problem.turn_rad,
        "corner": contact_corners(problem),
        # This stage knows no friction, so without a wall it has to be told that the pivot stays put.
        "widest_barrier_gap": OPEN_GAP if problem.barrier == "wall" else 0.0,
    }
    resting = resting_pose(problem, angles_rad)
    solution = program.solve(parameters, Solution({"pose": resting[1:-1]}, near.multipliers if near else {}))
    if solution is None:
        return None
    return np.concatenate([resting[:1], solution.values["pose"], resting[-1:]]), solution
