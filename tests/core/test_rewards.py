import math
from dataclasses import replace

import numpy as np
import pytest

from pivotcore.learning.guide import Guide, Reference
from pivotcore.learning.rewards import Transition, corrected_reward, printed_reward
from pivotcore.planning.plans import PlanSet
from pivotcore.specs.configs.teacher import TeacherConfig
from pivotcore.specs.task import Task
from pivotcore.trials.interfaces import PlantState

TASK = Task(name="Box")


def transition(angle_rad=0.5, before_rad=0.5, **changes):
    state = PlantState(
        pose=np.array([[0.08, 0.05, angle_rad]]),
        sideways_m=np.zeros(1),
        fingertip_m=np.array([[0.15, 0.1]]),
        force_n=np.array([[-2.0, 0.0]]),
        mean_force_n=np.array([2.0]),
        peak_10ms_force_n=np.array([2.0]),
        tip_touching=np.array([True]),
        stray_contact=np.array([False]),
    )
    reference = Reference(np.array([[0.15, 0.13]]), np.array([[-1.0, 1.0]]), np.ones((1, 2)))
    change, contacts = np.array([[0.3, 0.4]]), np.array([[1.0, 1.0, 0.0]])
    return Transition(np.array([before_rad]), replace(state, **changes), change, contacts, np.array([False]), reference)


ERROR_RAD = math.pi / 2 - 0.5
VANILLA = 0.5 + 0.075 * ERROR_RAD**2 - 0.25


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"reward": "vanilla"}, VANILLA),
        ({"reward": "vanilla", "linear_progress": False}, VANILLA - 0.5),
        ({"reward": "vanilla", "quadratic_progress": False}, 0.25),
        ({"reward": "kinematics"}, VANILLA - 50 * 0.03**2),
        ({"reward": "dynamics"}, VANILLA - 50 * 0.03**2 - 0.005 * math.pi / 4 + 5),
    ],
)
def test_the_printed_reward_is_the_papers(settings, expected):
    step = replace(transition(), reference=None) if settings["reward"] == "vanilla" else transition()
    reward, ended = printed_reward(TASK, TeacherConfig(**settings), step)
    assert (reward[0], ended[0]) == (pytest.approx(expected), False)


def test_the_papers_episodes_end_on_success_and_on_leaving_the_plane():
    config = TeacherConfig()
    usual = printed_reward(TASK, config, transition())[0][0]
    reward, ended = printed_reward(TASK, config, transition(sideways_m=np.array([0.05])))
    assert (reward[0], ended[0]) == (pytest.approx(usual - 100), True)
    reward, ended = printed_reward(TASK, config, transition(angle_rad=1.5))
    assert reward[0] > usual + 10
    assert ended[0]


def test_the_corrected_reward_pays_for_rising_and_never_for_waiting_or_rocking():
    def reward(before_rad, angle_rad):
        return corrected_reward(TASK, TeacherConfig(), transition(angle_rad, before_rad))[0][0]

    assert reward(0.5, 0.6) > 0 > reward(1.2, 1.2)
    assert reward(0.5, 0.6) + reward(0.6, 0.5) == pytest.approx(2 * reward(0.5, 0.5))


@pytest.mark.parametrize("fault", [{"mean_force_n": np.array([21.0])}, {"stray_contact": np.array([True])}])
def test_what_spoils_clean_success_ends_a_corrected_episode(fault):
    reward, ended = corrected_reward(TASK, TeacherConfig(), transition(**fault))
    assert ended[0]
    assert reward[0] < -1


def test_in_a_plans_own_world_the_guide_returns_that_plan(trained):
    plans, step = PlanSet.load(trained / "demos"), 25
    guide = Guide(plans, len(plans))
    guide.reset(np.arange(len(plans)), plans.properties)
    reference = guide.reference(plans.pose[:, step], plans.properties)
    assert reference.fingertip_m == pytest.approx(plans.fingertip_m[:, step], abs=1e-3)
    assert reference.force_n == pytest.approx(plans.force_n[:, step], abs=0.2)
