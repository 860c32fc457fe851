"""The safety rules on a clock of their own, with an arm that is wherever it is sent."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pivotcore.hardware.motion import Glide
from pivotcore.hardware.mounting import TipState
from pivotcore.specs.cell import Cell
from pivotcore.specs.errors import InputError
from pivotcore.specs.stops import Cause
from pivotcore.trials.guard import Guard

from .parts import PERIOD_S

UP, TO_WALL = np.array([0.0, 0.0, 1.0]), np.array([0.0, -1.0, 0.0])


class Bench:
    def __init__(self, stiffness_by="controller", start_m=(0, 0.2, 0.1)):
        self.now_s, self.tip_m, self.force_n = 0.0, np.array(start_m, float), np.zeros(3)
        cell = Cell.parse({"name": "a", "robot": {"driver": "sim", "stiffness_by": stiffness_by}})
        self.guard = Guard(cell, PERIOD_S, self._state(), self.now_s)
        self.guard.zero_force()
        self.run(0.01)

    def _state(self):
        return TipState(self.tip_m, self.tip_m, self.force_n, self.now_s, UP)

    def run(self, seconds, attended=True):
        """Returns the targets that were sent."""
        targets_m = []
        for _ in range(round(seconds / PERIOD_S)):
            self.now_s += PERIOD_S
            self.guard.note_frame(self.now_s, True)
            if (target_m := self.guard.target_m()) is not None:
                self.tip_m = target_m
                targets_m.append(target_m)
            self.guard.sense(self._state(), self.now_s)
            if attended:
                self.guard.renew_lease(self.now_s)
        return np.array(targets_m)

    def armed(self):
        self.run(0.01)
        self.guard.arm(self.now_s)
        return self

    @property
    def cause(self):
        return (stop := self.guard.status().stop) and stop.cause


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.tuples(*[st.floats(-0.05, 0.05)] * 3, st.integers(1, 60)), min_size=1, max_size=6))
def test_a_glide_keeps_its_limits_and_comes_to_rest_at_its_goal(goals):
    glide, track_m = Glide(np.zeros(3), PERIOD_S, 0.25, 5.0), [np.zeros(3)] * 2
    for *goal_m, periods in [*goals, (*goals[-1][:3], 400)]:
        for _ in range(periods):
            glide.approach(np.array(goal_m), 0.25)
            track_m.append(glide.position_m)
    assert np.linalg.norm(np.diff(track_m, axis=0), axis=1).max() <= 0.25 * PERIOD_S + 1e-12
    assert np.linalg.norm(np.diff(track_m, 2, axis=0), axis=1).max() <= 5 * PERIOD_S**2 + 1e-12
    assert track_m[-2:] == [pytest.approx(goal_m, abs=1e-9)] * 2


def test_nothing_moves_unless_armed():
    bench = Bench()
    bench.guard.follow(np.array([0.01, 0.0]), True)
    with pytest.raises(InputError, match="only while it is armed"):
        bench.guard.move([bench.tip_m + UP])
    assert not len(bench.run(0.2))
    assert not np.ptp(bench.armed().run(0.5), axis=0).any()


def test_a_stop_brakes_from_the_next_period_and_is_not_undone():
    bench = Bench().armed()
    bench.guard.move([bench.tip_m + UP])
    before_m, pressed_s = bench.run(0.5), bench.now_s
    bench.guard.stop(Cause.STOP, "ada")
    speeds = np.diff([*before_m[-2:, 2], *bench.run(1)[:, 2]]) / PERIOD_S
    assert speeds[:5] == pytest.approx([0.05, 0.0325, 0.015, 0, 0])
    assert bench.guard.status().stop.words == "Stop was pressed by ada"
    with pytest.raises(InputError, match="stopped after Arm"):
        bench.guard.arm(pressed_s)
    assert not np.ptp(bench.armed().run(0.5), axis=0).any()


def test_a_lost_operator_stops_it_within_a_second_and_late_renewals_do_not_help():
    bench = Bench().armed()
    bench.guard.move([bench.tip_m + UP])
    bench.run(0.2)
    seen_s, start_m = bench.now_s, bench.tip_m
    for _ in range(10):
        bench.run(0.1, attended=False)
        bench.guard.renew_lease(seen_s)
    assert bench.cause == Cause.LEASE_LOST
    assert not bench.guard.is_commanding
    assert bench.tip_m[2] - start_m[2] == pytest.approx(0.8 * 0.05, abs=0.001)


@pytest.mark.parametrize(
    ("cause", "limit_s"),
    [
        (Cause.ROBOT_SILENT, 0.2),
        (Cause.FORCE_FROZEN, 0.2),
        (Cause.CAMERA_FROZEN, 0.5),
        (Cause.MASK_LOST, 1),
        (Cause.ACTION_LATE, 0.3),
    ],
)
def test_each_watchdog_keeps_its_documented_time(cause, limit_s):
    bench = Bench().armed()
    guard, began_s, old = bench.guard, bench.now_s, bench._state()
    guard.follow(np.zeros(2), True)
    while bench.cause is None and bench.now_s < 5:
        bench.now_s += PERIOD_S
        guard.renew_lease(bench.now_s)
        if cause != Cause.CAMERA_FROZEN:
            guard.note_frame(bench.now_s, cause != Cause.MASK_LOST)
        guard.sense({Cause.ROBOT_SILENT: None, Cause.FORCE_FROZEN: old}.get(cause, bench._state()), bench.now_s)
        if cause != Cause.ACTION_LATE:
            guard.follow(np.zeros(2), True)
    assert (bench.cause, bench.now_s - began_s) == (cause, pytest.approx(limit_s, abs=2 * PERIOD_S))


def test_a_stiff_arm_is_not_zeroed_under_load_and_moves_more_slowly():
    bench = Bench("admittance")
    bench.force_n = 12 * UP
    bench.run(0.2)
    with pytest.raises(InputError, match="Free the finger"):
        bench.guard.zero_force()
    bench.force_n = np.zeros(3)
    bench.run(0.2)
    bench.armed().guard.move([bench.tip_m + UP])
    assert np.diff(bench.run(2)[:, 2]).max() / PERIOD_S == pytest.approx(5 / 300, rel=0.02)


def test_a_jog_ends_by_itself_and_at_the_edge_of_the_workspace():
    bench = Bench().armed()
    bench.guard.move([bench.tip_m + UP], until_s=bench.now_s + 0.2)
    assert bench.run(1)[-1, 2] == pytest.approx(0.11, abs=0.001)
    bench.guard.move([bench.tip_m + UP])
    assert bench.run(8)[:, 2].max() == pytest.approx(0.4, abs=1e-4)
    assert bench.cause is None


def test_after_a_stop_for_force_it_can_back_off_but_not_press_on():
    bench = Bench().armed()
    bench.force_n = 30 * TO_WALL
    bench.run(0.3)
    assert bench.cause == Cause.FORCE
    bench.armed().guard.move([bench.tip_m - 0.01 * TO_WALL])
    assert (bench.run(1)[-1, 1], bench.cause) == (pytest.approx(0.21, abs=1e-5), None)
    bench.guard.move([bench.tip_m + 0.01 * TO_WALL])
    assert (bench.run(1)[-1, 1], bench.cause) == (pytest.approx(0.21, abs=1e-4), Cause.GUARD)


def test_a_blow_stops_it_before_the_mean_force_would():
    bench = Bench().armed()
    bench.run(0.2)
    bench.force_n = 80 * UP
    bench.run(0.011)
    assert bench.cause == Cause.FORCE


def test_it_cannot_be_armed_outside_the_workspace():
    with pytest.raises(InputError, match="workspace"):
        Bench(start_m=(0, 0.2, 0.6)).armed()


def test_admittance_yields_like_the_spring_and_only_after_arming():
    bench = Bench("admittance")
    bench.force_n = 6 * TO_WALL
    bench.run(0.2)
    assert bench.armed().run(1)[-1] == pytest.approx([0, 0.2, 0.1]), "a load that was there must not move it"
    bench.force_n = np.array([3.0, -6.0, 3.0])
    assert bench.run(1.5)[-1] == pytest.approx([0, 0.2, 0.1 - 3 / 1500], abs=1e-5)


def test_with_the_controllers_stiffness_the_pc_adds_none():
    bench = Bench().armed()
    bench.force_n = 6 * UP
    assert not np.ptp(bench.run(1), axis=0).any()
