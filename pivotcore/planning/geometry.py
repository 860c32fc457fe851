"""The box's corners and faces, in box lengths. The box's frame has its origin at the centre, and y along the length."""

import numpy as np
from numpy.typing import ArrayLike

from pivotcore.planning.problem import Problem
from pivotcore.trials.interfaces import Floats

# Named as the box lies at the start. The end that faces the wall is left out: it is never in the finger's reach.
FACES = ("far end", "top", "bottom")
FACE_NORMALS = np.array([[1.0, 0.0], [0.0, 1.0], [0.0, -1.0]])


def turned(vectors: ArrayLike, angle_rad: ArrayLike) -> Floats:
    y, z = np.moveaxis(np.asarray(vectors), -1, 0)
    cos, sin = np.cos(angle_rad), np.sin(angle_rad)
    return np.stack([cos * y - sin * z, sin * y + cos * z], axis=-1)


def tangent(normals: Floats) -> Floats:
    """The direction in which places along a face or surface are counted: a quarter turn from its normal."""
    return np.stack([-normals[..., 1], normals[..., 0]], axis=-1)


def face_depths(problem: Problem) -> Floats:
    """From the centre to each face."""
    return np.array([1.0, problem.aspect, problem.aspect]) / 2


def face_half_spans(problem: Problem) -> Floats:
    return np.array([problem.aspect, 1.0, 1.0]) / 2


def contact_corners(problem: Problem) -> Floats:
    """The corners that meet the table and the barrier. Between flat and standing, no other is nearer to either.

    A wall meets the upper corner of the near end. A lip is too low for that, and holds the lower one.
    """
    barrier_side = 1.0 if problem.barrier == "wall" else -1.0
    return np.array([[-1.0, -problem.aspect], [-1.0, barrier_side * problem.aspect]]) / 2


def resting_pose(problem: Problem, angle_rad: ArrayLike) -> Floats:
    """The pose at which the box touches both table and barrier."""
    on_table, at_barrier = (turned(corner, angle_rad) for corner in contact_corners(problem))
    return np.stack([-at_barrier[..., 0], -on_table[..., 1], np.asarray(angle_rad)], axis=-1)
