"""PPO, hindsight, the world action model and its distillation."""

import zipfile
from itertools import product

import numpy as np
import pytest
import torch

from pivotcore.bundle import load_bundle, load_rearrange_bundle
from pivotcore.learning.actor import actor_mode
from pivotcore.learning.distillation import Distillation
from pivotcore.learning.frames import Frames
from pivotcore.learning.history import RunningHistory, recorded_history
from pivotcore.learning.interfaces import Design, Step
from pivotcore.learning.ppo import Ppo
from pivotcore.learning.torch_state import module_arrays
from pivotcore.learning.world_action import STUDENT_FILE, Layout, WorldActionModel
from pivotcore.rearrange.environment import RearrangeEnvironment
from pivotcore.rearrange.features import ERRAND_COUNT, FEATURE_COUNT
from pivotcore.rearrange.kinematics import HOME_RAD
from pivotcore.rearrange.student import Student, new_model
from pivotcore.specs.configs.rearrange import RearrangeStudentConfig, RearrangeTeacherConfig
from pivotcore.specs.configs.student import StudentConfig
from pivotcore.specs.configs.world_action import WorldActionSettings
from pivotcore.specs.episode import Outcome, read_episode_index
from pivotcore.specs.errors import InputError
from tests.core.conftest import Silent, train
from tests.rearrange.test_plant import TASK

LAYOUT = Layout(sight=1, signals=(1,), actions=1, state=1, embedding=1)


def test_ppo_learns_to_answer_a_cue():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    config = RearrangeTeacherConfig(hidden_units=32, batch_size=128, updates_per_step=1 / 32, actor_learning_rate=2e-3)
    ppo, rng, ended = Ppo(config, Design(1, 1, 2)), np.random.default_rng(0), np.ones(64, bool)
    ppo.begin(rng)
    for _ in range(300):
        cue = rng.uniform(-0.7, 0.7, (64, 1))
        action = ppo.explore(cue, 0)
        ppo.learn(0)
        ppo.record(cue, action, Step(cue, cue, -np.square(action - cue * [1, -1]).sum(axis=1), ended, ended))
    answers = actor_mode(ppo.actor_weights(), np.array([[0.5], [-0.3]]), 2)
    assert answers == pytest.approx(np.array([[0.5, -0.5], [-0.3, 0.3]]), abs=0.1)


def test_hindsight_changes_only_the_goal_of_real_steps_and_rewards_reaching_it():
    config, rng = RearrangeTeacherConfig(environments=16, actions="translation"), np.random.default_rng(0)
    environment = RearrangeEnvironment(TASK, config, 1)
    observation, taken, imagined = environment.reset(rng), set(), []
    for _ in range(90):
        action = (rng.uniform(-1, 1, (16, 3)) - np.array([0.3, 0, 0.5])).clip(-1, 1).astype(np.float32)
        taken |= {own.tobytes() for own in np.hstack([observation[:, :-ERRAND_COUNT], action])}
        step = environment.step(action.astype(float))
        observation = step.observation
        imagined += [] if step.imagined_rows is None else [step.imagined_rows]
    rows = np.concatenate(imagined)
    without_goal = np.hstack([rows[:, : FEATURE_COUNT - ERRAND_COUNT], rows[:, FEATURE_COUNT : FEATURE_COUNT + 3]])
    assert {own.tobytes() for own in without_goal} <= taken
    returns, discounts = rows[:, -2:].T
    assert (discounts == 0).sum() > 5
    assert np.median(returns[discounts == 0]) > 10 > 1 > np.median(returns[discounts > 0])


@pytest.mark.parametrize(("world_model", "adapting"), list(product((False, True), ("no", "as an input", "by FiLM"))))
def test_each_module_switches_off_and_steps_agree_with_training(world_model, adapting):
    torch.manual_seed(0)
    settings = WorldActionSettings(world_model=world_model, adaptation=adapting != "no", film=adapting == "by FiLM")
    model, (sight, signals), history = (
        WorldActionModel(settings, torch.nn.Identity(), LAYOUT),
        torch.randn(2, 12, 1),
        RunningHistory(),
    )
    whole = model(sight, signals, recorded_history(torch.arange(12)))
    stepped = torch.cat([model(sight[[step]], signals[[step]], history).action for step in range(12)])
    assert torch.allclose(stepped, whole.action, atol=1e-5)
    assert (whole.next_state is not None, whole.embedding is not None) == (world_model, adapting != "no")
    forgetful = model(sight, signals, recorded_history(torch.zeros(12, dtype=torch.long)))
    assert torch.equal(forgetful.action, whole.action) == (adapting == "no")


