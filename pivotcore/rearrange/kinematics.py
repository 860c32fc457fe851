"""The Panda's kinematics, the same in simulation and on a cell."""

from dataclasses import dataclass

import numpy as np

from pivotcore.rearrange.poses import about_z, at_most, pose_of, rotation_from, rotation_vector_rad, transposed, turned
from pivotcore.trials.interfaces import Floats

# From Franka's published Denavit-Hartenberg parameters: each joint's place in the link before it, and its twist.
_PLACES_M = (0, 0, 0.333), (0, 0, 0), (0, -0.316, 0), (0.0825, 0, 0), (-0.0825, 0.384, 0), (0, 0, 0), (0.088, 0, 0)
_TWISTS_RAD = np.array([0, -1, 1, 1, -1, 1, 1]) * np.pi / 2
_LINKS = pose_of(rotation_from(_TWISTS_RAD[:, None] * (1, 0, 0)), np.array(_PLACES_M))
HAND_IN_LINK_7 = pose_of(about_z(np.array(-np.pi / 4)), np.array([0, 0, 0.107]))
TOOL_IN_HAND = pose_of(np.eye(3), np.array([0, 0, 0.1034]))  # between the fingertips
TIP_BEYOND_TOOL_M = 0.009

LOWEST_RAD = np.array([-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973])
HIGHEST_RAD = np.array([2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973])
TORQUE_LIMITS_NM = np.array([87, 87, 87, 87, 12, 12, 12.0])
FIRM_NM_PER_RAD = np.array([200, 200, 200, 200, 100, 100, 50.0])  # softer at the wrist, which has less torque
HOME_RAD = np.array([0, -0.07, 0, -2.13, 0, 2.06, np.pi / 4])  # the hand points down, above the middle of the table
POINTING_DOWN = np.diag([1.0, -1.0, -1.0])

LIMIT_MARGIN_RAD = 0.15
IK_DAMPING = 0.03
POSTURE_GAIN = 0.2
_LEAST_TARGET_RAD, _MOST_TARGET_RAD = LOWEST_RAD + LIMIT_MARGIN_RAD, HIGHEST_RAD - LIMIT_MARGIN_RAD
# A radian counts for this many metres, so that near a singular posture the hand's orientation gives way first.
_WEIGHTS = np.array([1, 1, 1, 0.25, 0.25, 0.25])
_WEIGHTS_AT_LIMIT = np.array([1, 1, 1, 0.04, 0.04, 0.04])


@dataclass
class Arm:
    """Each array has a row per arm."""

    joints_rad: Floats
    links: Floats  # the poses of the seven links
    tool: Floats
    jacobian: Floats  # of the tool's velocity and angular velocity, in the base frame

    @property
    def tip_m(self) -> Floats:
        return self.tool[:, :3, 3]


def arm_at(joints_rad: Floats) -> Arm:
    links = _LINKS @ pose_of(about_z(joints_rad), np.zeros(3))
    for joint in range(1, 7):
        links[:, joint] = links[:, joint - 1] @ links[:, joint]
    tool = links[:, 6] @ (HAND_IN_LINK_7 @ TOOL_IN_HAND)
    axes = links[:, :, :3, 2]
    columns = np.concatenate([np.cross(axes, tool[:, None, :3, 3] - links[:, :, :3, 3]), axes], axis=2)
    return Arm(joints_rad, links, tool, np.ascontiguousarray(columns.swapaxes(1, 2)))


def hand_yaw_rad(arm: Arm) -> Floats:
    return np.asarray(np.arctan2(arm.tool[:, 1, 0], arm.tool[:, 0, 0]))


def joint_targets_rad(arm: Arm, residual: Floats) -> Floats:
    """Equation 6 of the DyWA paper, by damped least squares. `residual` is a translation and a rotation vector.

    The spare joint drifts towards the home posture, so that the elbow does not wander to a limit. If a joint meets one
    all the same, the others take its share and the hand's orientation gives way. Otherwise the fingertip would stick.
    """
    least_rad, most_rad = _LEAST_TARGET_RAD - arm.joints_rad, _MOST_TARGET_RAD - arm.joints_rad
    change_rad = _least_squares(arm.jacobian, residual, _WEIGHTS, POSTURE_GAIN * (HOME_RAD - arm.joints_rad))
    allowed_rad = change_rad.clip(least_rad, most_rad)
    if len(rows := np.flatnonzero((limited := allowed_rad != change_rad).any(axis=1))):
        jacobian, held_rad = arm.jacobian[rows], (allowed_rad * limited)[rows]
        others, left = jacobian * ~limited[rows, None], residual[rows] - turned(jacobian, held_rad)
        change_rad[rows] = held_rad + _least_squares(others, left, _WEIGHTS_AT_LIMIT, 0 * held_rad)
    return np.asarray(arm.joints_rad + change_rad.clip(least_rad, most_rad))


def _least_squares(jacobian: Floats, residual: Floats, weights: Floats, preferred_rad: Floats) -> Floats:
    damped = jacobian @ transposed(jacobian) + np.diag((IK_DAMPING / weights) ** 2)
    shares = np.linalg.solve(damped, (residual - turned(jacobian, preferred_rad))[..., None])[..., 0]
    return preferred_rad + turned(transposed(jacobian), shares)


def reaching_down(joints_rad: Floats, tips_m: Floats) -> Floats:
    """Joints near these at which the hand points down, with its tip within millimetres of each place."""
    for _ in range(4):
        arm = arm_at(joints_rad)
        turn_rad = rotation_vector_rad(POINTING_DOWN @ transposed(arm.tool[:, :3, :3]))
        joints_rad = joint_targets_rad(arm, np.hstack([at_most(tips_m - arm.tip_m, 0.2), turn_rad]))
    return joints_rad
