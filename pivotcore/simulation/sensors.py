"""What a controller is given in simulation: noisy sensors, plus either the privileged state or a camera's masks."""

import math
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from pivotcore.geometry import centre_at_barrier_m
from pivotcore.specs.task import GOAL_ANGLE_RAD, Task
from pivotcore.specs.world import World
from pivotcore.trials.interfaces import (
    PROPERTIES,
    Flags,
    Floats,
    Observation,
    PlantState,
    Privileged,
    Rows,
    Sight,
    properties_of,
)

TOUCHING_M = 0.002
STANDING_RAD = math.radians(4)  # inside the goal's 5 degrees, and wide enough for a box that rests on the lip
ANGLE_NOISE_CLIP = 2.5  # in standard deviations


class SimulatedCamera(Protocol):
    def reset(self, rows: Rows, worlds: Sequence[World]) -> None: ...

    def look(self, state: PlantState, active: Flags) -> Sight: ...


def true_privileged(task: Task, pose: Floats, properties: Floats, touching_m: float = TOUCHING_M) -> Privileged:
    clearance_m = pose[:, :2] - centre_at_barrier_m(properties[:, :2], pose[:, 2], task.skill == "pivot-wall")
    on_table = clearance_m[:, 1] < touching_m
    at_barrier = (np.abs(clearance_m[:, 0]) < touching_m) & (task.barrier_height_m > 0)
    standing = on_table & (np.abs(pose[:, 2] - GOAL_ANGLE_RAD) < STANDING_RAD)
    return Privileged(pose, properties, np.column_stack([on_table, at_barrier, standing]).astype(float))


class SimulatedSensors:
    """With a camera, the observation holds nothing privileged. `assumed` overrides the properties that are told."""

    def __init__(
        self,
        task: Task,
        count: int,
        rng: np.random.Generator,
        camera: SimulatedCamera | None = None,
        assumed: Mapping[str, float] | None = None,
    ) -> None:
        self._task, self._noise, self._rng, self._camera = task, task.sensor_noise, rng, camera
        self._assumed = assumed or {}
        self.true_properties = np.zeros((count, len(PROPERTIES)))
        self.told_properties = self.true_properties.copy()

    def reset(self, rows: Rows, worlds: Sequence[World]) -> None:
        self.true_properties[rows] = self.told_properties[rows] = properties_of(worlds)
        for name, value in self._assumed.items():
            self.told_properties[rows, PROPERTIES.index(name)] = value
        if self._camera is not None:
            self._camera.reset(rows, worlds)

    def observe(self, state: PlantState, active: Flags) -> Observation:
        observation = Observation(
            fingertip_m=self._rng.normal(state.fingertip_m, self._noise.fingertip_m),
            force_n=self._rng.normal(state.force_n, self._noise.force_n),
        )
        if self._camera is not None:
            observation.sight = self._camera.look(state, active)
        else:
            contacts = true_privileged(self._task, state.pose, self.true_properties).contacts
            observation.privileged = Privileged(self._noisy_pose(state.pose), self.told_properties, contacts)
        return observation

    def _noisy_pose(self, pose: Floats) -> Floats:
        """Appendix B.1 of the pivoting paper turns the box about a random axis, whose x part is uniform."""
        turn = np.clip(self._rng.normal(size=len(pose)), -ANGLE_NOISE_CLIP, ANGLE_NOISE_CLIP)
        turn_rad = turn * math.radians(self._noise.object_angle_deg) * self._rng.uniform(-1, 1, len(pose))
        return np.column_stack([self._rng.normal(pose[:, :2], self._noise.object_position_m), pose[:, 2] + turn_rad])
