"""What plants and controllers say to each other. Every array has one row per episode of a batch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pivotcore.specs.world import World

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Rows = NDArray[np.intp]
Masks = NDArray[np.uint8]

PROPERTIES = ("length_m", "height_m", "width_m", "mass_kg", "table_friction", "wall_friction", "finger_friction")
POSE = ("y_m", "z_m", "angle_rad")
CONTACTS = ("on_table", "at_barrier", "standing")


def properties_of(worlds: Sequence[World]) -> Floats:
    return np.array([[getattr(world, name) for name in PROPERTIES] for world in worlds])


@dataclass
class PlantState:
    """The truth after a control step. Only the judge, the rewards and the simulated sensors read it."""

    pose: Floats  # columns POSE, of the box's centre
    sideways_m: Floats  # the box's drift out of the plane of motion
    fingertip_m: Floats  # y, z of the round tip's centre
    force_n: Floats  # y, z of the finger's force on the box, as a mean over the step
    mean_force_n: Floats  # the mean of that force's size over the step
    peak_10ms_force_n: Floats
    tip_touching: Flags  # the tip touched the box during the step
    stray_contact: Flags  # another part of the robot touched something


@dataclass
class Privileged:
    """What a teacher or MPC is told, and what a student estimates."""

    pose: Floats  # columns POSE
    properties: Floats  # columns PROPERTIES
    contacts: Floats  # columns CONTACTS, each 0 to 1


@dataclass
class Sight:
    masks: Masks  # of the object, as `perception.views` lays them out
    camera_m: Floats  # x, y, z of the camera, from its calibration


@dataclass
class Observation:
    fingertip_m: Floats
    force_n: Floats
    privileged: Privileged | None = None  # only for a controller that is privileged
    sight: Sight | None = None  # only for a controller that is not


@dataclass
class Command:
    offset_m: Floats  # y, z from the fingertip's present position to the rest point of its spring
    stop: Flags  # the controller's own decision that it has finished
    estimates: dict[str, Floats] = field(default_factory=dict)  # for the recording


class Controller(Protocol):
    def reset(self, count: int) -> None:
        """Begin `count` episodes."""

    def act(self, observation: Observation) -> Command: ...


class Plant(Protocol):
    def reset(self, rows: Rows, worlds: Sequence[World]) -> PlantState:
        """Begin new episodes in these rows, and return the state of all rows."""

    def step(self, offset_m: Floats, active: Flags | None = None) -> PlantState:
        """Advance the active rows by one control period."""


class Sensors(Protocol):
    def reset(self, rows: Rows, worlds: Sequence[World]) -> object: ...

    def observe(self, state: PlantState, active: Flags) -> Observation:
        """Rows that are not active may hold anything finite."""
