import numpy as np
import pytest
import torch

from pivotcore.learning.estimator import SIGNAL_COUNT, Estimator
from pivotcore.learning.history import RunningHistory, recorded_history
from pivotcore.learning.interfaces import Design, Step
from pivotcore.learning.policy import Policy
from pivotcore.learning.replay import ReplayBuffer
from pivotcore.learning.sac import Sac
from pivotcore.specs.configs.student import StudentConfig
from pivotcore.specs.configs.teacher import TeacherConfig
from pivotcore.specs.task import Task


def test_returns_stop_at_an_episodes_end_and_look_ahead_only_past_a_time_out():
    buffer = ReplayBuffer(10, (1, 1), discount=0.5, return_steps=3)
    never, running_terminated_cut = np.zeros(3, bool), np.array([False, True, True])
    for time in range(3):
        ended = running_terminated_cut if time == 1 else never
        terminated = ended & np.array([False, True, False])
        later = np.full((3, 1), time + 1.0)
        buffer.add(later - 1, np.zeros((3, 1)), Step(later * 0, later, np.full(3, 10.0**time), terminated, ended))
    assert buffer.rows[: len(buffer), 2:].tolist() == [[3, 31, 0.125], [2, 6, 0], [2, 6, 0.25]]


def test_sac_learns_to_answer_a_cue_and_its_numpy_policy_agrees():
    torch.manual_seed(0)
    sac, rng = Sac(TeacherConfig(hidden_units=32, actor_every=1), Design(1, 1, 2)), np.random.default_rng(0)
    buffer = ReplayBuffer(20_000, (1, 2), discount=0.9, return_steps=1)
    ended = np.ones(64, bool)
    for _ in range(200):
        cue = rng.uniform(-0.7, 0.7, (64, 1))
        action = sac.explore(cue)
        buffer.add(cue, action, Step(cue, cue, -np.square(action - cue * [1, -1]).sum(axis=1), ended, ended))
        sac.learn(buffer.sample((4, 128), rng, sac.device))
    policy = Policy(Task(name="Box"), "box", sac.actor.first_member())
    assert policy.action(np.array([[0.5], [-0.3]])) == pytest.approx(np.array([[0.5, -0.5], [-0.3, 0.3]]), abs=0.1)


def test_imitation_pulls_the_actor_to_the_suggested_action_which_it_cannot_see():
    torch.manual_seed(0)
    sac, rng = Sac(TeacherConfig(hidden_units=32, actor_every=1), Design(1, 3, 2)), np.random.default_rng(0)
    buffer, ended = ReplayBuffer(5000, (3, 2), discount=0.9, return_steps=1), np.ones(2000, bool)
    seen = rng.uniform(-0.7, 0.7, (2000, 1)) * [1, -1, 0.5]
    buffer.add(seen, rng.uniform(-1, 1, (2000, 2)), Step(seen, seen, np.zeros(2000), ended, ended))
    sac.learn(buffer.sample((400, 128), rng, sac.device), imitation=5.0)
    policy = Policy(Task(name="Box"), "box", sac.actor.first_member())
    assert policy.action(np.array([[0.5]])) == pytest.approx(np.array([[-0.5, 0.25]]), abs=0.1)


@pytest.fixture
def frames():
    torch.manual_seed(0)
    return torch.randint(256, (40, 32, 32), dtype=torch.uint8), torch.randn(40, SIGNAL_COUNT)


def test_the_estimator_gives_the_same_step_by_step_as_in_training(frames):
    (masks, signals), estimator, history = frames, Estimator(StudentConfig()), RunningHistory()
    stepped = torch.cat([estimator(masks[[step]], signals[[step]], history) for step in range(5, 40)])
    two_episodes = recorded_history(torch.cat([torch.arange(5), torch.arange(35)]))
    assert torch.allclose(stepped, estimator(masks, signals, two_episodes)[5:], atol=1e-5)


def test_the_history_starts_by_repeating_the_first_observation(frames):
    (masks, signals), estimator = frames, Estimator(StudentConfig())
    repeated = torch.cat([torch.zeros(60, dtype=torch.long), torch.arange(40)])
    padded = estimator(masks[repeated], signals[repeated], recorded_history(torch.arange(100)))
    assert torch.allclose(padded[60:], estimator(masks, signals, recorded_history(torch.arange(40))), atol=1e-5)