class Remembering:
    """Only an episode's first frame shows its physics, on which every later action depends."""

    action_weights = (1.0,)

    def __init__(self, settings):
        self.settings, self.shares = settings, []

    def new_model(self):
        return WorldActionModel(self.settings, torch.nn.Identity(), LAYOUT)

    def collect(self, model, episodes, student_share, rng):
        self.shares.append(student_share)
        step, physics = np.tile(np.arange(4), episodes), rng.choice([-1.0, 1.0], (episodes, 1)).repeat(4, axis=0)
        cue = rng.uniform(-1, 1, physics.shape)
        return Frames(step, physics * (step == 0)[:, None], cue, cue * physics, step == 3, cue, physics)

    def check(self, model, episodes, rng):
        frames = self.collect(model, episodes, self.shares[-1], rng)
        inputs = (torch.tensor(own, dtype=torch.float32) for own in (frames.sight, frames.signals))
        action = model(*inputs, recorded_history(torch.tensor(frames.step))).action.detach().numpy()
        figures = dict.fromkeys(("peak_force_n", "peak_10ms_force_n", "final_angle_deg", "seconds"), 0)
        right = np.abs(action - frames.action).reshape(episodes, 4).max(axis=1) < 0.25
        return [Outcome(success=own, clean_success=own, cause=None, **figures) for own in right.tolist()]


def distil(folder, reporter=None, **changes):
    settings = WorldActionSettings(
        frames=4000, round_episodes=50, width=32, batch_frames=96, step_size=5e-3, reuse=8, **changes
    )
    folder.mkdir(exist_ok=True)
    training = Distillation(settings, 0, lessons := Remembering(settings), reporter or Silent())
    return training.train(folder)["success"], module_arrays(training.model), lessons.shares


def test_adaptation_learns_what_only_the_past_shows_and_resuming_changes_nothing(tmp_path):
    class Interrupting(Silent):
        def progress(self, done, total):
            if done > 0.6 * total:
                raise KeyboardInterrupt

    success, weights, shares = distil(tmp_path / "whole")
    assert success > 0.9 > 0.7 > distil(tmp_path / "plain", adaptation=False, film=False)[0]
    assert (shares[0], shares[-1], sorted(shares)) == (0, 1, shares)
    with pytest.raises(KeyboardInterrupt):
        distil(tmp_path / "broken", Interrupting())
    _, resumed, later_shares = distil(tmp_path / "broken")
    assert later_shares[0] > 0.5
    assert all(np.array_equal(weights[name], resumed[name]) for name in weights)


def test_a_bundle_holds_still_until_it_sees_the_object(tmp_path):
    config = RearrangeStudentConfig(width=32)
    torch.manual_seed(0)
    model = new_model(config)
    model.action_head.bias.data[-1] = -100  # or, untrained, it may decide that it has finished
    Student(TASK, config, model).save(tmp_path)
    with zipfile.ZipFile(path := tmp_path / "policy.zip", "w") as archive:
        archive.write(tmp_path / STUDENT_FILE, STUDENT_FILE)
    with pytest.raises(InputError, match="use load_rearrange_bundle"):
        load_bundle(path)
    bundle, cloud_m = (
        load_rearrange_bundle(path),
        np.random.default_rng(0).uniform((0.4, 0, 0), (0.5, 0.1, 0.05), (900, 3)),
    )
    bundle.reset(np.eye(4))
    (blind, _), (seeing, _) = (bundle.act(HOME_RAD, np.zeros(7), own, (1, 0, 0.5)) for own in (cloud_m[:0], cloud_m))
    assert blind.targets_rad == pytest.approx(HOME_RAD)
    assert np.abs(seeing.targets_rad - HOME_RAD).max() > 1e-3
    with pytest.raises(InputError, match="in its last column"):
        bundle.reset(np.eye(4) + 0.1 * np.eye(4, k=-3))
    with pytest.raises(InputError, match="points_m: needs finite numbers"):
        bundle.act(HOME_RAD, np.zeros(7), cloud_m * np.nan, (1, 0, 0.5))


def test_the_world_action_model_is_a_student_of_pivoting_too(tmp_path):
    own = {"method": "world-action", "frames": 200, "round_episodes": 4, "width": 16, "batch_frames": 32}
    summaries = train(tmp_path, {f"student.{key}": value for key, value in own.items()} | {"evaluation.plant": "fast"})
    assert summaries["student"]["frames"] >= 200
    assert "student" in {header.controller for header in read_episode_index(tmp_path / "evaluation")}
    assert "frames" not in StudentConfig().model_dump()
    with pytest.raises(InputError, match="film does nothing unless method is world-action"):
        StudentConfig.parse({"film": False})
