"""The MELFA driver against the emulator, packet by packet."""

import socket
import struct
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from pivotcore.hardware import melfa
from pivotcore.hardware import melfa_packets as wire
from pivotcore.hardware.conformance import check_robot
from pivotcore.hardware.drivers import open_robot
from pivotcore.hardware.interfaces import DeviceError
from pivotcore.hardware.melfa_packets import Packet, Pose
from pivotcore.specs.stops import Cause
from pivotcore.trials.servo import Servo
from tests.web.processes import wait_for

from .parts import Emulated, Received, assert_braked


@pytest.fixture
def emulated(tmp_path):
    with Emulated(tmp_path / "commands") as running:
        yield running


def servo_of(cell):
    return closing(Servo(cell, lambda: open_robot(cell.robot)))


def tick_until(servo, condition):
    deadline_s = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline_s
        servo.renew_lease(time.monotonic())
        servo.note_frame(time.monotonic(), True)
        servo.tick()


def start_moving(servo, travel_m):
    servo.zero_force()
    servo.renew_lease(time.monotonic())
    servo.note_frame(time.monotonic(), True)
    servo.arm(time.monotonic())
    start_m = servo.status().tip_m
    servo.move([start_m + np.array(travel_m)])
    tick_until(servo, lambda: np.linalg.norm(servo.status().tip_m - start_m) > 0.005)
    return start_m


def test_fields_lie_at_the_offsets_of_the_vendors_header():
    pose = Pose(np.array([0.1, -0.2, 0.3]), (0.5, 0.25, -1.0), flags=(7, 0x100000))
    data = Packet(wire.MOVE, 1, 7, pose.pack(), second_type=1, second=b"\x09", count=77).pack()
    assert len(data) == 196
    assert struct.unpack_from("<3H", data) == (1, 1, 7)
    assert struct.unpack_from("<6f", data, 8) == (100, -200, 300, 0.5, 0.25, -1)
    assert struct.unpack_from("<2I", data, 40) == (7, 0x100000)
    assert struct.unpack_from("<IHxxB", data, 60) == (77, 1, 9)
    assert (Packet.unpack(data).count, Packet.unpack(data).second_type, Packet.unpack(data[:-1])) == (77, 1, None)


def test_angles_turn_about_fixed_x_then_y_then_z():
    for angles in np.random.default_rng(0).uniform(-1.5, 1.5, (20, 3)):
        assert wire.rotation_of(angles) == pytest.approx(Rotation.from_euler("xyz", angles).as_matrix())
        assert wire.angles_of(wire.rotation_of(angles)) == pytest.approx(angles)


def test_the_driver_conforms_and_ends_its_session(emulated):
    check_robot(open_robot(emulated.cell().robot), may_move=True)
    wait_for(lambda: emulated.emulator.has_ended)
    assert emulated.emulator.alarm is None


@pytest.mark.parametrize(
    ("spoil", "rule"),
    [
        (lambda state: replace(state, position_m=state.position_m * 1000), "metres"),
        (lambda state: replace(state, rotation=-state.rotation), "rotation matrix"),
        (lambda state: replace(state, force_time_s=time.time()), "monotonic"),
    ],
)
def test_a_faulty_driver_does_not_conform(emulated, spoil, rule):
    class Faulty(melfa.Melfa):
        def exchange(self, target_m):
            return (state := super().exchange(target_m)) and spoil(state)

    with pytest.raises(DeviceError, match=rule):
        check_robot(Faulty(emulated.cell().robot))


@pytest.mark.parametrize(("fault", "advice"), [("silent", "AUTOMATIC"), ("monitor_silent", "real-time monitor")])
def test_no_answer_fails_once_with_what_to_check(emulated, fault, advice):
    setattr(emulated.emulator, fault, True)
    with pytest.raises(DeviceError, match=advice):
        open_robot(emulated.cell().robot)


def test_a_step_in_the_target_trips_the_emulator_into_silence(emulated):
    with closing(open_robot(emulated.cell().robot)) as robot:
        start_m = wait_for(lambda: robot.exchange(None)).commanded_m
        robot.exchange(start_m + np.array([0, 0, 0.02]))
        assert wait_for(lambda: emulated.emulator.alarm) == "overspeed"
        assert not any([robot.exchange(start_m) for _ in range(20)][2:])
    assert emulated.arm.target_m == pytest.approx(start_m)


