"""One draw from a task's ranges: an object, its start and goal, and the arm's start."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

import numpy as np

from pivotcore.rearrange.convex import Singles, edge_points, solids_of
from pivotcore.rearrange.family import generated_shape
from pivotcore.rearrange.kinematics import HOME_RAD
from pivotcore.rearrange.poses import about_z, pose_of
from pivotcore.rearrange.shape_folder import read_shapes
from pivotcore.rearrange.shapes import HULL_VERTICES, Rest, Shape
from pivotcore.specs.base import Span, ends, middle
from pivotcore.specs.rearrange import LEAST_TRAVEL_M, OTHER_FACE_SHARE, TABLE_CENTRE_M, TABLE_SIZE_M, RearrangeTask
from pivotcore.trials.interfaces import Floats, Rows

USED_SHARE = 0.8  # of the table's length and width, by starts and goals
START_SPREAD_RAD = 0.1
GOLDEN_SHARE = (5**0.5 - 1) / 2


class ShapeSet:
    """A task's shapes, also as arrays with a row for each."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self.shapes = shapes
        self.solids = solids_of([shape.pieces for shape in shapes])
        self.hulls = np.array([np.resize(shape.hull.vertices, (HULL_VERTICES, 3)) for shape in shapes])
        self.hull_counts = np.array([len(shape.hull.vertices) for shape in shapes])
        self.mass_centres = np.array([shape.mass_centre for shape in shapes])
        self.axes = np.array([shape.axis for shape in shapes])

    @cached_property
    def edges(self) -> tuple[Singles, Rows]:
        """Points along the edges of each shape, and how many of them are its own."""
        points = [np.concatenate([edge_points(piece) for piece in shape.pieces]) for shape in self.shapes]
        counts = np.array([len(own) for own in points])
        return np.array([np.resize(own, (counts.max(), 3)) for own in points], np.float32), counts


@lru_cache(maxsize=4)
def shape_set(source: str | tuple[int, int]) -> ShapeSet:
    """Of `Objects.source`."""
    if isinstance(source, str):
        return ShapeSet(read_shapes(Path(source)))
    return ShapeSet([generated_shape(source[0], number) for number in range(source[1])])


@dataclass(frozen=True)
class Body:
    shape: int  # its number in the set
    radius_m: float
    mass_kg: float
    table_friction: float
    finger_friction: float
    restitution: float


@dataclass(frozen=True)
class World:
    body: Body
    start: Floats
    goal: Floats
    other_face: bool
    joints_rad: Floats


def draw_body(task: RearrangeTask, shape: int, rng: np.random.Generator) -> Body:
    def draw(span: Span) -> float:
        return float(rng.uniform(*ends(span))) if task.randomise else middle(span)

    own, friction = task.object, task.friction
    radius_m = draw(own.radius_m or shape_set(own.source).shapes[shape].radius_m)
    return Body(shape, radius_m, draw(own.mass_kg), draw(friction.table), draw(friction.finger), draw(own.restitution))


def draw_world(task: RearrangeTask, body: Body, face_draw: float, rng: np.random.Generator) -> World:
    """`face_draw`, from 0 to 1, decides whether the goal is on another face."""
    shape = shape_set(task.object.source).shapes[body.shape]
    first = last = _draw_rest(shape.rests, rng)
    if task.goals == "6d" and shape.can_turn_over and face_draw < OTHER_FACE_SHARE:
        last = _draw_rest([rest for rest in shape.rests if rest is not first], rng)
    places_m = np.zeros((2, 2))
    while np.hypot(*(places_m[0] - places_m[1])) < LEAST_TRAVEL_M:
        places_m = TABLE_CENTRE_M + rng.uniform(-0.5, 0.5, (2, 2)) * TABLE_SIZE_M * USED_SHARE
    rests = np.array([first.pose, last.pose])
    positions_m = np.column_stack([places_m, rests[:, 2, 3] * body.radius_m])
    start, goal = pose_of(about_z(rng.uniform(-np.pi, np.pi, 2)) @ rests[:, :3, :3], positions_m)
    return World(body, start, goal, last is not first, HOME_RAD + rng.uniform(-1, 1, 7) * START_SPREAD_RAD)


def numbered_world(task: RearrangeTask, number: int, rng: np.random.Generator) -> World:
    """Consecutive numbers take the shapes in turn, and spread the goals on another face evenly."""
    shape = number % len(shape_set(task.object.source).shapes)
    return draw_world(task, draw_body(task, shape, rng), number * GOLDEN_SHARE % 1, rng)


def random_worlds(task: RearrangeTask, count: int, rng: np.random.Generator) -> list[World]:
    first = int(rng.integers(2**20))
    return [numbered_world(task, first + number, rng) for number in range(count)]


def _draw_rest(rests: Sequence[Rest], rng: np.random.Generator) -> Rest:
    chances = np.cumsum([rest.chance for rest in rests])
    return rests[int(chances.searchsorted(rng.random() * chances[-1]))]


@dataclass
class Bodies:
    """The objects in the rows of a batch."""

    set: ShapeSet
    shape: Rows
    radius_m: Floats
    physics: Floats  # mass, table friction, finger friction and restitution
    goal: Floats

    @classmethod
    def blank(cls, shapes: ShapeSet, count: int) -> Self:
        return cls(shapes, np.zeros(count, np.intp), np.zeros(count), np.zeros((count, 4)), np.zeros((count, 4, 4)))

    def put(self, row: int, world: World) -> None:
        body = world.body
        self.shape[row], self.radius_m[row], self.goal[row] = body.shape, body.radius_m, world.goal
        self.physics[row] = body.mass_kg, body.table_friction, body.finger_friction, body.restitution

    @property
    def axis(self) -> Floats:
        return self.set.axes[self.shape]
