"""One draw from a task's ranges: everything that differs between two episodes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from pivotcore.specs.base import Span, ends, middle
from pivotcore.specs.errors import InputError
from pivotcore.specs.pipeline import with_overrides
from pivotcore.specs.skills import AnyTask
from pivotcore.specs.task import TIP_RADIUS_M, Task

START_CLEARANCE_M = 0.035
START_HEIGHT_M = 0.025
START_SPREAD_M = 0.015

# No measurement is exact, so training turns each single number into a range of plus or minus this share.
WIDENING = {
    "object": {"length_m": 0.05, "height_m": 0.05, "width_m": 0.05, "mass_kg": 0.2},
    "friction": {"table": 0.2, "wall": 0.2, "finger": 0.2},
    "robot": {"stiffness_n_per_m": 0.1},
}


class Uniform(Protocol):
    def uniform(self, low: float, high: float, /) -> float: ...


@dataclass(frozen=True, slots=True)
class World:
    length_m: float
    height_m: float
    width_m: float
    mass_kg: float
    table_friction: float
    wall_friction: float
    finger_friction: float
    gap_m: float
    start_y_m: float
    start_z_m: float
    stiffness_n_per_m: float
    osc_kp_per_s2: float | None
    apparent_masses_kg: tuple[float, float]  # along two perpendicular axes ...
    mass_axes_rad: float  # ... turned by this angle, which couples y and z as an arm does
    delay_s: float


def changed(task: Task, values: Mapping[str, Any]) -> Task:
    """With other values at these dotted keys."""
    return Task.parse(with_overrides(task.model_dump(mode="json"), values))


def widened(task: Task) -> Task:
    """The task as training sees it."""
    if not task.randomise:
        return task
    sections = {}
    for name, shares in WIDENING.items():
        section = getattr(task, name)
        exact = {key: value for key in shares if not isinstance(value := getattr(section, key), tuple)}
        ranges = {key: (value * (1 - shares[key]), value * (1 + shares[key])) for key, value in exact.items()}
        sections[name] = section.model_copy(update=ranges)
    sections["robot"] = sections["robot"].model_copy(update={"max_offset_m": task.max_offset_m})
    return task.model_copy(update=sections)


def reach_m(task: Task) -> float:
    """How far from the wall the longest box that training meets can end."""
    return ends(task.scene.gap_m)[1] + ends(widened(task).object.length_m)[1]


def check_fits(task: AnyTask, trained_on: AnyTask) -> None:
    """A changed task may be judged only if its boxes leave room for the fingertip's start, which does not move."""
    if task.skill != trained_on.skill:
        raise InputError(f"skill: the policy was trained for {trained_on.skill}")
    if not (isinstance(task, Task) and isinstance(trained_on, Task)):
        return
    room_m = reach_m(trained_on) + START_CLEARANCE_M - START_SPREAD_M - TIP_RADIUS_M
    if ends(task.scene.gap_m)[1] + ends(task.object.length_m)[1] > room_m:
        raise InputError(
            f"object.length_m: with scene.gap_m, it may reach at most {room_m:.3f} m from the wall, "
            "or the fingertip could start inside the box"
        )


def draw_world(task: Task, rng: Uniform, trained_on: Task | None = None) -> World:
    """Draw from the task's ranges. The fingertip's start depends only on the task that was trained on."""

    def draw(span: Span) -> float:
        return float(rng.uniform(*ends(span))) if task.randomise else middle(span)

    box, friction, robot = task.object, task.friction, task.robot
    (shortest_m, longest_m), (lowest_m, highest_m) = ends(box.length_m), ends(box.height_m)
    ratio = box.max_height_ratio or math.inf
    length_m = draw((max(shortest_m, min(longest_m, lowest_m / ratio)), longest_m))
    height_m = draw((lowest_m, max(lowest_m, min(highest_m, length_m * ratio))))
    own_friction = 0.0 if friction.object is None else draw(friction.object)
    # An arm is several times heavier one way than the other, so one mass comes from each end of the range.
    lightest_kg, heaviest_kg = ends(robot.apparent_mass_kg)
    middle_kg = math.sqrt(lightest_kg * heaviest_kg)
    spread_m = (-START_SPREAD_M, START_SPREAD_M)
    return World(
        length_m=length_m,
        height_m=height_m,
        width_m=draw(box.width_m),
        mass_kg=draw(box.mass_kg),
        table_friction=max(own_friction, draw(friction.table)),
        wall_friction=max(own_friction, draw(friction.wall)),
        finger_friction=max(own_friction, draw(friction.finger)),
        gap_m=draw(task.scene.gap_m),
        start_y_m=reach_m(trained_on or task) + START_CLEARANCE_M + draw(spread_m),
        start_z_m=START_HEIGHT_M + draw(spread_m),
        stiffness_n_per_m=draw(robot.stiffness_n_per_m),
        osc_kp_per_s2=None if robot.osc_kp_per_s2 is None else draw(robot.osc_kp_per_s2),
        apparent_masses_kg=(draw((lightest_kg, middle_kg)), draw((middle_kg, heaviest_kg))),
        mass_axes_rad=draw((-math.pi / 2, math.pi / 2)),
        delay_s=draw(robot.delay_s),
    )
