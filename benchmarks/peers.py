"""Stable-Baselines3's and SBX's SAC on our plants and rewards, checked by the same rule as our teacher."""

import time
from dataclasses import dataclass

import numpy as np
import sbx
import stable_baselines3 as sb3
import torch
from gymnasium.spaces import Box
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from pivotcore.learning.checks import check_policy
from pivotcore.learning.environment import TrainingEnvironment
from pivotcore.learning.features import FEATURE_COUNT
from pivotcore.learning.policy import ACTION_COUNT, Policy
from pivotcore.learning.teacher_training import GOOD_SHARE
from pivotcore.planning.plans import PlanSet
from pivotcore.runtime import core_count, random_stream
from pivotcore.simulation.arm_plant import ArmPlant
from pivotcore.simulation.fast_plant import FastPlant
from pivotcore.specs.configs.teacher import TeacherConfig
from pivotcore.specs.task import Task
from pivotcore.tensor_files import Arrays
from pivotcore.trials.interfaces import Floats

SB3, SBX = "Stable-Baselines3", "SBX"
PLAN_NOISE = 0.15


class PeerEnvironment(VecEnv):
    """Neither peer has a critic that sees more than its actor, so they get the actor's features."""

    def __init__(self, environment: TrainingEnvironment, seed: int) -> None:
        self.environment, self._seed = environment, seed
        super().__init__(environment.count, Box(-5, 5, (FEATURE_COUNT,)), Box(-1, 1, (ACTION_COUNT,)))

    def reset(self) -> Floats:
        return self.environment.reset(random_stream(self._seed, "teacher episodes", 0))[:, :FEATURE_COUNT]

    def step_async(self, actions: Floats) -> None:
        self._actions = actions.astype(float)

    def step_wait(self) -> tuple[Floats, Floats, Floats, list[dict[str, object]]]:
        step = self.environment.step(self._actions)
        infos: list[dict[str, object]] = [{} for _ in range(self.num_envs)]
        for row in np.flatnonzero(step.ended):
            infos[row]["terminal_observation"] = step.final_observation[row, :FEATURE_COUNT]
            infos[row]["TimeLimit.truncated"] = not step.terminated[row]
        return step.observation[:, :FEATURE_COUNT], step.reward, step.ended, infos

    def get_attr(self, *_: object, **__: object) -> list[None]:
        """The rest of the abstract interface, which SAC does not use."""
        return [None] * self.num_envs

    set_attr = env_method = env_is_wrapped = close = get_attr


def build(library: str, config: TeacherConfig, environment: TrainingEnvironment) -> sb3.SAC | sbx.SAC:
    """A peer with the settings of a teacher's config, as far as it has them."""
    sbx_only = {"policy_delay": config.actor_every, "qf_learning_rate": config.critic_learning_rate}
    return (sbx.SAC if library == SBX else sb3.SAC)(
        "MlpPolicy",
        PeerEnvironment(environment, config.seed),
        learning_rate=config.actor_learning_rate,
        buffer_size=config.buffer_size,
        learning_starts=config.warmup_steps,
        batch_size=config.batch_size,
        tau=config.target_rate,
        gamma=config.discount,
        gradient_steps=round(config.updates_per_step * environment.count),
        n_steps=config.return_steps,
        ent_coef=f"auto_{config.initial_temperature}",
        policy_kwargs={"net_arch": [config.hidden_units] * 2},
        seed=config.seed,
        device="cpu",
        **(sbx_only if library == SBX else {}),
    )


def warm_up_on_plans(model: sb3.SAC | sbx.SAC, environment: TrainingEnvironment) -> None:
    """Neither peer can imitate the plans as ours does, but its buffer can start with them, followed with noise."""
    own_action, rng = model._sample_action, random_stream(model.seed, "peer warm-up")

    def action(learning_starts: int, *arguments: object) -> tuple[Floats, Floats]:
        if model.num_timesteps >= learning_starts:
            return own_action(learning_starts, *arguments)
        noisy = rng.normal(environment.planned_action(), PLAN_NOISE).clip(-1, 1)
        return noisy, noisy

    model._sample_action = action


def actor_weights(model: sb3.SAC | sbx.SAC) -> Arrays:
    if isinstance(model, sbx.SAC):
        dense = model.policy.actor_state.params["params"]
        layers = [(dense[f"Dense_{n}"]["kernel"], dense[f"Dense_{n}"]["bias"]) for n in range(3)]
    else:
        linear = [*model.actor.latent_pi[::2], model.actor.mu]
        layers = [(layer.weight.detach().numpy().T, layer.bias.detach().numpy()) for layer in linear]
    weights = {f"weights.{n}": np.array(weight) for n, (weight, _) in enumerate(layers)}
    return weights | {f"biases.{n}": np.array(bias) for n, (_, bias) in enumerate(layers)}


@dataclass
class Race:
    """When a check first found 90% clean success; or, if `reached` is false, when the learner was given up."""

    seconds: float
    steps: int
    reached: bool


class _Checks(BaseCallback):
    """The peers' clock stops during a check. Ours pays for each check before the one that passes."""

    def __init__(self, task: Task, config: TeacherConfig, most_s: float) -> None:
        super().__init__()
        self._task, self._config, self._most_s = task, config, most_s
        self.race, self._resumed_s = Race(0, 0, False), time.perf_counter()

    def _on_step(self) -> bool:
        config, race, steps = self._config, self.race, self.num_timesteps
        if not config.is_check_due(steps, config.environments):
            return True
        race.seconds, race.steps = race.seconds + time.perf_counter() - self._resumed_s, steps
        policy = Policy(self._task, config.action_frame, actor_weights(self.model))
        race.reached = check_policy(policy, config.check_episodes, config.seed, steps)["clean_success"] >= GOOD_SHARE
        self._resumed_s = time.perf_counter()
        return not race.reached and race.seconds < self._most_s


def race_to_90(library: str, task: Task, config: TeacherConfig, plans: PlanSet, most_s: float) -> Race:
    torch.set_num_threads(1)  # faster than two at this size
    plant = FastPlant(task, config.environments, threads=core_count())
    unused_imitation = config.model_copy(update={"imitation_steps": 0})
    environment = TrainingEnvironment(task, unused_imitation, plans, plant, config.environments)
    model = build(library, config, environment)
    warm_up_on_plans(model, environment)
    checks = _Checks(task, config, most_s)
    model.learn(10**9, checks)
    return checks.race


def stock_steps_per_s(task: Task, config: TeacherConfig, plans: PlanSet, steps: int) -> tuple[float, float]:
    """Of Stable-Baselines3 on one robosuite arm and all cores: before learning starts, and while it learns."""
    torch.set_num_threads(core_count())
    environment = TrainingEnvironment(task, config, plans, ArmPlant(task, 1), 1)
    model = build(SB3, config.model_copy(update={"warmup_steps": steps}), environment)
    rates = []
    for _ in range(2):
        started_s = time.perf_counter()
        model.learn(steps, reset_num_timesteps=False)
        rates.append(steps / (time.perf_counter() - started_s))
    return rates[0], rates[1]
