"""How an object has moved between two views, with no model of it and no first guess.

Point-to-plane ICP (Chen and Medioni, 1992) runs from many rotations at once. Each result is scored by how much of the
two views it lays on each other, less what it puts where the other view saw nothing.
"""

from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.spatial.transform import Rotation

from pivotcore.rearrange.cell.view import SPACING_M, View
from pivotcore.rearrange.poses import (
    about_z,
    inverse,
    moved,
    pose_of,
    rotation_from,
    rotation_vector_rad,
    sizes,
    transposed,
    turned,
)
from pivotcore.trials.interfaces import Flags, Floats

YAWS, ROTATIONS = 36, 1200


class _Round(NamedTuple):
    motions: int  # the best so far, which go into it
    points: int
    gates_m: tuple[float, ...]  # how far apart a pair may be, in each step
    sliding_weight: float  # of point-to-point distance, which alone holds a flat face by its edges


ROUNDS = (
    _Round(ROTATIONS, 48, (0.03, 0.03, 0.02, 0.02, 0.012, 0.012), 0.02),
    _Round(150, 128, (0.015, 0.012, 0.01, 0.008, 0.008, 0.006), 0.02),
    _Round(30, 500, (0.008, 0.006, 0.006, 0.005, 0.005, 0.004, 0.004, 0.004), 0.003),
)
# From the expected motion nothing slides, so that it stays as expected in any way that the shape leaves open.
HELD_ROUNDS = (_Round(1, 500, (0.02, 0.015, 0.01, 0.008, 0.006, 0.005, 0.004, 0.004), 0.0),)
OPEN_SHARE = 0.01  # of the firmest way's firmness
REACH_M = 0.03
FACING = 0.6  # the cosine between the normals of a pair
LEVER_M = 0.05
LEVEL_COSINE = 1 - 1e-9
CONFLICT_WEIGHT = 8.0
# In shares of overlap. A motion that tips the object over, where a turn would do, would set a far harder task.
TURN_COST_PER_RAD, TILT_COST_PER_RAD, LEVEL_BONUS, EXPECTED_BONUS = 0.02, 0.2, 0.1, 0.25
LEAST_OVERLAP, MOST_CONFLICT = 0.4, 0.005


@dataclass(frozen=True)
class Match:
    motion: Floats
    overlap: float  # the share of the views' points that lie on each other
    conflict: float  # the share that lie where the other view saw nothing

    @property
    def is_sure(self) -> bool:
        return self.overlap >= LEAST_OVERLAP and self.conflict <= MOST_CONFLICT


class _Surface:
    """A view with a grid of its nearest points, which is far quicker to ask than a tree."""

    def __init__(self, view: View) -> None:
        self.view, self._low_m, self._cell_m = view, view.points_m.min(axis=0) - REACH_M, SPACING_M * 0.75
        cells = ((view.points_m - self._low_m) / self._cell_m).astype(int)
        owners = np.full(cells.max(axis=0) + round(REACH_M / self._cell_m), -1)
        owners[tuple(cells.T)] = np.arange(len(cells))
        self._nearest = owners[tuple(distance_transform_edt(owners < 0, return_distances=False, return_indices=True))]

    def pairs(self, points_m: Floats, normals: Floats, within_m: float) -> tuple[Floats, Floats, Flags]:
        """For each point: the way to its nearest, that one's normal, and whether the two make a pair."""
        cells = ((points_m - self._low_m) / self._cell_m).astype(int).clip(0, np.subtract(self._nearest.shape, 1))
        rows = self._nearest[cells[..., 0], cells[..., 1], cells[..., 2]]
        ways_m, theirs = self.view.points_m[rows] - points_m, self.view.normals[rows]
        return ways_m, theirs, (sizes(ways_m) < within_m) & (np.einsum("...i,...i", normals, theirs) > FACING)


def register(first: View, second: View, expected: Floats | None = None) -> Match:
    """The motion from `first` to `second`. Of several that fit alike, as for a symmetric object, it is the one whose
    rotation is nearest to the `expected` motion's, or else to none."""
    surfaces, wanted = (_Surface(first), _Surface(second)), np.eye(3) if expected is None else expected[:3, :3]
    yaws = about_z(np.linspace(0, 2 * np.pi, YAWS, endpoint=False))
    searches = (
        (yaws, True, ROUNDS, LEVEL_BONUS),
        (_rotations(), False, ROUNDS, 0.0),
        (wanted[None], bool(wanted[2, 2] > LEVEL_COSINE), HELD_ROUNDS, LEVEL_BONUS + EXPECTED_BONUS),
    )
    found = [_search(*surfaces, rotations, is_level, rounds) for rotations, is_level, rounds, _ in searches]
    motions, bonuses = np.concatenate(found), np.repeat([bonus for *_, bonus in searches], list(map(len, found)))
    overlaps, conflicts = _judge(*surfaces, motions, ROUNDS[-1].points)
    surprises = motions[:, :3, :3] @ wanted.T
    scores = overlaps - CONFLICT_WEIGHT * conflicts + bonuses
    scores -= TURN_COST_PER_RAD * sizes(rotation_vector_rad(surprises))
    scores -= TILT_COST_PER_RAD * np.arccos(surprises[:, 2, 2].clip(-1, 1))
    matches = [Match(*each) for each in zip(motions, overlaps.tolist(), conflicts.tolist(), strict=True)]
    return max(zip(matches, scores, strict=True), key=lambda scored: (scored[0].is_sure, scored[1]))[0]


