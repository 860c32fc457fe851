"""Finding a driver by its entry point, and keeping a robot to one user at a time."""

import socket
from importlib.metadata import entry_points
from typing import Any

from pivotcore.hardware.interfaces import Camera, DeviceError, JointRobot, Robot
from pivotcore.specs.cell import CameraDevice, RobotDevice, RobotSpec
from pivotcore.specs.panda_cell import PandaRobot


def open_robot(spec: RobotSpec) -> Robot:
    robot: Robot = _driver("robot", "robots", spec.driver)(spec)
    return robot


def open_joint_robot(spec: PandaRobot) -> JointRobot:
    robot: JointRobot = _driver("robot", "joint_robots", spec.driver)(spec)
    return robot


def open_camera(spec: CameraDevice) -> Camera:
    camera: Camera = _driver("camera", "cameras", spec.driver)(spec)
    return camera


def lock_robot(spec: RobotDevice) -> socket.socket:
    """Held until the socket is closed or the process ends, however it ends.

    The lock is a name among Linux's abstract sockets, which all users, folders and installations of a machine share.
    """
    lock = socket.socket(socket.AF_UNIX)
    try:
        lock.bind(f"\0pivotlab robot {spec.address}")
    except OSError:
        lock.close()
        raise DeviceError(f"robot.address: {spec.address} is in use by a console or another `pivotlab trial`") from None
    return lock


def _driver(device: str, group: str, name: str) -> Any:
    installed = entry_points(group=f"pivotlab.{group}")
    if name not in installed.names:
        raise DeviceError(
            f"{device}.driver: {name!r} is not installed; these are: {', '.join(sorted(installed.names))}"
        )
    try:
        return installed[name].load()
    except ImportError as error:
        raise DeviceError(f"{device}.driver: {name} cannot be loaded ({error}); see docs/cells.md") from None
