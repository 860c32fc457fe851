"""Trials of scripted controllers on the simulated Panda: as `panda-sim`, and as a real cell that is told no truth."""

import json
import multiprocessing
import time
from contextlib import closing
from functools import partial

import numpy as np
import pytest

from pivotcore.rearrange.cell.operating import PandaOperating
from pivotcore.rearrange.cell.rig import PandaRig
from pivotcore.rearrange.cell.servo import JointServo
from pivotcore.rearrange.cell.sim_scene import SimScene
from pivotcore.rearrange.poses import about_z, pose_of
from pivotcore.rearrange.scene import TIMESTEP_S
from pivotcore.remote import Remote
from pivotcore.simulation.live_base import SimRobot
from pivotcore.specs.console import Order, setup_for
from pivotcore.specs.errors import InputError
from pivotcore.specs.panda_cell import parse_cell
from pivotcore.specs.rearrange import Duration
from pivotcore.specs.stops import Cause
from pivotlab import operator
from tests.hardware.parts import read_recording
from tests.web.processes import wait_for

from .cell_parts import TASK, command_of, panda_values

QUICK = {"limits.guarded_speed_m_per_s": 0.15}


def setup_of(overrides, **config):
    task = TASK.model_copy(update={"limits": Duration()})
    return setup_for(parse_cell(panda_values(QUICK | overrides)), config, task, task)


class Scripted:
    def __init__(self, script):
        self.script = script

    def reset(self, count):
        self.sights = []

    def act(self, observation, active):
        assert observation.truth is None
        self.sights.append(observation.sight)
        return self.script(len(self.sights), observation)


@pytest.fixture(scope="module")
def open_cell():
    with closing(PandaOperating(PandaRig(setup_of({}), with_controller=False))) as cell, operator._lease(cell.rig):
        yield cell


@pytest.fixture
def cell(open_cell):
    """Armed and at its start, with a recorded goal."""
    rig = open_cell.rig
    rig.servo.call("disarm")
    rig.scene.call("push", (0, 0, 0))
    open_cell.set_goal(Order(action="record-goal"))
    wait_for(lambda: not rig.servo.call("springs"))
    open_cell.arm(time.monotonic())
    open_cell.move("go-to-start")
    return open_cell


def trial(cell, folder, script):
    cell.rig.controller = Scripted(script)
    cell.check_start()
    return cell.trial(folder / "trial.mcap", "bo")


def test_a_push_by_the_cloud_moves_the_object_and_icp_agrees_with_the_truth(cell, tmp_path):
    waypoints_m = []

    def push(step, observation):
        tip_m, sight = observation.arm.tip_m[0], observation.sight
        if step == 1:
            x_m, y_m, _ = sight.points_m[0, : sight.counts[0]].mean(axis=0)
            side_m = np.copysign(0.13, y_m)
            waypoints_m.extend([(x_m, y_m + side_m, 0.2), (x_m, y_m + side_m, 0.02), (x_m, y_m, 0.02)])
        # The object deflects the springs, so the push ends by its length alone.
        left_m = waypoints_m[0] - tip_m
        if (abs(left_m[1]) if len(waypoints_m) == 1 else np.linalg.norm(left_m)) < 0.02:
            waypoints_m.pop(0)
        ahead_m = waypoints_m[0] - tip_m if waypoints_m else np.zeros(3)
        return command_of(*ahead_m * 0.03 / max(0.03, np.linalg.norm(ahead_m)), stop=not waypoints_m)

    summary, episode = trial(cell, tmp_path, push)
    assert (summary["cause"], summary["judged_by"]) == ("stopped too early", "true state")
    assert np.linalg.norm(np.subtract(episode.pose[-1], episode.pose[0])[:3]) > 0.02
    assert summary["peak_force_n"] > 1
    assert summary["icp_distance_m"] == pytest.approx(summary["final_distance_m"], abs=0.01)
    assert episode.link_poses[-1][-1][2] > 0.4, "the hand has withdrawn"
    assert not cell.rig.status().is_armed
    messages, metadata = read_recording(tmp_path / "trial.mcap")
    first, (schema, cloud) = cell.rig.controller.sights[0], messages["/student/cloud"][0]
    assert schema.name == "foxglove.PointCloud"
    assert first.points_m[0, : first.counts[0]].astype("<f4").tobytes() in cloud.data
    assert json.loads(metadata["goal"]["motion"]) == first.goal_motion[0].tolist()
    assert len(messages["/step"]) == summary["steps"] == len(episode.time_s)
    with pytest.raises(InputError, match="armed"):
        cell.check_start()


