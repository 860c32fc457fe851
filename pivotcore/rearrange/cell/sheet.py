"""Where the camera is, from the printed sheet lying on the table with its top towards the robot."""

import numpy as np

from pivotcore.hardware.interfaces import Frame
from pivotcore.perception.printouts import SHEET_M, sheet_outline_m
from pivotcore.perception.tags import camera_pose
from pivotcore.rearrange.poses import moved, pose_of
from pivotcore.specs.calibration import CameraPose
from pivotcore.specs.panda_cell import PandaCamera
from pivotcore.trials.interfaces import Floats

# Columns are, in the base frame, the way that the sheet faces, its right and its top: the axes of `printouts`.
_LYING = np.array([[0.0, 0, -1], [0, 1, 0], [1, 0, 0]])


def _sheet_pose(spec: PandaCamera) -> Floats:
    return pose_of(_LYING, np.array([spec.sheet_x_m, spec.sheet_y_m, 0]) - _LYING @ (0, *SHEET_M) / 2)


def lying_outline_m(spec: PandaCamera) -> Floats:
    return moved(_sheet_pose(spec), sheet_outline_m(1))


def camera_in_base(frames: list[Frame], spec: PandaCamera) -> CameraPose:
    found = camera_pose(frames, 1)
    axes, position_m = np.array(found.axes) @ _LYING.T, moved(_sheet_pose(spec), np.array([found.position_m]))[0]
    return CameraPose.model_validate(found.model_dump() | {"axes": axes.tolist(), "position_m": position_m.tolist()})
