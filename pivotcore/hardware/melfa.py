"""Mitsubishi MELFA arms: positions over real-time external control, and force from the real-time monitor."""

import math
import select
import socket
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from pivotcore.hardware import melfa_packets as wire
from pivotcore.hardware.interfaces import DeviceError, RobotState
from pivotcore.hardware.melfa_packets import Packet, Pose
from pivotcore.specs.cell import RobotSpec
from pivotcore.trials.interfaces import Floats

CONNECT_S = 3.0
REPLY_PERIODS = 2
SHORTEST_PERIODS = 0.8  # replies set the pace, but a burst of late ones must not hurry it
END_REPEATS = 5  # UDP may lose any one
QUERY = Packet(first_type=wire.MEASURED_POSE, second_type=wire.COMMANDED_POSE)

NO_REPLY = (
    "the robot at {address} does not answer on UDP port {port}. Check that the controller is in AUTOMATIC, that its "
    "program is running and has reached Mxt, and that its Open statement names this PC's address"
)
NO_FORCE = "the robot at {address} sends no force on UDP port {monitor_port}. Check that its real-time monitor is on"


class Melfa:
    def __init__(self, spec: RobotSpec) -> None:
        self.period_s = spec.period_s
        self._control, self._monitor = _Line(spec.address, spec.port), _Line(spec.address, spec.monitor_port)
        self._held: Pose | None = None  # all but the position is sent back as the controller last commanded it
        self._force_n: Floats = np.zeros(3)
        self._force_time_s = self._sent_s = -math.inf
        self._count: int | None = None
        self._connect(spec)

    def exchange(self, target_m: Floats | None) -> RobotState | None:
        request = QUERY
        if target_m is not None and self._held is not None:
            target = replace(self._held, position_m=target_m).pack()
            request = replace(QUERY, command=wire.MOVE, send_type=wire.COMMANDED_POSE, first=target)
        time.sleep(max(0.0, self._sent_s + SHORTEST_PERIODS * self.period_s - time.monotonic()))
        self._control.send(request)
        self._sent_s = time.monotonic()
        poses = self._newest_poses(self._sent_s + REPLY_PERIODS * self.period_s)
        self._read_force()
        if poses is None:
            return None
        measured, commanded = poses
        if target_m is None:
            self._held = commanded
        rotation = wire.rotation_of(measured.angles_rad)
        return RobotState(measured.position_m, rotation, commanded.position_m, self._force_n, self._force_time_s)

    def close(self) -> None:
        for _ in range(END_REPEATS):
            for line in (self._control, self._monitor):
                line.send(Packet(command=wire.END))
            time.sleep(self.period_s)
        self._control.socket.close()
        self._monitor.socket.close()

    def _connect(self, spec: RobotSpec) -> None:
        deadline_s = time.monotonic() + CONNECT_S
        while self._held is None or math.isinf(self._force_time_s):
            if time.monotonic() > deadline_s:
                self.close()
                raise DeviceError((NO_FORCE if self._held else NO_REPLY).format_map(spec.model_dump()))
            if math.isinf(self._force_time_s):
                self._monitor.send(Packet(command=wire.START, first_type=wire.FORCE_SENSOR))
            self.exchange(None)

    def _newest_poses(self, deadline_s: float) -> tuple[Pose, Pose] | None:
        newest = None
        while newest is None and self._control.wait(deadline_s):
            for reply in self._control.drain():
                measured, commanded = Pose.unpack(reply.first), Pose.unpack(reply.second)
                as_asked = (reply.first_type, reply.second_type) == (QUERY.first_type, QUERY.second_type)
                if as_asked and measured and commanded and reply.is_newer_than(self._count):
                    newest, self._count = (measured, commanded), reply.count
        return newest

    def _read_force(self) -> None:
        for packet in self._monitor.drain():
            force_n = wire.FORCE.unpack(packet.first)[:3]
            if packet.first_type == wire.FORCE_SENSOR and math.isfinite(sum(force_n)):
                self._force_n, self._force_time_s = np.array(force_n), time.monotonic()


class _Line:
    """A connected UDP socket, so the system drops packets from other senders. A network error counts as silence."""

    def __init__(self, address: str | None, port: int) -> None:
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.setblocking(False)
        try:
            self.socket.connect((address, port))
        except OSError as error:
            self.socket.close()
            raise DeviceError(f"robot.address: {address}: {error.strerror}") from None

    def send(self, packet: Packet) -> None:
        with suppress(OSError):
            self.socket.send(packet.pack())

    def wait(self, deadline_s: float) -> bool:
        return bool(select.select([self.socket], [], [], max(0.0, deadline_s - time.monotonic()))[0])

    def drain(self) -> Iterator[Packet]:
        with suppress(OSError):
            while True:
                if packet := Packet.unpack(self.socket.recv(2 * wire.PACKET.size)):
                    yield packet
