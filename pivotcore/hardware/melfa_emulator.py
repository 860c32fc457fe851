"""A MELFA controller as far as its packets show, on loopback and in front of a simulated arm."""

import heapq
import itertools
import math
import socket
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from pivotcore.hardware import melfa_packets as wire
from pivotcore.hardware.interfaces import RobotState
from pivotcore.hardware.melfa_packets import Packet, Pose
from pivotcore.specs.cell import Network
from pivotcore.trials.interfaces import Floats

LOOPBACK = "127.0.0.1"
FILTER_S = 0.01  # the third argument of Mxt
OVERSPEED_M_PER_S = 1.0  # about an RV-5AS's 2.16 rad/s at half a metre
TURN_RAD = 0.01  # the simulated arm keeps its orientation, so a command to turn it counts as a fault
FLAGS = (7, 0x00100000)
REORDER_PERIODS = 2.5
LOG_COLUMNS = ("time_s", "command", "x_m", "y_m", "z_m", "alarm")


class Arm(Protocol):
    def state(self) -> RobotState: ...

    def aim(self, target_m: Floats) -> None: ...


class MelfaEmulator:
    """Call `tick` once per period. With `log`, each request appends a row of LOG_COLUMNS to it, as doubles."""

    def __init__(self, arm: Arm, period_s: float, network: Network, seed: int = 0, log: Path | None = None) -> None:
        self.silent = self.monitor_silent = self.sensor_stuck = self.has_ended = False
        self.alarm: str | None = None
        self._arm, self._period_s = arm, period_s
        rng = np.random.default_rng(seed)
        self._control, self._monitor = _Port(network, period_s, rng), _Port(network, period_s, rng)
        self.port, self.monitor_port = self._control.number, self._monitor.number
        self._listener: Any = None  # of the monitor's stream
        state = arm.state()
        self._commanded = Pose(state.commanded_m, wire.angles_of(state.rotation), flags=FLAGS)
        self._filtered_m, self._force_n = state.commanded_m, state.force_n
        self._count = wire.COUNT_RANGE - 1000  # so that every session meets the wrap
        self._log = log and log.open("ab", buffering=0)

    def tick(self) -> None:
        self._count = (self._count + 1) % wire.COUNT_RANGE
        asked = None
        for request, sender in self._control.arrivals():
            self._obey(request)
            self.has_ended = request.command == wire.END
            asked = None if self.has_ended else (request, sender)
        self._move()
        state = self._arm.state()
        if asked and not (self.silent or self.alarm):
            self._control.send(self._reply(asked[0], state), asked[1])
        for request, sender in self._monitor.arrivals():
            self._listener = (
                sender if (request.command, request.first_type) == (wire.START, wire.FORCE_SENSOR) else None
            )
        if not self.sensor_stuck:
            self._force_n = state.force_n
        if self._listener and not self.monitor_silent:
            force = wire.FORCE.pack(*self._force_n, 0, 0, 0)
            self._monitor.send(Packet(wire.START, first_type=wire.FORCE_SENSOR, first=force), self._listener)
        self._control.flush()
        self._monitor.flush()

    def close(self) -> None:
        self._control.socket.close()
        self._monitor.socket.close()
        if self._log:
            self._log.close()

    def _obey(self, request: Packet) -> None:
        target = Pose.unpack(request.first) if request.send_type == wire.COMMANDED_POSE else None
        if request.command == wire.MOVE and not self.alarm:
            if target is None:
                self.alarm = "a move without a finite pose"
            elif target.flags != FLAGS or math.dist(target.angles_rad, self._commanded.angles_rad) > TURN_RAD:
                self.alarm = "a change of configuration or orientation"
            elif not self.silent:
                self._commanded = target
        if self._log:
            position_m = target.position_m if target else np.full(3, np.nan)
            self._log.write(np.array([time.monotonic(), request.command, *position_m, bool(self.alarm)]).tobytes())

    def _move(self) -> None:
        step_m = (self._commanded.position_m - self._filtered_m) * self._period_s / (FILTER_S + self._period_s)
        if np.linalg.norm(step_m) > OVERSPEED_M_PER_S * self._period_s:
            self.alarm = "overspeed"
        if not self.alarm:
            self._filtered_m = self._filtered_m + step_m
            self._arm.aim(self._filtered_m)

    def _reply(self, request: Packet, state: RobotState) -> Packet:
        measured = Pose(state.position_m, wire.angles_of(state.rotation), flags=FLAGS)
        slots = {wire.MEASURED_POSE: measured.pack(), wire.COMMANDED_POSE: self._commanded.pack()}
        first, second = slots.get(request.first_type, b""), slots.get(request.second_type, b"")
        return Packet(0, request.first_type, request.first_type, first, request.second_type, second, self._count)


class _Port:
    """A UDP port behind a bad network."""

    def __init__(self, network: Network, period_s: float, rng: np.random.Generator) -> None:
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind((LOOPBACK, 0))
        self.socket.setblocking(False)
        self.number: int = self.socket.getsockname()[1]
        self._network, self._period_s, self._rng = network, period_s, rng
        self._incoming: list[tuple[float, int, Packet, Any]] = []
        self._outgoing: list[tuple[float, int, Packet, Any]] = []
        self._order = itertools.count()

    def arrivals(self) -> Iterator[tuple[Packet, Any]]:
        with suppress(BlockingIOError):
            while True:
                data, sender = self.socket.recvfrom(2 * wire.PACKET.size)
                if packet := Packet.unpack(data):
                    self._carry(self._incoming, packet, sender)
        return self._due(self._incoming)

    def send(self, packet: Packet, receiver: Any) -> None:
        self._carry(self._outgoing, packet, receiver)

    def flush(self) -> None:
        for packet, receiver in self._due(self._outgoing):
            self.socket.sendto(packet.pack(), receiver)

    def _carry(self, under_way: list[tuple[float, int, Packet, Any]], packet: Packet, peer: Any) -> None:
        if self._rng.random() >= self._network.drop_share:
            overtaken = self._rng.random() < self._network.reorder_share
            due_s = time.monotonic() + self._network.delay_s + overtaken * REORDER_PERIODS * self._period_s
            heapq.heappush(under_way, (due_s, next(self._order), packet, peer))

    @staticmethod
    def _due(under_way: list[tuple[float, int, Packet, Any]]) -> Iterator[tuple[Packet, Any]]:
        while under_way and under_way[0][0] <= time.monotonic():
            yield heapq.heappop(under_way)[2:]
