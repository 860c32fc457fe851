"""What a plan is made for: one box, its frictions and what it is pushed against."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from pivotcore.specs.task import GOAL_ANGLE_RAD, Task
from pivotcore.trials.interfaces import PROPERTIES, Floats

GRAVITY_M_PER_S2 = 9.81

Barrier = Literal["wall", "lip", "none"]


@dataclass(frozen=True)
class Problem:
    length_m: float
    height_m: float
    mass_kg: float
    table_friction: float
    wall_friction: float
    finger_friction: float
    barrier: Barrier
    force_limit_n: float
    # A controller plans only the next part of the turn, from where the finger is, and wants a firmer grip.
    turn_rad: tuple[float, float] = (0.0, GOAL_ANGLE_RAD)
    start_place_m: float | None = None  # of the fingertip on the far end, from its middle
    preferred_press_n: float = 0.0
    slip_aversion: float = 1.0  # multiplies the cost of slip

    @classmethod
    def of(cls, task: Task, properties: Floats) -> Self:
        """`properties` has the columns PROPERTIES."""
        values: dict[str, Any] = dict(zip(PROPERTIES, properties.tolist(), strict=True))
        del values["width_m"]  # across the plane of motion
        barrier: Barrier = "wall" if task.skill == "pivot-wall" else "lip" if task.barrier_height_m > 0 else "none"
        return cls(barrier=barrier, force_limit_n=task.limits.force_n, **values)

    @property
    def weight_n(self) -> float:
        return self.mass_kg * GRAVITY_M_PER_S2

    @property
    def aspect(self) -> float:
        """The height in box lengths, the unit of length of every stage."""
        return self.height_m / self.length_m
