"""Franka arms under joint impedance, through franky. Its own thread runs the 1 kHz torque loop."""

import logging
import os
import time
from contextlib import ExitStack, suppress
from functools import partial

import franky
import numpy as np

from pivotcore.hardware.interfaces import DeviceError, JointState, Springs
from pivotcore.specs.panda_cell import PandaRobot

GAINS_TIME_CONSTANT_S = 0.01  # a policy sets its gains ten times a second, and franky's own smoothing takes as long
REFLEX_TORQUES_NM = (80.0, 80.0, 80.0, 80.0, 11.0, 11.0, 11.0)  # just under what the motors can give
REFLEX_MOMENT_NM = 30.0
STOPPING_S = 3.0
FAILURES = (
    franky.CommandException,
    franky.ControlException,
    franky.Exception,
    franky.InvalidOperationException,
    franky.ModelException,
    franky.NetworkException,
    franky.ProtocolException,
    franky.RealtimeException,
    RuntimeError,  # what franky makes of an error of its socket library
)

logger = logging.getLogger(__name__)


def _connect(spec: PandaRobot) -> franky.Robot:
    realtime = franky.RealtimeConfig.Enforce if spec.realtime else franky.RealtimeConfig.Ignore
    try:
        robot = franky.Robot(spec.address, realtime_config=realtime)
        robot.set_collision_behavior(REFLEX_TORQUES_NM, (spec.reflex_force_n,) * 3 + (REFLEX_MOMENT_NM,) * 3)
    except franky.IncompatibleVersionException as error:
        raise DeviceError(f"robot: {error} Install the build of franky for its system; see docs/franka.md") from None
    except franky.RealtimeException as error:
        raise DeviceError(f"robot.realtime: {error} See docs/franka.md") from None
    except FAILURES as error:
        raise DeviceError(
            f"robot.address: {spec.address}: {error}. In Desk, unlock the joints and activate FCI"
        ) from None
    return robot


class Franka:
    period_s = 0.004

    def __init__(self, spec: PandaRobot) -> None:
        # libfranka makes the thread that connects a real-time one, and franky's own thread inherits that. So would any
        # process that it started later, which could starve the machine.
        self._give_up_priority = partial(os.sched_setscheduler, 0, os.sched_getscheduler(0), os.sched_getparam(0))
        with ExitStack() as on_failure:
            on_failure.callback(self._give_up_priority)
            self._robot: franky.Robot | None = _connect(spec)
            on_failure.pop_all()
        self._tracker: franky.JointImpedanceTracker | None = None
        self._has_fault = False
        self._robot_time_s, self._due_s = -1.0, time.monotonic()

    def exchange(self, springs: Springs | None) -> JointState | None:
        assert self._robot is not None
        if springs is None:
            self._has_fault = False
            self._let_go(self._robot)
        elif not self._has_fault:
            self._pull(self._robot, springs)
        self._due_s = max(self._due_s + self.period_s, time.monotonic())
        time.sleep(max(0.0, self._due_s - time.monotonic()))
        try:
            state = self._robot.state
        except FAILURES:
            return None
        # While franky is in control, it hands out its last state however old that is.
        if (robot_time_s := state.time.to_sec()) == self._robot_time_s:
            return None
        self._robot_time_s = robot_time_s
        force_n = np.array(state.O_F_ext_hat_K[:3])
        return JointState(np.array(state.q), np.array(state.dq), force_n, time.monotonic(), self._has_fault)

    def close(self) -> None:
        if self._robot is not None:
            self._let_go(self._robot)
            with suppress(*FAILURES):
                self._robot.join_motion(STOPPING_S)
            self._robot = None  # franky disconnects when its last reference goes
            self._give_up_priority()

    def _pull(self, robot: franky.Robot, springs: Springs) -> None:
        gains = {"stiffness": springs.stiffness_nm_per_rad, "damping": springs.damping_nm_s_per_rad}
        try:
            if self._tracker is None:
                with suppress(*FAILURES):  # those of the motion before, which was stopped for them
                    robot.join_motion(STOPPING_S)
                if robot.has_errors:  # only a new press of Arm comes here
                    robot.recover_from_errors()
                self._tracker = franky.JointImpedanceTracker(robot, gains_time_constant=GAINS_TIME_CONSTANT_S, **gains)
            elif not self._tracker.is_running:
                self._has_fault = True
                robot.join_motion(STOPPING_S)  # which raises what ended it
                return
            self._tracker.set_gains(**gains)
            self._tracker.set_target(springs.targets_rad)
        except FAILURES as error:
            self._has_fault = True
            logger.warning("The Franka ended its motion: %s", error)

    def _let_go(self, robot: franky.Robot) -> None:
        """Without waiting, as the tracker's own `stop` would."""
        tracker, self._tracker = self._tracker, None
        with suppress(*FAILURES):
            if tracker is not None and tracker.is_running:
                robot.move(franky.TorqueStopMotion(), asynchronous=True)
