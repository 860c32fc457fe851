"""Checks that a robot or camera driver keeps its protocol. Each raises a DeviceError that names the broken rule."""

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import TypeVar

import numpy as np

from pivotcore.hardware.interfaces import Camera, DeviceError, Frame, JointRobot, Robot, RobotState, Springs
from pivotcore.hardware.motion import Glide, size

WATCH_S, SETTLE_S = 0.5, 1.0
STILL_M, ARRIVED_M = 0.0005, 0.001
RISE_M = np.array([0.0, 0.0, 0.005])
SPEED_M_PER_S, ACCELERATION_M_PER_S2 = 0.01, 0.2
FRAMES = 20  # more than an SDK has buffers
TURN_RAD, STILL_RAD = 0.1, 0.02  # of the last joint
STIFFNESS_NM_PER_RAD, DAMPING_NM_S_PER_RAD = np.full(7, 50.0), np.full(7, 14.0)

State = TypeVar("State")


def check_robot(robot: Robot, may_move: bool = False) -> None:
    """With `may_move`, the flange rises 5 mm at 10 mm/s and comes back, with no guard. The robot ends closed."""
    with closing(robot):
        states = _hold(robot.period_s, partial(robot.exchange, None), WATCH_S)
        first, last = states[0], states[-1]
        for state in (first, last):
            _check_state(state)
        _expect(size(last.position_m - first.position_m) < STILL_M, "exchange(None) must not move the arm")
        _check_clock(first.force_time_s, last.force_time_s)
        if may_move:
            glide = Glide(last.commanded_m, robot.period_s, SPEED_M_PER_S, ACCELERATION_M_PER_S2)
            for travel_m in (RISE_M, 0 * RISE_M):
                while size(glide.position_m - last.commanded_m - travel_m) > 1e-6:
                    glide.approach(last.commanded_m + travel_m, SPEED_M_PER_S)
                    robot.exchange(glide.position_m)
                there = _hold(robot.period_s, partial(robot.exchange, glide.position_m), SETTLE_S)[-1]
                _expect(size(there.position_m - last.position_m - travel_m) < ARRIVED_M, "it must go where it is sent")
                _expect(size(there.commanded_m - glide.position_m) < STILL_M, "commanded_m must be the last target")
                _expect(np.allclose(there.rotation, last.rotation, atol=0.01), "it must keep its orientation")
    robot.close()


def check_joint_robot(robot: JointRobot, may_move: bool = False) -> None:
    """With `may_move`, the hand turns 6 degrees about its own axis and back, with no guard. The robot ends closed."""
    with closing(robot):
        first, *_, last = _hold(robot.period_s, partial(robot.exchange, None), WATCH_S)
        shapes = [np.shape(each) for each in (last.joints_rad, last.speeds_rad_per_s, last.force_n)]
        _expect(shapes == [(7,), (7,), (3,)] and np.abs(last.joints_rad).max() < 5, "it has seven joints, in radians")
        _expect(size(last.joints_rad - first.joints_rad) < STILL_RAD, "exchange(None) must not move the arm")
        _check_clock(first.force_time_s, last.force_time_s)
        for turn_rad in (TURN_RAD, 0.0) if may_move else ():
            springs = Springs(last.joints_rad + turn_rad * np.eye(7)[-1], STIFFNESS_NM_PER_RAD, DAMPING_NM_S_PER_RAD)
            there = _hold(robot.period_s, partial(robot.exchange, springs), 3 * SETTLE_S)[-1]
            _expect(not there.has_fault, "its controller ended the motion")
            _expect(size(there.joints_rad - springs.targets_rad) < TURN_RAD / 2, "it must go where it is sent")
    robot.close()


def check_camera(camera: Camera) -> None:
    """The camera ends closed."""
    with closing(camera):
        first = _read(camera)
        kept = first.colour.copy(), first.depth_m.copy()
        last = [_read(camera) for _ in range(FRAMES)][-1]
    _expect(last.colour.dtype == np.uint8 and last.depth_m.dtype == np.float32, "colour is uint8 and depth float32")
    _expect(last.colour.shape == (*last.depth_m.shape, 3), "colour and depth must be aligned, at one size")
    known_m = last.depth_m[last.depth_m > 0]
    _expect(np.isfinite(last.depth_m).all() and known_m.size and np.median(known_m) < 20, "depth is in metres, or 0")
    _expect(first.time_s < last.time_s <= time.monotonic() < last.time_s + 30, "time_s must follow time.monotonic")
    _expect(
        np.array_equal(kept[0], first.colour) and np.array_equal(kept[1], first.depth_m),
        "each frame needs arrays of its own",
    )


def _hold(period_s: float, exchange: Callable[[], State | None], seconds: float) -> list[State]:
    _expect(0.001 <= period_s <= 0.02, f"period_s must be 0.001 to 0.02, and is {period_s}")
    count, started_s = round(seconds / period_s), time.monotonic()
    states = [state for _ in range(count) if (state := exchange())]
    _expect(time.monotonic() - started_s > seconds / 2, "exchange must take about period_s")
    _expect(len(states) > count / 4, f"only {len(states)} of {count} exchanges were answered")
    return states


def _check_clock(first_s: float, last_s: float) -> None:
    now_s = time.monotonic()
    _expect(first_s < last_s <= now_s < last_s + 10 * WATCH_S, "force_time_s must follow time.monotonic")


def _check_state(state: RobotState) -> None:
    vectors = state.position_m, state.commanded_m, state.force_n
    _expect(all(np.shape(each) == (3,) and np.isfinite(each).all() for each in vectors), "vectors are 3 finite numbers")
    _expect(size(state.position_m) < 5 and size(state.commanded_m - state.position_m) < 0.05, "positions are in metres")
    is_rotation = np.allclose(state.rotation @ state.rotation.T, np.eye(3), atol=1e-3)
    _expect(is_rotation and np.linalg.det(state.rotation) > 0, "rotation must be a 3 x 3 rotation matrix")


def _read(camera: Camera) -> Frame:
    if (frame := camera.read(5.0)) is None:
        raise DeviceError("Does not conform: no frame came within 5 s")
    return frame


def _expect(holds: object, rule: str) -> None:
    if not holds:
        raise DeviceError(f"Does not conform: {rule}")
