"""Between a robot's flange in its base frame and the fingertip in the task's frame."""

import math
from dataclasses import dataclass

import numpy as np

from pivotcore.hardware.interfaces import RobotState
from pivotcore.specs.cell import SIMULATED_WALL_M, SIMULATED_YAW_DEG, RobotSpec, Tool
from pivotcore.trials.interfaces import Floats


@dataclass(frozen=True)
class Tip:
    position_m: Floats
    commanded_m: Floats
    force_n: Floats  # of the finger on its surroundings, before the sensor is zeroed
    force_time_s: float


@dataclass(frozen=True)
class TipState(Tip):
    to_wrist: Floats  # the finger's direction, from its tip


def task_axes(yaw_deg: float) -> Floats:
    """Columns are the task's axes in the base frame of an upright robot."""
    cos, sin = math.cos(math.radians(yaw_deg)), math.sin(math.radians(yaw_deg))
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


class Mounting:
    def __init__(self, robot: RobotSpec, tool: Tool) -> None:
        self._origin_m = np.array(robot.wall_m or SIMULATED_WALL_M)
        self._axes = task_axes(SIMULATED_YAW_DEG if robot.wall_yaw_deg is None else robot.wall_yaw_deg)
        self._offset_m = np.array(tool.offset_m)
        self._to_wrist = -np.array(tool.direction) / np.linalg.norm(tool.direction)
        channels = robot.force_axes.split()
        self._sensor_to_flange = np.array(
            [np.eye(3)["xyz".index(channel[-1])] * (-1 if channel[0] == "-" else 1) for channel in channels]
        )

    def tip_state(self, state: RobotState) -> TipState:
        flange_axes = self._axes.T @ state.rotation
        tool_m = flange_axes @ self._offset_m
        return TipState(
            position_m=(state.position_m - self._origin_m) @ self._axes + tool_m,
            commanded_m=(state.commanded_m - self._origin_m) @ self._axes + tool_m,
            force_n=-flange_axes @ self._sensor_to_flange @ state.force_n,
            force_time_s=state.force_time_s,
            to_wrist=flange_axes @ self._to_wrist,
        )

    def to_base(self, travel_m: Floats) -> Floats:
        """The tool keeps its orientation, so the flange travels as the tip does."""
        return np.asarray(self._axes @ travel_m)
