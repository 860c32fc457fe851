"""What a lab implements to add an arm or a camera. Times are readings of `time.monotonic`."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from pivotcore.perception.camera_model import Intrinsics
from pivotcore.specs.errors import InputError
from pivotcore.trials.interfaces import Floats


class DeviceError(InputError):
    """A device cannot be used. The message says what to check."""


@dataclass(frozen=True)
class RobotState:
    position_m: Floats  # of the flange in the base frame, as measured
    rotation: Floats  # 3 x 3; its columns are the flange's axes in the base frame
    commanded_m: Floats  # the position that the controller now aims at, from which motion starts without a jump
    force_n: Floats  # the sensor's three channels, as they come
    force_time_s: float  # when that sample arrived; it stands still if the stream does


class Robot(Protocol):
    """Made from a `specs.cell.RobotSpec`, without moving. Limits, interpolation and stops are not its concern."""

    period_s: float

    def exchange(self, target_m: Floats | None) -> RobotState | None:
        """Send one flange position, at the orientation that the arm had, or with None ask for no motion.

        Take about one period. Return the newest state, or None if the robot did not answer in time.
        """

    def close(self) -> None:
        """End the session, with the arm left where it is. It may be called twice."""


@dataclass(frozen=True)
class JointState:
    joints_rad: Floats
    speeds_rad_per_s: Floats
    force_n: Floats  # of the hand on its surroundings, in the base frame
    force_time_s: float  # when that sample arrived
    has_fault: bool = False  # the robot's own controller has ended the motion that was asked for


@dataclass(frozen=True)
class Springs:
    """Joint impedance: each has a value per joint."""

    targets_rad: Floats
    stiffness_nm_per_rad: Floats
    damping_nm_s_per_rad: Floats


class JointRobot(Protocol):
    """A Franka arm, made from a `specs.panda_cell.PandaRobot` without moving. Otherwise it is like a `Robot`."""

    period_s: float

    def exchange(self, springs: Springs | None) -> JointState | None:
        """With None, its own controller holds it. After a fault, springs move nothing until None has been sent."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Frame:
    colour: NDArray[np.uint8]  # rows, columns, RGB; free of lens distortion
    depth_m: NDArray[np.float32]  # along the line of sight, aligned with the colour image; 0 where unknown
    intrinsics: Intrinsics
    time_s: float  # when it was taken


class Camera(Protocol):
    """Made from a `specs.cell.CameraDevice`. One thread, never the control loop's, makes, reads and closes it."""

    def read(self, timeout_s: float) -> Frame | None:
        """The newest frame that was not returned before, in arrays of its own. None if none came in time."""

    def close(self) -> None: ...