@cache
def _rotations() -> Floats:
    return np.asarray(Rotation.random(ROTATIONS, rng=0).as_matrix())


def _search(first: _Surface, second: _Surface, rotations: Floats, is_level: bool, rounds: tuple[_Round, ...]) -> Floats:
    """A level motion keeps the object on the face that it lies on."""
    motions = pose_of(rotations, second.view.middle_m - rotations @ first.view.middle_m)
    if is_level:
        motions[:, 2, 3] = 0
    for kept, count, gates_m, sliding_weight in rounds:
        if len(motions) > kept:
            overlaps, conflicts = _judge(first, second, motions, count // 2)
            motions = _distinct(motions[np.argsort(CONFLICT_WEIGHT / 4 * conflicts - overlaps)], first.view)[:kept]
        for gate_m in gates_m:
            motions = _step(first.view, second, motions, count, gate_m, sliding_weight, is_level)
    return motions


def _distinct(motions: Floats, first: View) -> Floats:
    """Many starts end in one place, and would crowd out the others."""
    marks_m = moved(motions, first.middle_m + LEVER_M * np.eye(3)).reshape(len(motions), -1).astype(np.float32)
    squares_m2 = (marks_m**2).sum(axis=1)
    is_same = squares_m2[:, None] + squares_m2 - 2 * marks_m @ marks_m.T < 3 * SPACING_M**2
    return np.asarray(motions[~np.tril(is_same, -1).any(axis=1)])


def _carried(view: View, motions: Floats, count: int) -> tuple[Floats, Floats]:
    return moved(motions, view.points_m[:count]), view.normals[:count] @ transposed(motions[:, :3, :3])


def _step(
    first: View, second: _Surface, motions: Floats, count: int, gate_m: float, sliding_weight: float, is_level: bool
) -> Floats:
    """One Gauss-Newton step of each motion, about the second view's middle."""
    points_m, normals = _carried(first, motions, count)
    ways_m, theirs, is_pair = second.pairs(points_m, normals, gate_m)
    middle_m = second.view.middle_m
    levers, weights = (points_m + ways_m - middle_m) / LEVER_M, is_pair[..., None]
    rows = np.concatenate([np.cross(levers, theirs), theirs], axis=-1) * weights
    pull = turned(transposed(rows), np.einsum("...i,...i", ways_m, theirs))
    pull += sliding_weight * (np.concatenate([np.cross(levers, ways_m), ways_m], axis=-1) * weights).sum(axis=1)
    firmness = transposed(rows) @ rows + sliding_weight * (is_pair.sum(axis=1)[:, None, None] + 1) * np.eye(6)
    free, steps_m = np.s_[2:5] if is_level else np.s_[:], np.zeros((len(motions), 6))
    invert = np.linalg.inv if sliding_weight else partial(np.linalg.pinv, rcond=OPEN_SHARE, hermitian=True)
    steps_m[:, free] = turned(invert(firmness[:, free, free]), pull[:, free])
    turns = rotation_from(steps_m[:, :3] / LEVER_M)
    return np.asarray(pose_of(turns, middle_m + steps_m[:, 3:] - turns @ middle_m) @ motions)


def _judge(first: _Surface, second: _Surface, motions: Floats, count: int) -> tuple[Floats, Floats]:
    """Overlap and conflict, each as the mean of both ways."""
    shares = []
    for source, target, ways in ((first, second, motions), (second, first, inverse(motions))):
        points_m, normals = _carried(source.view, ways, count)
        ways_m, theirs, is_pair = target.pairs(points_m, normals, 1.5 * SPACING_M)
        is_on = is_pair & (np.abs(np.einsum("...i,...i", ways_m, theirs)) < SPACING_M / 2)
        shares.append((is_on.mean(axis=1), target.view.rules_out(points_m).mean(axis=1)))
    overlaps, conflicts = np.mean(shares, axis=0)
    return overlaps, conflicts
