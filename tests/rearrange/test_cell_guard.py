"""The Panda's safety rules on a clock of their own, with an arm that follows its springs with a lag."""

import numpy as np
import pytest

from pivotcore.hardware.interfaces import JointState
from pivotcore.rearrange.cell.guard import Hand, JointGuard
from pivotcore.rearrange.kinematics import HIGHEST_RAD, HOME_RAD, arm_at
from pivotcore.specs.errors import InputError
from pivotcore.specs.panda_cell import HOME_TIP_M, PandaLimits, parse_cell
from pivotcore.specs.rearrange import Panda
from pivotcore.specs.stops import Cause

from .cell_parts import command_of, panda_values

PERIOD_S, LAG_S = 0.0125, 0.12


class Bench:
    def __init__(self, **limits):
        self.now_s, self.joints_rad, self.speeds, self.force_n = 0.0, HOME_RAD, np.zeros(7), np.zeros(3)
        self.has_fault, self.answers, self.attended, self.has_frames, self.shows_object = False, True, True, True, True
        self.guard = JointGuard(PandaLimits(**limits), Panda(), PERIOD_S, self._hand(), self.now_s)
        self.guard.zero_force()
        self.run(0.1)

    def _hand(self):
        return Hand.of(JointState(self.joints_rad, self.speeds, self.force_n, self.now_s, self.has_fault))

    def run(self, seconds, command=None):
        """Returns where the springs that were sent had the fingertips rest."""
        rests_m = []
        for tick in range(round(seconds / PERIOD_S)):
            self.now_s += PERIOD_S
            if command and tick % 8 == 0:
                self.guard.follow(command)
            if springs := self.guard.springs():
                rests_m.append(arm_at(springs.targets_rad[None]).tip_m[0])
            self.speeds = (springs.targets_rad - self.joints_rad) / LAG_S if springs else np.zeros(7)
            self.joints_rad = self.joints_rad + self.speeds * PERIOD_S
            self.guard.sense(self._hand() if self.answers else None, self.now_s)
            if self.has_frames:
                self.guard.note_frame(self.now_s, self.shows_object)
            if self.attended:
                self.guard.renew_lease(self.now_s)
        return np.array(rests_m)

    def armed(self):
        self.guard.arm(self.now_s)
        return self

    @property
    def cause(self):
        return (stop := self.guard.status().stop) and stop.cause

    @property
    def tip_m(self):
        return self.guard.status().tip_m


def test_nothing_moves_unasked():
    bench = Bench()
    assert len(bench.run(0.5, command_of(0.05, 0, 0))) == 0
    with pytest.raises(InputError, match="only while it is armed"):
        bench.guard.go_home()
    bench.guard.withdraw()
    assert np.ptp(bench.armed().run(0.5), axis=0).max() == 0
    assert bench.tip_m == pytest.approx(HOME_TIP_M, abs=1e-3)


@pytest.mark.parametrize(
    ("cause", "fault"),
    [
        (Cause.LEASE_LOST, {"attended": False}),
        (Cause.CAMERA_FROZEN, {"has_frames": False}),
        (Cause.MASK_LOST, {"shows_object": False}),
        (Cause.ROBOT_SILENT, {"answers": False}),
        (Cause.ROBOT_FAULT, {"has_fault": True}),
        (Cause.FORCE, {"force_n": np.array([0, 70.0, 0])}),
        (Cause.SPEED, {"joints_rad": HOME_RAD + 0.25 * np.eye(7)[0]}),
        (Cause.JOINT_LIMIT, {"joints_rad": HOME_RAD + 0.3 * np.eye(7)[6]}),
    ],
)
def test_a_fault_brakes_and_disarms(cause, fault):
    bench, onward = Bench().armed(), command_of(0, 0.005, 0)
    bench.run(0.5, onward)
    vars(bench).update(fault)
    rests_m = bench.run(6, onward)
    assert (bench.cause, bench.guard.springs()) == (cause, None)
    assert np.ptp(rests_m[-7:], axis=0).max() == 0
    assert rests_m[-1] == pytest.approx(bench.tip_m, abs=1e-3)


