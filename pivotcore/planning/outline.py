"""The box's corners and faces, in box lengths. The box's frame has its origin at the centre, and y along the length."""

import numpy as np

from pivotcore.geometry import centre_at_barrier_m
from pivotcore.planning.problem import Problem
from pivotcore.trials.interfaces import Floats

# Named as the box lies at the start. The end that faces the wall is left out: it is never in the finger's reach.
FACES = ("far end", "top", "bottom")
FACE_NORMALS = np.array([[1.0, 0.0], [0.0, 1.0], [0.0, -1.0]])


def tangent(normals: Floats) -> Floats:
    """The direction in which places along a face or surface are counted: a quarter turn from its normal."""
    return np.stack([-normals[..., 1], normals[..., 0]], axis=-1)


def face_depths(problem: Problem) -> Floats:
    """From the centre to each face."""
    return np.array([0.5, problem.aspect / 2, problem.aspect / 2])


def face_half_spans(problem: Problem) -> Floats:
    return np.array([problem.aspect / 2, 0.5, 0.5])


def contact_corners(problem: Problem) -> Floats:
    """The corners that meet the table and the barrier. Between flat and standing, no other is nearer to either.

    A wall meets the upper corner of the near end. A lip is too low for that, and holds the lower one.
    """
    barrier_side = 1.0 if problem.barrier == "wall" else -1.0
    return np.array([[-0.5, -problem.aspect / 2], [-0.5, barrier_side * problem.aspect / 2]])


def resting_pose(problem: Problem, angle_rad: Floats) -> Floats:
    """The poses at which the box touches both table and barrier."""
    centre = centre_at_barrier_m(np.array([1.0, problem.aspect]), angle_rad, problem.barrier == "wall")
    return np.column_stack([centre, angle_rad])
