from dataclasses import replace

import numpy as np
import pytest

from pivotcore.planning import mpc
from pivotcore.planning.mpc import MpcController
from pivotcore.planning.mpc_episode import HORIZON_RAD
from pivotcore.runtime import random_stream
from pivotcore.simulation.episodes import fast_episodes
from pivotcore.specs.task import Task
from pivotcore.specs.world import draw_world
from pivotcore.trials.interfaces import Observation


def make_task(**values):
    return Task.parse({"name": "Box", **values})


def run(task, controller, count=1):
    rng = random_stream(0, "test")
    return fast_episodes(task, [draw_world(task, rng) for _ in range(count)], controller, rng)


@pytest.mark.parametrize(
    "values",
    [{}, {"skill": "pivot-free"}, {"skill": "pivot-free", "scene": {"lip_height_m": 0}, "friction": {"table": 0.9}}],
    ids=["wall", "lip", "friction alone"],
)
def test_stands_the_box_up_cleanly(values):
    task = make_task(object={"mass_kg": [0.2, 0.4]}, **values)
    assert [trace.outcome.cause for trace in run(task, MpcController(task), count=2)] == [None, None]


def test_repeats_exactly_after_a_reset():
    task = make_task(limits={"steps": 60})
    controller = MpcController(task)
    (first,), (second,) = run(task, controller), run(task, controller)
    assert first.states.pose[-1, 2] > 0.1
    assert np.array_equal(first.commands.offset_m, second.commands.offset_m)


def test_holds_still_at_the_box_if_every_solve_is_late():
    task = make_task(limits={"steps": 80})
    controller = MpcController(task, deadline_s=0.0)
    (trace,) = run(task, controller)
    assert controller.missed_solves == controller.solves > 10
    assert trace.states.tip_touching.any()
    assert not trace.commands.offset_m[-10:].any()
    assert trace.outcome.cause == "ran out of time"


def test_follows_the_last_plan_to_its_end_and_no_further_if_solves_fail(monkeypatch):
    solve = mpc.solve
    monkeypatch.setattr(mpc, "solve", lambda stages, problem, near: None if near else solve(stages, problem, near))
    task = make_task(limits={"steps": 100})
    (trace,) = run(task, MpcController(task))
    assert trace.states.pose[:, 2].max() == pytest.approx(HORIZON_RAD, abs=0.1)
    assert trace.outcome.cause == "slipped"


def test_takes_hold_again_after_losing_the_box():
    class Jolted(MpcController):
        jolts = 0

        def act(self, observation):
            command = super().act(observation)
            if self.jolts < 8 and (self.jolts or observation.privileged.pose[0, 2] > 0.2):
                self.jolts += 1
                return replace(command, offset_m=np.array([[0.008, 0.008]]))
            return command

    task = make_task(randomise=False)
    (trace,) = run(task, Jolted(task))
    angle_rad = trace.states.pose[:, 2]
    assert angle_rad[np.argmax(angle_rad > 0.2) :].min() < 0.01
    assert trace.outcome.clean_success


def test_refuses_an_observation_without_privileged_state():
    controller = MpcController(make_task())
    controller.reset(1)
    with pytest.raises(ValueError, match="privileged"):
        controller.act(Observation(np.zeros((1, 2)), np.zeros((1, 2))))
