"""A cell's state as the console draws it."""

import base64
import time
from typing import Any

import cv2
import numpy as np

from pivotcore.geometry import rotate
from pivotcore.perception.perceiver import Percept
from pivotcore.specs.world import World
from pivotcore.trials.interfaces import CONTACTS, POSE, PROPERTIES, Floats
from pivotcore.trials.interlock import Status
from pivotcore.trials.live_plant import Step
from pivotcore.trials.trial_log import jpeg_of

JPEG_QUALITY = 70
OUTLINE_TOLERANCE_PX = 0.8
CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2


def shared_state(status: Status, percept: Percept) -> dict[str, Any]:
    """The image and what is drawn over it travel together, so that they never disagree."""
    now_s = time.monotonic()
    return {
        "time_s": now_s,
        "unix_s": time.time(),
        "ages_s": {
            "camera": now_s - percept.frame.time_s,
            "robot": now_s - status.robot_time_s,
            "force": now_s - status.force_time_s,
        },
        "armed": status.is_armed,
        "stop": status.stop and status.stop.words,
        "stop_s": status.stop and status.stop.time_s,
        "fingertip_m": status.tip_m.tolist(),
        "force_n": status.force_n.tolist(),
        "image": base64.b64encode(jpeg_of(percept, JPEG_QUALITY)).decode(),
        "image_px": percept.frame.depth_m.shape[::-1],
        "mask_px": _outlines_px(percept),
        "fingertip_px": percept.pinhole and percept.pinhole.pixels(status.tip_m).round(1).tolist(),
    }


def screen_state(status: Status, percept: Percept, step: Step | None, world: World) -> dict[str, Any]:
    belief = _belief(step)
    return shared_state(status, percept) | {
        "offset_m": step and step.offset_m.tolist(),
        "belief": belief,
        "tag_pose": None if percept.tag_pose is None else percept.tag_pose.tolist(),
        "box_m": (world.length_m, world.height_m),
        "belief_px": _near_side_px(percept, belief) if belief else None,
    }


def _belief(step: Step | None) -> dict[str, float]:
    """What a student estimates, or what another controller is told."""
    if step is None or step.command is None or step.observation is None:
        return {}
    if told := step.observation.privileged:
        values = np.concatenate([told.pose[0], told.properties[0], told.contacts[0]]).tolist()
        return dict(zip((*POSE, *PROPERTIES, *CONTACTS), values, strict=True))
    return {name: float(np.nan_to_num(values[0])) for name, values in step.command.estimates.items()}


def _outlines_px(percept: Percept) -> list[Any]:
    if percept.mask is None:
        return []
    outlines, _ = cv2.findContours(percept.mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return [cv2.approxPolyDP(outline, OUTLINE_TOLERANCE_PX, True)[:, 0].tolist() for outline in outlines]


def _near_side_px(percept: Percept, belief: dict[str, float]) -> Any:
    if percept.pinhole is None:
        return None
    size_m: Floats = np.array([belief["length_m"], belief["height_m"]])
    corners_m = rotate(CORNERS * size_m, np.array(belief["angle_rad"])) + np.array([belief["y_m"], belief["z_m"]])
    x_m = np.full(4, np.copysign(belief["width_m"] / 2, percept.pinhole.position_m[0]))
    return percept.pinhole.pixels(np.column_stack([x_m, corners_m])).round(1).tolist()