def test_bad_replies_and_strangers_are_ignored(emulated):
    with closing(open_robot(emulated.cell().robot)) as robot, socket.socket(type=socket.SOCK_DGRAM) as stranger:
        emulated.emulator.silent = True
        wait_for(lambda: not any(robot.exchange(None) for _ in range(10)))
        ours, theirs = robot._control.socket.getsockname(), emulated.emulator._control.socket
        pose = Pose(np.zeros(3), (0, 0, 0))
        good = Packet(0, 7, 7, pose.pack(), 1, pose.pack(), count=(robot._count + 1) % wire.COUNT_RANGE)
        not_finite = replace(good, first=replace(pose, position_m=np.full(3, np.nan)).pack())
        stranger.sendto(good.pack(), ours)
        for bad in (
            replace(good, first_type=8),
            replace(good, count=(robot._count - 3) % wire.COUNT_RANGE),
            not_finite,
        ):
            theirs.sendto(bad.pack(), ours)
        theirs.sendto(good.pack() + b"\0", ours)
        assert robot.exchange(None) is None
        theirs.sendto(good.pack(), ours)
        assert not robot.exchange(None).position_m.any()


def test_a_move_arrives_through_a_network_that_drops_delays_and_reorders(tmp_path):
    with Emulated(tmp_path / "log", drop_share=0.1, reorder_share=0.1, delay_s=0.004) as emulated:
        with servo_of(emulated.cell()) as servo:
            start_m = start_moving(servo, [0, 0.03, 0])
            tick_until(servo, lambda: not servo.status().is_moving)
            assert servo.status().stop is None
            assert servo.status().tip_m == pytest.approx(start_m + np.array([0, 0.03, 0]), abs=1e-4)
        steps_m = Received.read(emulated.log).velocities_m_per_s[:, 1]
        assert steps_m.min() < 0 < 0.075 < steps_m.max(), "no packet was overtaken, or none lost"
        assert emulated.emulator.alarm is None


def test_the_target_waits_for_a_robot_that_is_briefly_silent(emulated):
    with servo_of(emulated.cell()) as servo:
        start_moving(servo, [0, 0.05, 0])
        emulated.emulator.silent, since_s = True, time.monotonic()
        for _ in range(60):
            servo.tick()
        assert np.ptp(Received.read(emulated.log, since_s).target_m[:, 1]) < 0.001
        emulated.emulator.silent = False
        tick_until(servo, lambda: not servo.status().is_moving)
        assert (servo.status().stop, emulated.emulator.alarm) == (None, None)


@pytest.mark.parametrize(
    ("cause", "overrides", "shift_m"),
    [
        (Cause.SPEED, {"limits.speed_m_per_s": 0.05, "limits.guarded_speed_m_per_s": 0.02}, 0.15),
        (Cause.YIELDS_TWICE, {"robot.stiffness_by": "admittance"}, 0.015),
    ],
)
def test_an_arm_that_leaves_its_target_is_stopped(emulated, cause, overrides, shift_m):
    with servo_of(cell := emulated.cell(overrides)) as servo:
        start_moving(servo, [0, 0.1, 0])
        emulated.arm.shift_m = np.array([0, 0, shift_m])
        tick_until(servo, lambda: not servo.is_commanding)
        assert servo.status().stop.cause == cause
    assert_braked(emulated.log, 0, cell.limits)


def test_a_driver_that_reports_nan_counts_as_silent(emulated):
    with servo_of(emulated.cell({"robot.stiffness_by": "admittance", "limits.robot_silence_s": 1.0})) as servo:
        start_moving(servo, [0, 0.1, 0])
        exchange = servo._robot.exchange
        servo._robot.exchange = lambda target_m: (
            (own := exchange(target_m)) and replace(own, force_n=own.force_n * np.nan)
        )
        tick_until(servo, lambda: not servo.is_commanding)
        assert servo.status().stop.cause == Cause.ROBOT_SILENT
    assert_braked(emulated.log, 0)


def test_one_robot_has_one_user(emulated):
    with servo_of(emulated.cell()), pytest.raises(DeviceError, match="in use"):
        servo_of(emulated.cell({"name": "another-name"}))
    with servo_of(emulated.cell()):
        pass
