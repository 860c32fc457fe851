"""An open cell of any skill: its robot behind the guard, its camera, and the scene if it is simulated."""

import gc
import multiprocessing
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack, closing
from multiprocessing.connection import Connection
from typing import Generic, TypeVar

import cv2

from pivotcore.hardware.drivers import open_camera
from pivotcore.hardware.interfaces import Camera
from pivotcore.perception.camera_model import Pinhole
from pivotcore.remote import Remote, Ticking
from pivotcore.specs.calibration import PUSHES, Calibration, CameraPose
from pivotcore.specs.console import AnySetup
from pivotcore.trials.eye import Eye, Looking
from pivotcore.trials.interlock import Status

SetupType = TypeVar("SetupType", bound=AnySetup)


class BaseRig(ABC, Generic[SetupType]):
    """Opening it moves nothing."""

    def __init__(self, setup: SetupType, with_controller: bool) -> None:
        self.setup, cell = setup, setup.config.cell
        self.scene: Remote | None = None
        self.calibration = self._first_calibration()
        cv2.setNumThreads(1)  # its pool would compete with the robot's loop for little gain
        with ExitStack() as held:
            ours, theirs = multiprocessing.Pipe() if cell.nature == "simulated" else (None, None)
            if cell.robot.is_simulated:
                self.scene = held.enter_context(closing(Remote("simulation", self._scene_maker(theirs))))
            if with_controller:
                self._load_controller()
            if self.scene:
                self.scene.wait_until_started()
            self.servo = held.enter_context(closing(Remote("robot", self._servo_maker(ours))))
            for end in filter(None, (ours, theirs)):
                end.close()
            self.servo.wait_until_started()
            eye = Eye(self._looking(), self._open_camera, self.calibration.camera, self.servo)
            self.eye = held.enter_context(closing(eye))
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

    @abstractmethod
    def begin_move(self, name: str) -> None:
        """One of `specs.console.MOVES`."""

    @abstractmethod
    def draw_next_world(self) -> None:
        """The next seed gives it. In simulation, `place_object` then lays it out."""

    @abstractmethod
    def place_object(self) -> None: ...

    @abstractmethod
    def _scene_maker(self, pipe: Connection | None) -> Callable[[], Ticking]: ...

    @abstractmethod
    def _servo_maker(self, pipe: Connection | None) -> Callable[[], Ticking]:
        """A simulated robot is at the other end of `pipe`."""

    @abstractmethod
    def _load_controller(self) -> None: ...

    @abstractmethod
    def _looking(self) -> Looking: ...

    @abstractmethod
    def _true_pinhole(self) -> Pinhole:
        """Of a simulated cell."""

    @abstractmethod
    def _simulated_camera(self, scene: Remote) -> Camera: ...

    def _take_next_seed(self) -> None:
        config = self.setup.config.model_copy(update={"seed": self.setup.config.seed + 1})
        self.setup = self.setup.model_copy(update={"config": config})  # type: ignore[assignment]  # it keeps its type

    def _open_camera(self) -> Camera:
        return self._simulated_camera(self.scene) if self.scene else open_camera(self.setup.config.cell.camera)

    def _first_calibration(self) -> Calibration:
        cell, stored = self.setup.config.cell, self.setup.calibration
        digest = cell.setup_digest
        if cell.robot.is_simulated:
            true = self._true_pinhole()
            pose = CameraPose(axes=true.axes.tolist(), position_m=true.position_m.tolist(), error_px=0, error_m=0)
            pushes = {push: 0.0 for push in PUSHES if f"push-{push}" in self.setup.calibration_steps}
            return Calibration(setup_digest=digest, camera=pose, push_errors_deg=pushes)
        return stored if stored and stored.setup_digest == digest else Calibration(setup_digest=digest)
