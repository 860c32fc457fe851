"""What must hold before a robot is armed, and before a trial starts."""

import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from pivotcore.geometry import FINGER_AXIS
from pivotcore.hardware.motion import size
from pivotcore.perception.perceiver import Percept
from pivotcore.specs.calibration import PUSHES
from pivotcore.specs.console import Check
from pivotcore.specs.errors import InputError
from pivotcore.trials.base_rig import BaseRig
from pivotcore.trials.guard import FingerStatus
from pivotcore.trials.interlock import Status
from pivotcore.trials.rig import Rig

FREE_N = 1.5
AT_START_M = 0.005
TABLE_ERROR_M = 0.004
TOOL_ERROR_DEG = 10


def device_checks(
    rig: BaseRig[Any], status: Status, percept: Percept, most_table_error_m: float, uncalibrated: str | None = None
) -> list[Check]:
    """The first three of any cell. `uncalibrated` is what only its own skill finds wrong with the calibration."""
    limits, now_s = rig.setup.config.cell.limits, time.monotonic()
    ages_s = {
        "robot": (now_s - status.robot_time_s, limits.robot_silence_s),
        "force sensor": (now_s - status.force_time_s, limits.robot_silence_s),
        "camera": (now_s - percept.frame.time_s, limits.camera_age_s),
    }
    silent = [f"the {name} for {age_s:.1f} s" for name, (age_s, most_s) in ages_s.items() if age_s > most_s]
    if rig.calibration.camera is None:
        uncalibrated = "Find the camera with the printed sheet"
    elif not status.is_zeroed:
        uncalibrated = "Zero the force sensor"
    disagreement = _disagreement(percept, most_table_error_m)
    return [
        check_of("Devices alive", silent and f"Nothing from {', '.join(silent)}", "Robot, force sensor, camera", "arm"),
        check_of("Calibration", uncalibrated, _calibration_words(rig), "arm"),
        check_of("Camera agrees", disagreement, "It sees the table and the fingertip where they should be"),
    ]


def live_checks(rig: Rig, status: FingerStatus, percept: Percept) -> list[Check]:
    wanted = "mask" if rig.setup.config.controller == "student" else "tag"
    from_start_m, force_n = size(status.tip_m - rig.start_m), size(status.force_n)
    return [
        *device_checks(rig, status, percept, TABLE_ERROR_M, _uncalibrated(rig, status)),
        check_of(f"Object's {wanted} found", not rig.eye.shows_object(percept) and "Put the box in view", "In view"),
        check_of(
            "Fingertip at its start",
            (from_start_m > AT_START_M and f"{from_start_m * 1000:.0f} mm away; arm, then go to start")
            or (force_n > FREE_N and f"The sensor reads {force_n:.1f} N; free the finger, or zero it again"),
            "There, and touching nothing",
        ),
    ]


def require(checks: Sequence[Check], action: str) -> None:
    failed = [check for check in checks if not check.passed and check.needed_to in ("arm", action)]
    if failed:
        raise InputError(f"Cannot {action}. " + " ".join(f"{check.label}: {check.detail}." for check in failed))


def check_of(label: str, fault: object, otherwise: str, needed_to: str = "start") -> Check:
    return Check.model_validate(
        {"label": label, "passed": not fault, "detail": fault or otherwise, "needed_to": needed_to}
    )


def _uncalibrated(rig: Rig, status: FingerStatus) -> str | None:
    tilt_deg = math.degrees(math.acos(np.clip(status.to_wrist[1:] @ FINGER_AXIS, -1, 1)))
    if rig.calibration.push_errors_deg.keys() != PUSHES.keys():
        return "Confirm the force axes with both pushes"
    return f"The finger is {tilt_deg:.0f}° from leaning 30° away from the wall" if tilt_deg > TOOL_ERROR_DEG else None


def _calibration_words(rig: BaseRig[Any]) -> str:
    camera = rig.calibration.camera
    if camera is None or not camera.error_px:
        return "Known exactly, as the cell is simulated"
    words, pushes_deg = (
        f"Camera within {camera.error_m * 1000:.2f} mm ({camera.error_px:.2f} px)",
        rig.calibration.push_errors_deg,
    )
    return f"{words}, force axes within {max(pushes_deg.values()):.0f}°" if pushes_deg else words


def _disagreement(percept: Percept, most_table_error_m: float) -> str | None:
    if percept.table_error_m is None:
        return "It does not see the table"
    if percept.table_error_m > most_table_error_m:
        return f"It sees the table {percept.table_error_m * 1000:.0f} mm off; has it moved? Calibrate again"
    return None if percept.sees_tip else "It does not see the fingertip where the robot has it; at the start, it must"
