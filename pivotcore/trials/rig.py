"""An open pivoting cell."""

from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection

import numpy as np

from pivotcore.geometry import FINGER_AXIS
from pivotcore.hardware.drivers import open_robot
from pivotcore.hardware.interfaces import Camera, Frame
from pivotcore.hardware.melfa_emulator import LOOPBACK
from pivotcore.perception.camera_model import Pinhole
from pivotcore.perception.perceiver import Perceiver, Percept
from pivotcore.perception.segmenters import load_segmenter
from pivotcore.perception.views import View
from pivotcore.remote import Remote
from pivotcore.runtime import random_stream
from pivotcore.simulation.live_base import SimRobot
from pivotcore.simulation.live_scene import LiveScene
from pivotcore.specs.calibration import CameraPose
from pivotcore.specs.console import Setup
from pivotcore.specs.world import World, draw_world
from pivotcore.trials.base_rig import BaseRig
from pivotcore.trials.interfaces import Floats
from pivotcore.trials.loop import BACK_OFF_M
from pivotcore.trials.senses import warmed_controller
from pivotcore.trials.servo import Servo


class _BoxLooking:
    def __init__(self, setup: Setup, servo: Remote) -> None:
        self._setup, self._servo = setup, servo
        self._segmenter = load_segmenter(setup.config.cell.perception)

    def perceiver(self, pose: CameraPose, first: Frame) -> Callable[[Frame], Percept]:
        perceiver = Perceiver(self._setup.config.cell, self._setup.task, pose, first, self._segmenter)
        return lambda frame: perceiver.perceive(frame, self._servo.call("status").tip_m)

    def shows_object(self, percept: Percept) -> bool:
        return (percept.mask if self._setup.config.controller == "student" else percept.tag_pose) is not None


class Rig(BaseRig[Setup]):
    def __init__(self, setup: Setup, with_controller: bool = True) -> None:
        self.setup, self.cell = setup, setup.config.cell
        self.view: View | None = None
        self.world = self._draw_world()
        super().__init__(setup, with_controller)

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

    def draw_next_world(self) -> None:
        self._take_next_seed()
        self.world = self._draw_world()

    def place_object(self) -> None:
        if self.scene:
            self.scene.call("place_box", self.world)

    def _draw_world(self) -> World:
        """A real box is taken to be the middle of its ranges."""
        task, rng = self.setup.task, random_stream(self.setup.config.seed, "trial world")
        if not self.cell.robot.is_simulated:
            task = task.model_copy(update={"randomise": False})
        return draw_world(task, rng, self.setup.trained_on)

    def _scene_maker(self, pipe: Connection | None) -> Callable[[], LiveScene]:
        setup = self.setup
        return partial(LiveScene, self.cell, setup.task, setup.trained_on, self.world, setup.config.seed, pipe)

    def _servo_maker(self, pipe: Connection | None) -> Callable[[], Servo]:
        if pipe:
            return partial(Servo, self.cell, partial(SimRobot, pipe))
        spec = self.cell.robot
        if self.scene:
            spec = spec.model_copy(update={"driver": "melfa", "address": LOOPBACK, **self.scene.call("ports")})
        return partial(Servo, self.cell, partial(open_robot, spec))

    def _load_controller(self) -> None:
        self.controller, self.view = warmed_controller(self.setup, self.world)

    def _looking(self) -> _BoxLooking:
        return _BoxLooking(self.setup, self.servo)

    def _true_pinhole(self) -> Pinhole:
        return Pinhole.of(self.setup.task.camera)

    def _simulated_camera(self, scene: Remote) -> Camera:
        from pivotcore.simulation.rgbd_camera import RgbdCamera

        snapshot, rng = partial(scene.call, "snapshot"), random_stream(self.setup.config.seed, "depth noise")
        return RgbdCamera(scene.call("model"), snapshot, self.setup.task.camera, self.cell.perception, rng)
