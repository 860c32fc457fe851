"""Finding a driver by its entry point, and keeping a robot to one user at a time."""

import socket
from importlib.metadata import entry_points
from typing import Any

from pivotcore.hardware.interfaces import Camera, DeviceError, Robot
from pivotcore.specs.cell import CameraSpec, RobotSpec


def open_robot(spec: RobotSpec) -> Robot:
    robot: Robot = _driver("robot", spec.driver)(spec)
    return robot


def open_camera(spec: CameraSpec) -> Camera:
    camera: Camera = _driver("camera", spec.driver)(spec)
    return camera


def lock_robot(spec: RobotSpec) -> socket.socket:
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


def _driver(device: str, name: str) -> Any:
    installed = entry_points(group=f"pivotlab.{device}s")
    if name not in installed.names:
        raise DeviceError(
            f"{device}.driver: {name!r} is not installed; these are: {', '.join(sorted(installed.names))}"
        )
    try:
        return installed[name].load()
    except ImportError as error:
        raise DeviceError(f"{device}.driver: {name} cannot be loaded ({error}); see docs/cells.md") from None