def test_a_shove_stops_the_trial(cell, tmp_path):
    def wander(step, observation):
        if step == 3:
            cell.rig.scene.call("push", (0, 65, 0))
        return command_of(0, -0.02, 0)

    summary, episode = trial(cell, tmp_path, wander)
    assert (summary["outcome"], summary["clean_count"]) == ("stopped", 0)
    assert summary["stop"] in (Cause.FORCE, Cause.SPEED)
    assert episode.outcome.cause == summary["cause"]


def test_a_goal_that_the_policy_cannot_serve_is_refused(cell):
    with pytest.raises(InputError, match="Disarm"):
        cell.set_goal(Order(action="record-goal"))
    with pytest.raises(InputError, match="x_m"):
        cell.set_goal(Order(action="type-goal", goal={"x_m": 500}))
    x_m, y_m, _ = cell.rig.world.start[:3, 3]
    for goal, words in (({"roll_deg": 90}, "planar goals"), ({"x_m": x_m, "y_m": y_m}, "at its goal already")):
        cell.set_goal(Order(action="type-goal", goal=goal))
        with pytest.raises(InputError, match=words):
            cell.check_start()


def test_a_guarded_move_stops_at_resistance(cell):
    cell.rig.servo.call("move", [np.array([0.5, 0, 0.15])])
    cell.rig.scene.call("push", (0, 0, 12))
    status = wait_for(lambda: (status := cell.rig.status()).stop and status)
    assert status.stop.cause == Cause.GUARD


def test_an_unknown_object_is_refused():
    with pytest.raises(InputError, match="no 'teapot'; its shapes begin box 0"):
        PandaRig(setup_of({}, object="teapot"))


class BenchRig(PandaRig):
    """A real cell, whose arm and camera happen to look at a scene that the test runs."""

    def __init__(self, like):
        self.shape, self.world, (self._ours, theirs) = like.shape, like.world, multiprocessing.Pipe()
        self.lab = Remote("simulation", partial(SimScene, like.shape, like.world, 0, theirs))
        self.lab.wait_until_started()
        real = {"robot": {"driver": "franka", "address": "127.0.0.1"}}
        super().__init__(setup_of(real, object="Tea tin"), with_controller=False)

    def _servo_maker(self, pipe):
        return partial(JointServo, self.cell, TASK.robot, partial(SimRobot, self._ours, TIMESTEP_S))

    def _open_camera(self):
        return self._simulated_camera(self.lab)


def test_a_real_cell_is_calibrated_shown_its_goal_and_judged_by_icp(open_cell, tmp_path, monkeypatch):
    rig = BenchRig(open_cell.rig)
    start, goal = rig.world.start, rig.world.goal
    near = pose_of(about_z(np.array(0.04)) @ goal[:3, :3], goal[:3, 3] + (0.02, 0, 0))
    deeds = {
        "Lay the printed sheet": ("stage", "shows_sheet", True),
        "touches nothing": ("stage", "shows_sheet", False),
        "at its goal": ("place_object", goal),
        "where the trial starts": ("place_object", start),
    }

    def ask(question, expected=""):
        for words, deed in deeds.items():
            if words in question:
                rig.lab.call(*deed)
                time.sleep(0.3)

    def conjure(step, observation):
        rig.lab.call("place_object", near)
        return command_of(0, 0, 0, stop=step > 2)

    monkeypatch.setattr(operator, "ask", ask)
    monkeypatch.setattr(operator, "_stoppable", operator._lease)  # there is no terminal to watch
    with closing(rig.lab), closing(PandaOperating(rig)) as cell:
        with pytest.raises(InputError, match="Find the camera"):
            cell.arm(time.monotonic())
        operator.attend_calibration(cell)
        rig.controller = Scripted(conjure)
        summary = operator.attend_trial(cell, tmp_path / "trial.mcap", Order(action="record-goal"))
    assert (summary["outcome"], summary["judged_by"], summary["nature"]) == ("success", "ICP", "real")
    assert summary["final_distance_m"] == pytest.approx(0.02, abs=0.005)
    assert summary["final_angle_deg"] == pytest.approx(2.3, abs=2)
