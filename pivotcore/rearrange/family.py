"""Generated shapes, like things in a kitchen or a workshop. Many are not convex, and many are unevenly weighted."""

from collections.abc import Callable
from itertools import product

import numpy as np
from numpy.random import Generator

from pivotcore.rearrange.poses import about_z, rotation_from
from pivotcore.rearrange.shapes import Shape, shape_of
from pivotcore.runtime import random_stream
from pivotcore.trials.interfaces import Floats

Pieces = list[Floats]
UNEVEN_SHARE = 0.4
DENSITY_RANGE = 4.0  # the heaviest piece of an uneven shape is up to this many times as dense as its lightest
CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))


def _block(size: Floats | tuple[float, float, float], centre: tuple[float, float, float] = (0, 0, 0)) -> Floats:
    return np.asarray(CORNERS * size + centre)


def _rings(*rings: tuple[float, float], sides: int = 12, arc: tuple[float, float] = (0, 1)) -> Floats:
    """Each ring is a radius and a height. `arc` is in turns."""
    around = about_z(2 * np.pi * np.linspace(*arc, sides, endpoint=arc != (0, 1)))
    return np.concatenate([around @ (radius, 0, height) for radius, height in rings])


def _box(rng: Generator) -> Pieces:
    size = np.array([*rng.uniform(0.25, 1, 2), 1])
    return [_block(size * (1, 1, 0.5), (0, 0, z)) for z in (-0.25, 0.25)]


def _worn_box(rng: Generator) -> Pieces:
    """With bevelled, uneven corners, as a scan has."""
    size, bevel = np.array([*rng.uniform(0.25, 1, 2), 1]), rng.uniform(0.03, 0.15)
    return [np.concatenate([_block(size - bevel * (1 - axis)) for axis in np.eye(3)]) + rng.normal(0, 0.006, (24, 3))]


def _slab(rng: Generator) -> Pieces:
    thickness = rng.uniform(0.1, 0.25)
    if rng.random() < 0.4:
        return [_rings((rng.uniform(0.3, 0.5), 0), (0.5, thickness), sides=16)]
    return [_block((rng.uniform(0.5, 1), 1, thickness))]


def _can(rng: Generator) -> Pieces:
    height, top, sides = rng.uniform(0.8, 4), min(1, rng.uniform(0.6, 1.4)), int(rng.integers(10, 17))
    middle = ((1 + top) / 2, height / 2)
    return [_rings((1, 0), middle, sides=sides), _rings(middle, (top, height), sides=sides)]


def _prism(rng: Generator) -> Pieces:
    prism = _rings((1, 0), (rng.uniform(0.5, 1), rng.uniform(0.8, 3)), sides=int(rng.integers(3, 7)))
    return [prism * (rng.uniform(0.6, 1), 1, 1)]


def _bottle(rng: Generator) -> Pieces:
    height, neck, squash = rng.uniform(1.5, 3.2), rng.uniform(0.25, 0.5), (min(1, rng.uniform(0.5, 1.3)), 1, 1)
    body = _rings((1, 0), (1, height), (neck, height + 0.6)) * squash
    return [body, _rings((neck, height + 0.6), (neck, height + rng.uniform(0.9, 1.5)), sides=8) * squash]


def _cup(rng: Generator) -> Pieces:
    """Hollow: a bowl if it is low, and a mug if it has a handle."""
    height, foot = rng.uniform(0.6, 2.4), rng.uniform(0.55, 1)
    wall = (foot, 0), (1, height), (0.85, height), (0.3, 0), (0.3, 0.15)
    pieces = [_rings(*wall, sides=5, arc=(n / 4, (n + 1) / 4)) for n in range(4)]
    return pieces + [_block((0.7, 0.25, height * 0.6), (1.2, 0, height * 0.55))] * (height > 1.2 and rng.random() < 0.6)


def _tool(rng: Generator) -> Pieces:
    """A handle with a head across it, and sometimes a foot: a hammer, a drill or a bracket."""
    width, depth, reach = rng.uniform(0.1, 0.35), rng.uniform(0.12, 0.5), rng.uniform(0.35, 1)
    head = _block((reach, depth * rng.uniform(1, 1.4), rng.uniform(0.15, 0.35)), (rng.uniform(0, reach / 2), 0, 0.5))
    foot = _block((rng.uniform(0.3, 0.7), depth * 1.2, 0.2), (rng.uniform(0, 0.2), 0, -0.5))
    return [_block((width, depth, 1)), head] + [foot] * (rng.random() < 0.5)


def _bend(rng: Generator) -> Pieces:
    """A curved rod, like a banana or a hook."""
    arc_rad, thickness = rng.uniform(0.8, 3), rng.uniform(0.15, 0.35)
    section = _rings((thickness, 0), sides=7)[:, [0, 2, 1]] + (1, 0, 0)
    cuts = [section @ turn.T for turn in about_z(np.linspace(0, arc_rad, 4))]
    return [np.concatenate(cuts[n : n + 2]) for n in range(3)]


def _stone(rng: Generator) -> Pieces:
    points = rng.normal(size=(rng.integers(10, 25), 3))
    return [points / np.linalg.norm(points, axis=1, keepdims=True) * (*rng.uniform(0.5, 1, 2), 1)]


def _toy(rng: Generator) -> Pieces:
    """Blocks stuck on a body."""
    size = np.array([*rng.uniform(0.35, 0.9, 2), 1])
    parts = [
        _block(rng.uniform(0.15, 0.6, 3)) @ rotation_from(rng.normal(0, 0.3, 3)) + size * rng.uniform(-0.5, 0.5, 3)
        for _ in range(rng.integers(1, 4))
    ]
    return [_block(size), *parts]


KINDS: tuple[Callable[[Generator], Pieces], ...] = (
    _box, _can, _tool, _cup, _worn_box, _bottle, _toy, _slab, _prism, _bend, _stone,
)  # fmt: skip


def generated_shape(family: int, number: int) -> Shape:
    rng, kind = random_stream(family, "shape", number), KINDS[number % len(KINDS)]
    pieces = kind(rng)
    densities = DENSITY_RANGE ** (rng.random(len(pieces)) * (rng.random() < UNEVEN_SHARE))
    return shape_of(f"{kind.__name__.strip('_').replace('_', ' ')} {number}", pieces, densities.tolist())
