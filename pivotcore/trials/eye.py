"""The thread that reads the camera and finds the object, so that the control loop waits for neither."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import Protocol

import numpy as np

from pivotcore.hardware.interfaces import Camera, DeviceError, Frame
from pivotcore.perception.perceiver import Percept
from pivotcore.remote import Remote
from pivotcore.specs.calibration import CameraPose
from pivotcore.specs.task import CONTROL_PERIOD_S
from pivotcore.trials.clock import LOOK_PHASE_S, sleep_to_phase

FIRST_FRAME_S = 30.0
CLOSE_S = 3.0  # a camera's SDK can hang while it stops

logger = logging.getLogger(__name__)


class Looking(Protocol):
    """What a skill makes of frames."""

    def perceiver(self, pose: CameraPose, first: Frame) -> Callable[[Frame], Percept]: ...

    def shows_object(self, percept: Percept) -> bool: ...


class Eye:
    def __init__(
        self, looking: Looking, open_camera: Callable[[], Camera], pose: CameraPose | None, servo: Remote
    ) -> None:
        self.pose = pose  # set it to recalibrate
        self.latest: Percept
        self.perception_s = 0.0
        self._looking, self._servo = looking, servo
        self._failure: Exception | None = None
        self._news, self._closing = threading.Condition(), threading.Event()
        self._thread = threading.Thread(target=self._run, args=[open_camera], daemon=True)
        with self._news:
            self._thread.start()
            self._news.wait(FIRST_FRAME_S)
        if not hasattr(self, "latest"):
            self.close()
            raise self._failure or DeviceError("camera: it sends no frames; plug it in again")

    def wait(self, timeout_s: float) -> Percept | None:
        """For the next frame."""
        with self._news:
            return self.latest if self._news.wait(timeout_s) else None

    def shows_object(self, percept: Percept) -> bool:
        return self._looking.shows_object(percept)

    def close(self) -> None:
        self._closing.set()
        self._thread.join(CLOSE_S)

    def _run(self, open_camera: Callable[[], Camera]) -> None:
        try:
            with closing(open_camera()) as camera:
                self._watch(camera)
        except Exception as error:  # the guard then finds the camera frozen
            self._failure = error
            if hasattr(self, "latest"):
                logger.exception("The camera's thread failed")
            with self._news:
                self._news.notify_all()

    def _watch(self, camera: Camera) -> None:
        perceiver, perceiver_pose, last = None, None, None
        due_s = sleep_to_phase(LOOK_PHASE_S)
        while not self._closing.is_set():
            frame = camera.read(CONTROL_PERIOD_S)
            if frame is not None and not _repeats(frame, last):
                last, started_s = frame, time.monotonic()
                if (pose := self.pose) is not None and pose is not perceiver_pose:
                    perceiver, perceiver_pose = self._looking.perceiver(pose, frame), pose
                percept = perceiver(frame) if perceiver else Percept(frame)
                self.perception_s = time.monotonic() - started_s
                self._servo.tell("note_frame", frame.time_s, self.shows_object(percept))
                with self._news:
                    self.latest = percept
                    self._news.notify_all()
            due_s += CONTROL_PERIOD_S
            if time.monotonic() < due_s:  # behind, it takes the next frame at once
                due_s = sleep_to_phase(LOOK_PHASE_S)
            else:
                due_s = time.monotonic() - time.monotonic() % CONTROL_PERIOD_S


def _repeats(frame: Frame, last: Frame | None) -> bool:
    """Live depth is never the same twice."""
    return last is not None and np.array_equal(frame.depth_m[::8], last.depth_m[::8])