def test_a_joint_is_stopped_short_of_its_end():
    bench = Bench()
    bench.joints_rad = np.array([*HOME_RAD[:6], HIGHEST_RAD[6] - 0.03])
    bench.run(0.2)
    bench.armed().run(0.1)
    assert bench.cause == Cause.JOINT_LIMIT


@pytest.mark.parametrize("part", ["residual", "stiffness_nm_per_rad", "damping_factor"])
def test_an_action_must_be_finite(part):
    bench, command = Bench().armed(), command_of(0, 0.05, 0)
    getattr(command, part)[0, -1] = np.nan
    assert np.ptp(bench.run(1, command), axis=0).max() == 0
    assert bench.cause == Cause.ACTION_NOT_FINITE


def test_an_action_must_be_fresh():
    bench = Bench().armed()
    bench.guard.follow(command_of(0, 0.05, 0))
    bench.run(0.4)
    assert bench.cause == Cause.ACTION_LATE


def test_commands_keep_to_the_speed_limit_and_the_workspace():
    bench = Bench(speed_m_per_s=0.1, workspace_high_m=(0.85, 0.15, 0.5)).armed()
    bench.run(1, command_of(0, 5, 0))
    assert bench.cause is None
    assert 0.04 < bench.tip_m[1] < 0.1
    assert bench.run(5, command_of(0, 5, 0))[:, 1].max() < 0.151
    assert bench.cause == Cause.WORKSPACE


def test_a_low_speed_limit_also_slows_the_hands_turn():
    bench, turn = Bench(speed_m_per_s=0.05).armed(), command_of(0, 0, 0)
    turn.residual[0, 3] = 0.2
    start_m = arm_at(HOME_RAD[None]).links[0, -1, :3, 3]
    bench.run(1, turn)
    assert bench.cause is None
    assert 0.01 < np.linalg.norm(arm_at(bench.joints_rad[None]).links[0, -1, :3, 3] - start_m) < 0.06


def test_a_hand_that_presses_on_something_is_not_zeroed():
    pressing = Hand.of(JointState(HOME_RAD, np.zeros(7), np.array([0, 0, -30.0]), 0.0))
    with pytest.raises(InputError, match="pressing on something"):
        JointGuard(PandaLimits(), Panda(), PERIOD_S, pressing, 0.0).zero_force()


def test_the_way_home_is_slow_and_rises_first():
    bench = Bench().armed()
    bench.guard.move([np.array([0.4, 0.2, 0.03])])
    bench.run(5)
    assert bench.tip_m == pytest.approx([0.4, 0.2, 0.03], abs=1e-3)
    bench.guard.go_home()
    rests_m = bench.run(8)
    assert np.linalg.norm(np.diff(rests_m, axis=0), axis=1).max() < 0.101 * PERIOD_S
    assert np.ptp(rests_m[rests_m[:, 2] < 0.3, :2], axis=0).max() < 0.003
    assert (bench.cause, bench.guard.status().is_moving) == (None, False)
    assert bench.joints_rad == pytest.approx(HOME_RAD, abs=1e-3)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"robot.driver": "franka"}, "address must be given"),
        ({"robot.address": "127.0.0.1"}, "takes none"),
        ({"robot": {"driver": "franka", "address": "franka.local"}}, "robot.address"),
        ({"limits.workspace_high_m": [0.85, 0.4, 0.3]}, "where trials start"),
        ({"limits.speed_m_per_s": 600}, "limits.speed_m_per_s"),
        ({"camera.sheet_x_m": 500}, "camera.sheet_x_m"),
        ({"robot.wall_m": [0, 0, 0]}, "robot.wall_m: unknown key"),
        ({"skill": "juggle"}, "skill"),
    ],
)
def test_a_bad_cell_is_refused_by_field(overrides, message):
    with pytest.raises(InputError, match=message):
        parse_cell(panda_values(overrides))
