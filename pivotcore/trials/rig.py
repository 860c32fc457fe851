"""An open cell: its robot behind the guard, its camera, the controller, and the scene if it is simulated."""

import gc
import multiprocessing
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial

import cv2
import numpy as np

from pivotcore.geometry import FINGER_AXIS
from pivotcore.hardware.drivers import open_camera, open_robot
from pivotcore.hardware.interfaces import Camera, Robot
from pivotcore.hardware.melfa_emulator import LOOPBACK
from pivotcore.perception.camera_model import Pinhole
from pivotcore.perception.views import View
from pivotcore.remote import Remote
from pivotcore.runtime import random_stream
from pivotcore.simulation.live_scene import LiveScene, SimRobot
from pivotcore.specs.calibration import Calibration, CameraPose
from pivotcore.specs.console import Setup
from pivotcore.specs.world import World, draw_world
from pivotcore.trials.eye import Eye
from pivotcore.trials.guard import Status
from pivotcore.trials.interfaces import Floats
from pivotcore.trials.loop import BACK_OFF_M
from pivotcore.trials.senses import warmed_controller
from pivotcore.trials.servo import Servo


class Rig:
    """Opening it moves nothing."""

    def __init__(self, setup: Setup, with_controller: bool = True) -> None:
        self.setup, self.cell = setup, setup.config.cell
        self.scene: Remote | None = None
        self.view: View | None = None
        self.world = self._draw_world()
        self.calibration = self._first_calibration()
        cv2.setNumThreads(1)  # its pool would compete with the robot's loop for little gain
        with ExitStack() as held:
            ours, theirs = multiprocessing.Pipe() if self.cell.robot.driver == "sim" else (None, None)
            if self.cell.robot.is_simulated:
                scene = partial(
                    LiveScene, self.cell, setup.task, setup.trained_on, self.world, setup.config.seed, theirs
                )
                self.scene = held.enter_context(closing(Remote("simulation", scene)))
            if with_controller:
                self.controller, self.view = warmed_controller(setup, self.world)
            robot: Callable[[], Robot] = partial(SimRobot, ours) if ours else self._robot_driver()
            if self.scene:
                self.scene.wait_until_started()
            self.servo = held.enter_context(closing(Remote("robot", partial(Servo, self.cell, robot))))
            for end in filter(None, (ours, theirs)):
                end.close()
            self.servo.wait_until_started()
            self.eye = held.enter_context(closing(Eye(setup, self._open_camera, self.calibration.camera, self.servo)))
            if self.scene:
                self.servo.call("zero_force")
            self._held = held.pop_all()
        gc.freeze()  # or each full collection walks all of torch, for longer than a control period

    def close(self) -> None:
        self.servo.tell("disarm")  # before the camera, which may take long
        self._held.close()

    def status(self) -> Status:
        status: Status = self.servo.call("status")
        return status

    @property
    def start_m(self) -> Floats:
        return np.array([0, self.world.start_y_m, self.world.start_z_m])

    def begin_move(self, name: str) -> None:
        """Up before across, and across before down, so that the finger stays clear of the box."""
        tip_m = self.status().tip_m
        if name == "back-off":
            self.servo.call("move", [tip_m + BACK_OFF_M * np.array([0, *FINGER_AXIS])])
            return
        goal_m = self.start_m if name == "go-to-start" else np.array(self.cell.limits.home_m)
        corner_m = [*tip_m[:2], goal_m[2]] if goal_m[2] > tip_m[2] else [*goal_m[:2], tip_m[2]]
        self.servo.call("move", [np.array(corner_m), goal_m])

    def draw_next_box(self) -> None:
        """The next seed gives it, and the next start. In simulation, `place_box` then lays it on the table."""
        config = self.setup.config.model_copy(update={"seed": self.setup.config.seed + 1})
        self.setup = self.setup.model_copy(update={"config": config})
        self.world = self._draw_world()

    def place_box(self) -> None:
        if self.scene:
            self.scene.call("place_box", self.world)

    def _draw_world(self) -> World:
        """A real box is taken to be the middle of its ranges."""
        task, rng = self.setup.task, random_stream(self.setup.config.seed, "trial world")
        if not self.cell.robot.is_simulated:
            task = task.model_copy(update={"randomise": False})
        return draw_world(task, rng, self.setup.trained_on)

    def _first_calibration(self) -> Calibration:
        stored, digest = self.setup.calibration, self.cell.setup_digest
        if self.cell.robot.is_simulated:
            true = Pinhole.of(self.setup.task.camera)
            pose = CameraPose(axes=true.axes.tolist(), position_m=true.position_m.tolist(), error_px=0, error_m=0)
            return Calibration(setup_digest=digest, camera=pose, push_errors_deg={"wall": 0, "table": 0})
        return stored if stored and stored.setup_digest == digest else Calibration(setup_digest=digest)

    def _robot_driver(self) -> Callable[[], Robot]:
        spec = self.cell.robot
        if self.scene:
            spec = spec.model_copy(update={"driver": "melfa", "address": LOOPBACK, **self.scene.call("ports")})
        return partial(open_robot, spec)

    def _open_camera(self) -> Camera:
        if self.scene is None:
            return open_camera(self.cell.camera)
        from pivotcore.simulation.rgbd_camera import RgbdCamera

        snapshot, rng = partial(self.scene.call, "snapshot"), random_stream(self.setup.config.seed, "depth noise")
        return RgbdCamera(self.scene.call("model"), snapshot, self.setup.task.camera, self.cell.perception, rng)
