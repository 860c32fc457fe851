"""An open Panda cell."""

import time
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from typing import cast

import numpy as np

from pivotcore.hardware.drivers import open_joint_robot
from pivotcore.hardware.interfaces import Camera, Frame
from pivotcore.perception.camera_model import Pinhole
from pivotcore.perception.perceiver import Percept
from pivotcore.rearrange.cell.cloud import CloudFinder, CloudPercept
from pivotcore.rearrange.cell.guard import JointStatus
from pivotcore.rearrange.cell.servo import JointServo
from pivotcore.rearrange.cell.sim_camera import SimCamera, lens_of
from pivotcore.rearrange.cell.sim_scene import SimScene
from pivotcore.rearrange.cell.view import View
from pivotcore.rearrange.interfaces import Controller
from pivotcore.rearrange.kinematics import arm_at
from pivotcore.rearrange.scene import TIMESTEP_S
from pivotcore.rearrange.shapes import Shape
from pivotcore.rearrange.worlds import World, draw_body, draw_world, shape_set
from pivotcore.remote import Remote
from pivotcore.runtime import random_stream
from pivotcore.simulation.live_base import SimRobot
from pivotcore.specs.calibration import CameraPose
from pivotcore.specs.console import PandaSetup
from pivotcore.specs.errors import InputError
from pivotcore.specs.panda_cell import CloudMargins
from pivotcore.trials.base_rig import BaseRig
from pivotcore.trials.interfaces import Floats

BACK_OFF_M = np.array([0, 0, 0.05])
CLOCK_ERROR_S = 0.01  # between the camera's and the robot's
LIVE_STRIDE = 2
SETTLING_S, FRAME_WAIT_S = 0.3, 1.0
SHOWN_NAMES = 5


class _CloudLooking:
    def __init__(self, margins: CloudMargins, servo: Remote) -> None:
        self._margins, self._servo = margins, servo

    def perceiver(self, pose: CameraPose, first: Frame, stride: int = LIVE_STRIDE) -> Callable[[Frame], CloudPercept]:
        pinhole = Pinhole(first.intrinsics, np.array(pose.axes), np.array(pose.position_m))
        finder = CloudFinder(pinhole, first.depth_m.shape, self._margins, stride)

        def perceive(frame: Frame) -> CloudPercept:
            times_s = frame.time_s - CLOCK_ERROR_S, frame.time_s + CLOCK_ERROR_S
            return finder.perceive(frame, arm_at(self._servo.call("joints_at", times_s)))

        return perceive

    def shows_object(self, percept: Percept) -> bool:
        return percept.mask is not None


class PandaRig(BaseRig[PandaSetup]):
    """A simulated cell keeps one object for as long as it is open, and draws a start and a goal from each seed."""

    controller: Controller
    shape: Shape  # these two only in simulation
    world: World

    def __init__(self, setup: PandaSetup, with_controller: bool = True) -> None:
        self.setup, self.cell = setup, setup.config.cell
        if self.cell.robot.is_simulated:
            self._draw_object()
        super().__init__(setup, with_controller)

    def status(self) -> JointStatus:
        return cast(JointStatus, super().status())

    @property
    def object_name(self) -> str:
        return self.shape.name if self.cell.robot.is_simulated else self.setup.config.object

    def begin_move(self, name: str) -> None:
        """Its home is its start."""
        if name == "back-off":
            self.servo.call("move", [self.status().tip_m + BACK_OFF_M])
        else:
            self.servo.call("go_home")

    def draw_next_world(self) -> None:
        self._take_next_seed()
        if self.scene:
            rng = random_stream(self.setup.config.seed, "trial world")
            self.world = draw_world(self.setup.task, self.world.body, rng.random(), rng)

    def place_object(self, at_goal: bool = False) -> None:
        if self.scene:
            self.scene.call("place_object", self.world.goal if at_goal else self.world.start)
            time.sleep(SETTLING_S)

    def look(self) -> View:
        """At full resolution, in a frame that is yet to be taken."""
        if self.calibration.camera is None:
            raise InputError("Find the camera with the printed sheet first.")
        *_, percept = (self.eye.wait(FRAME_WAIT_S + self.cell.limits.camera_age_s) for _ in range(2))
        if percept is None:
            raise InputError("The camera sends no frames.")
        return View.of(self._looking().perceiver(self.calibration.camera, percept.frame, 1)(percept.frame))

    def true_pose(self) -> Floats | None:
        return self.scene.call("snapshot").pose if self.scene else None

    def _draw_object(self) -> None:
        """The first seed gives its size and physics, and its shape unless that is named."""
        task, config = self.setup.task, self.setup.config
        shapes, rng = shape_set(task.object.source).shapes, random_stream(config.seed, "trial object")
        names = [shape.name for shape in shapes]
        if config.object and config.object not in names:
            raise InputError(
                f"object: the task has no {config.object!r}; its shapes begin {', '.join(names[:SHOWN_NAMES])}"
            )
        number = names.index(config.object) if config.object else int(rng.integers(len(shapes)))
        self.shape, self.world = shapes[number], draw_world(task, draw_body(task, number, rng), rng.random(), rng)

    def _scene_maker(self, pipe: Connection | None) -> Callable[[], SimScene]:
        return partial(SimScene, self.shape, self.world, self.setup.config.seed, pipe)

    def _servo_maker(self, pipe: Connection | None) -> Callable[[], JointServo]:
        robot = partial(SimRobot, pipe, TIMESTEP_S) if pipe else partial(open_joint_robot, self.cell.robot)
        return partial(JointServo, self.cell, self.setup.trained_on.robot, robot)

    def _load_controller(self) -> None:
        import torch

        from pivotcore.rearrange.student import Student, warmed_controller

        torch.set_num_threads(1)  # more would compete with the robot's loop
        self.controller = warmed_controller(Student.load(self.setup.inputs["student"]))

    def _looking(self) -> _CloudLooking:
        return _CloudLooking(self.cell.perception, self.servo)

    def _true_pinhole(self) -> Pinhole:
        return Pinhole.of(lens_of(self.setup.task))

    def _simulated_camera(self, scene: Remote) -> Camera:
        pieces_m = [piece.vertices * self.world.body.radius_m for piece in self.shape.pieces]
        rng = random_stream(self.setup.config.seed, "depth noise")
        return SimCamera(pieces_m, partial(scene.call, "snapshot"), lens_of(self.setup.task), self.cell.camera, rng)
