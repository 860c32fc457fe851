"""What a plan is made for: one box, its frictions and what it is pushed against."""

from dataclasses import dataclass
from typing import Literal, Self

from pivotcore.specs.task import GOAL_ANGLE_RAD, Task
from pivotcore.specs.world import World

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

    @classmethod
    def of(cls, task: Task, world: World) -> Self:
        return cls(
            length_m=world.length_m,
            height_m=world.height_m,
            mass_kg=world.mass_kg,
            table_friction=world.table_friction,
            wall_friction=world.wall_friction,
            finger_friction=world.finger_friction,
            barrier=barrier_of(task),
            force_limit_n=task.limits.force_n,
        )

    @property
    def weight_n(self) -> float:
        return self.mass_kg * GRAVITY_M_PER_S2

    @property
    def aspect(self) -> float:
        """The height in box lengths, the unit of length of every stage."""
        return self.height_m / self.length_m


def barrier_of(task: Task) -> Barrier:
    if task.skill == "pivot-wall":
        return "wall"
    return "lip" if task.scene.lip_height_m > 0 else "none"
