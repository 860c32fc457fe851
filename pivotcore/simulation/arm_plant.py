"""The judging plant: robosuite's UR5e and a box that is free in three dimensions."""

from collections.abc import Sequence

import mujoco
import numpy as np

from pivotcore.geometry import limit_length
from pivotcore.simulation.arm_env import PivotEnv
from pivotcore.simulation.readings import plant_state
from pivotcore.specs.task import Task
from pivotcore.specs.world import World, reach_m
from pivotcore.trials.interfaces import Flags, Floats, PlantState, Rows

NEAREST_BASE_M = 0.75
FOLDED_REACH_M = 0.45  # from the base to the box's far end; nearer, the elbow folds up


class ArmPlant:
    def __init__(self, task: Task, count: int, trained_on: Task | None = None) -> None:
        self._max_offset_m = task.max_offset_m
        self.envs = [PivotEnv(task, base_y_m(trained_on or task)) for _ in range(count)]

    def reset(self, rows: Rows, worlds: Sequence[World]) -> PlantState:
        for row, world in zip(rows, worlds, strict=True):
            self.envs[row].begin(world)
        return self._state()

    def step(self, offset_m: Floats, active: Flags | None = None) -> PlantState:
        for row, offset in enumerate(limit_length(offset_m, self._max_offset_m)):
            if active is None or active[row]:
                env = self.envs[row]
                env.step(offset)
                mujoco.mj_kinematics(env.mj_model, env.mj_data)  # a step leaves positions one substep behind
        return self._state()

    def _state(self) -> PlantState:
        return arm_state(self.envs, np.array([env.readings for env in self.envs]))


def base_y_m(task: Task) -> float:
    return max(NEAREST_BASE_M, reach_m(task) + FOLDED_REACH_M)


def arm_state(envs: Sequence[PivotEnv], sensors: Floats) -> PlantState:
    boxes = [env.mj_data.body("box") for env in envs]
    centre_m = np.array([box.xpos for box in boxes])
    long_axis = np.array([box.xmat.reshape(3, 3)[:, 1] for box in boxes])
    # A sideways lean counts against the angle, so a box that stands askew is not at the goal.
    level = np.copysign(np.hypot(long_axis[:, 0], long_axis[:, 1]), long_axis[:, 1])
    return plant_state(
        pose=np.column_stack([centre_m[:, 1:], np.arctan2(long_axis[:, 2], level)]),
        sideways_m=centre_m[:, 0],
        fingertip_m=np.array([env.tip_m[1:] for env in envs]),
        sensors=sensors,
    )
