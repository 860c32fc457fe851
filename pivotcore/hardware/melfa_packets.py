"""The 196-byte packets of a MELFA controller's real-time external control (MXT) and its real-time monitor.

The layout is that of `rt_exc_def.hpp` in Mitsubishi Electric's melfa_ros2_driver. The monitor's packet puts its
command, first data type and first slot at the same offsets.
"""

import math
import struct
from dataclasses import dataclass
from typing import Self

import numpy as np

from pivotcore.trials.interfaces import Floats

PACKET = struct.Struct("<4H40s6HI2H40s2H40s2H40s")
POSE, FORCE = struct.Struct("<8f2I"), struct.Struct("<6f16x")

NO_MOTION, MOVE, START, END = 0, 1, 1, 255
NO_DATA, COMMANDED_POSE, MEASURED_POSE, FORCE_SENSOR = 0, 1, 7, 101
COUNT_RANGE, MOST_OVERTAKEN = 2**32, 300


@dataclass(frozen=True)
class Packet:
    """Of the four slots, this driver uses the first two."""

    command: int = NO_MOTION
    send_type: int = NO_DATA
    first_type: int = NO_DATA
    first: bytes = b""
    second_type: int = NO_DATA
    second: bytes = b""
    count: int = 0  # the controller's own; it says nothing of which request is answered

    def pack(self) -> bytes:
        head, signals, unused_slot = (self.command, self.send_type, self.first_type, 0), (0,) * 6, (0, 0, b"")
        return PACKET.pack(*head, self.first, *signals, self.count, self.second_type, 0, self.second, *unused_slot * 2)

    @classmethod
    def unpack(cls, data: bytes) -> Self | None:
        if len(data) != PACKET.size:
            return None
        command, send_type, first_type, _, first, *_, count, second_type, _, second = PACKET.unpack(data)[:15]
        return cls(command, send_type, first_type, first, second_type, second, count)

    def is_newer_than(self, count: int | None) -> bool:
        """A count far behind is not a late packet: the controller's program has been started again."""
        return count is None or (count - self.count) % COUNT_RANGE > MOST_OVERTAKEN


@dataclass(frozen=True)
class Pose:
    position_m: Floats
    angles_rad: tuple[float, float, float]  # A, B, C
    extra_axes: tuple[float, float] = (0.0, 0.0)
    flags: tuple[int, int] = (0, 0)  # the arm's configuration, and each joint's turns

    def pack(self) -> bytes:
        return POSE.pack(*self.position_m * 1000, *self.angles_rad, *self.extra_axes, *self.flags)

    @classmethod
    def unpack(cls, slot: bytes) -> Self | None:
        values = POSE.unpack(slot)
        if not math.isfinite(sum(values)):
            return None
        return cls(np.array(values[:3]) / 1000, values[3:6], values[6:8], values[8:])


def rotation_of(angles_rad: tuple[float, float, float]) -> Floats:
    """Rz(C) Ry(B) Rx(A)."""
    (ca, sa), (cb, sb), (cc, sc) = ((math.cos(angle), math.sin(angle)) for angle in angles_rad)
    return np.array(
        [
            [cc * cb, cc * sb * sa - sc * ca, cc * sb * ca + sc * sa],
            [sc * cb, sc * sb * sa + cc * ca, sc * sb * ca - cc * sa],
            [-sb, cb * sa, cb * ca],
        ]
    )


def angles_of(rotation: Floats) -> tuple[float, float, float]:
    pitch_rad = math.atan2(-rotation[2, 0], math.hypot(rotation[0, 0], rotation[1, 0]))
    return math.atan2(rotation[2, 1], rotation[2, 2]), pitch_rad, math.atan2(rotation[1, 0], rotation[0, 0])
