"""The steps of the guided calibration. The robot is disarmed throughout; in simulation, the scene plays the person."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from pivotcore.hardware.interfaces import Frame
from pivotcore.hardware.motion import size
from pivotcore.perception.tags import camera_pose
from pivotcore.specs.calibration import PUSHES, CameraPose, Push
from pivotcore.specs.errors import InputError
from pivotcore.specs.task import CONTROL_PERIOD_S
from pivotcore.trials.base_rig import BaseRig
from pivotcore.trials.interlock import Status
from pivotcore.trials.rig import Rig

SHEET_FRAMES = 5
FRAME_WAIT_S = 10.0
PUSH_N, SIMULATED_PUSH_N = 4.0, 8.0
PUSH_WAIT_S, PUSH_HOLD_S = 15.0, 1.0
LARGEST_PUSH_ERROR_DEG = 30  # a hand is not exact, and a wrong axis is off by 90
STIFFNESS_FACTOR = 1.5


def sheet_frames(rig: BaseRig[Any]) -> list[Frame]:
    with _acted(rig, "stage", ("shows_sheet", True), ("shows_sheet", False)):
        percepts = [rig.eye.wait(FRAME_WAIT_S) for _ in range(SHEET_FRAMES + 1)][1:]  # the first may be older
    if not all(percepts):
        raise InputError("The camera sends no frames.")
    return [percept.frame for percept in percepts if percept]


def keep_camera(rig: BaseRig[Any], pose: CameraPose) -> str:
    """Returns how exact it is."""
    rig.calibration = rig.calibration.model_copy(update={"camera": pose})
    rig.eye.pose = pose
    return f"The error is {pose.error_m * 1000:.2f} mm ({pose.error_px:.2f} px)."


def find_camera(rig: Rig) -> str:
    side = np.sign(rig.setup.task.camera.position_m[0]) if rig.scene else rig.cell.camera.side
    pose = camera_pose(sheet_frames(rig), side)
    x_mm, y_mm, z_mm = np.multiply(pose.position_m, 1000)
    return (
        f"The camera is {abs(x_mm):.0f} mm from the plane of motion, {y_mm:.0f} mm from the wall and {z_mm:.0f} mm "
        f"above the table. {keep_camera(rig, pose)}"
    )


def check_push(rig: Rig, push: Push) -> str:
    if not rig.status().is_zeroed:
        raise InputError("Zero the force sensor first.")
    others = {name: error for name, error in rig.calibration.push_errors_deg.items() if name != push}
    rig.calibration = rig.calibration.model_copy(update={"push_errors_deg": others})
    direction = np.array(PUSHES[push])
    with _acted(rig, "push", (direction * SIMULATED_PUSH_N,), (np.zeros(3),)):
        pushed = _steady_push(rig)
    felt_n = -pushed.force_n
    error_deg = math.degrees(math.acos(np.clip(felt_n @ direction / size(felt_n), -1, 1)))
    if error_deg > LARGEST_PUSH_ERROR_DEG:
        raise InputError(
            f"A push towards the {push} should read along {list(PUSHES[push])}, and read {felt_n.round(1).tolist()} N. "
            "Correct robot.force_axes."
        )
    _check_stiffness(rig, size(felt_n), size(pushed.tip_m - pushed.commanded_m))
    rig.calibration = rig.calibration.model_copy(update={"push_errors_deg": others | {push: round(error_deg, 1)}})
    return f"The push towards the {push} read {size(felt_n):.1f} N, within {error_deg:.0f}° of its direction."


def _steady_push(rig: Rig) -> Status:
    """Wait for a push that is held."""
    started_s = free_s = time.monotonic()
    while time.monotonic() < started_s + PUSH_WAIT_S:
        time.sleep(CONTROL_PERIOD_S)
        status = rig.status()
        if size(status.force_n) < PUSH_N:
            free_s = time.monotonic()
        elif time.monotonic() - free_s > PUSH_HOLD_S:
            return status
    raise InputError(f"No push was felt. Push with more than {PUSH_N:g} N, and hold it for {PUSH_HOLD_S:g} s.")


def _check_stiffness(rig: Rig, force_n: float, yielded_m: float) -> None:
    robot = rig.cell.robot
    share = yielded_m * robot.stiffness_n_per_m / force_n  # of what the cell's spring would yield
    words = f"Under {force_n:.1f} N the fingertip gave {yielded_m * 1000:.1f} mm"
    if robot.uses_admittance and share > 1 / 3:
        raise InputError(f"{words}, so the controller's stiffness is on. With admittance on this PC, it must be off.")
    if not robot.uses_admittance and not 1 / STIFFNESS_FACTOR < share < STIFFNESS_FACTOR:
        raise InputError(f"{words}. Set the controller's stiffness to {robot.stiffness_n_per_m:g} N/m, and turn it on.")


@contextmanager
def _acted(rig: BaseRig[Any], method: str, begin: tuple[Any, ...], end: tuple[Any, ...]) -> Iterator[None]:
    if rig.scene:
        rig.scene.call(method, *begin)
    try:
        yield
    finally:
        if rig.scene:
            rig.scene.call(method, *end)
