"""Proximal policy optimisation (Schulman et al., 2017). It learns from one rollout while the next is collected, so
that neither the updates nor the plant wait. The clip is about the policy that acted, so that stays sound."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pivotcore.learning.interfaces import Design, Step
from pivotcore.learning.networks import Networks
from pivotcore.learning.torch_state import (
    best_device,
    load_module,
    load_optimiser,
    module_arrays,
    optimiser_arrays,
)
from pivotcore.specs.configs.reinforcement import ReinforcementConfig
from pivotcore.tensor_files import Arrays
from pivotcore.trials.interfaces import Floats

ROLLOUT_STEPS = 16
ADVANTAGE_DECAY, CLIP, ENTROPY_WEIGHT, FIRST_LOG_STD = 0.95, 0.2, 0.002, -1.0
BOUND, BOUND_WEIGHT = 2.0, 0.02  # means beyond this are pulled back, as tanh hides what they do


class Ppo(nn.Module):
    def __init__(self, config: ReinforcementConfig, design: Design) -> None:
        super().__init__()
        self._config, self._design, self._device = config, design, best_device()
        hidden = [config.hidden_units] * design.hidden_layers
        self.actor = Networks(1, [design.actor_inputs, *hidden, design.actions])
        self.critic = Networks(1, [design.observations, *hidden, 1])
        self.log_std = nn.Parameter(torch.full((design.actions,), FIRST_LOG_STD))
        self.to(self._device)
        groups = [
            {"params": [*self.actor.parameters(), self.log_std], "lr": config.actor_learning_rate},
            {"params": self.critic.parameters(), "lr": config.critic_learning_rate},
        ]
        self._optimiser = torch.optim.Adam(groups, fused=True)

    def begin(self, rng: np.random.Generator) -> None:
        self._owed_updates = 0.0
        self._rollout: list[list[Tensor]] = []
        self._lesson: list[Tensor] = []

    @torch.no_grad()
    def explore(self, observation: Floats, steps: int) -> Floats:
        seen = self._tensor(observation)
        mean = self.actor(seen[:, : self._design.actor_inputs])[0]
        action = mean + self.log_std.exp() * torch.randn_like(mean)
        self._taken = [seen, action, self._log_density(action, mean)]
        self._owed_updates += bool(self._lesson) * self._config.updates_per_step * len(seen)
        return np.asarray(action.tanh().cpu(), dtype=float)

    def learn(self, imitation: float) -> dict[str, float]:
        loss = None
        while self._owed_updates >= 1:
            rows = torch.randint(len(self._lesson[0]), (self._config.batch_size,), device=self._device)
            loss = self._update(*(column[rows] for column in self._lesson))
            self._owed_updates -= 1
        return {} if loss is None else {"critic_loss": float(loss)}

    @torch.no_grad()
    def record(self, observation: Floats, action: Floats, step: Step) -> None:
        outcome = step.final_observation, step.reward, ~step.terminated, ~step.ended
        self._rollout.append([*self._taken, *map(self._tensor, outcome)])
        if len(self._rollout) < ROLLOUT_STEPS:
            return
        seen, actions, log_densities, later, rewards, alive, running = map(
            torch.stack, zip(*self._rollout, strict=True)
        )
        values, later_values = (self.critic(own.flatten(0, 1)).view_as(rewards) for own in (seen, later))
        advantages = rewards + self._config.discount * alive * later_values - values
        for time in reversed(range(ROLLOUT_STEPS - 1)):
            advantages[time] += self._config.discount * ADVANTAGE_DECAY * running[time] * advantages[time + 1]
        scaled = (advantages - advantages.mean()) / (advantages.std() + 1e-6)
        self._lesson = [own.flatten(0, 1) for own in (seen, actions, log_densities, scaled, advantages + values)]
        self._rollout = []

    def actor_weights(self) -> Arrays:
        return self.actor.first_member()

    def state(self) -> tuple[Arrays, dict[str, Any]]:
        return module_arrays(self) | optimiser_arrays(self._optimiser, "adam"), {}

    def restore(self, arrays: Arrays, details: Mapping[str, Any]) -> None:
        load_module(self, arrays)
        load_optimiser(self._optimiser, arrays, "adam")

    def _update(self, seen: Tensor, action: Tensor, log_density: Tensor, advantage: Tensor, wanted: Tensor) -> Tensor:
        mean = self.actor(seen[:, : self._design.actor_inputs])[0]
        ratio = (self._log_density(action, mean) - log_density).clamp(max=5).exp()
        gain = torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage).mean()
        excess = (mean.abs() - BOUND).relu().square().sum(1).mean()
        critic_loss: Tensor = (self.critic(seen).view(-1) - wanted).square().mean()
        self._optimiser.zero_grad()
        torch.autograd.backward(critic_loss - gain + BOUND_WEIGHT * excess - ENTROPY_WEIGHT * self.log_std.sum())
        nn.utils.clip_grad_norm_(self.parameters(), 1.0, foreach=True)
        self._optimiser.step()
        return critic_loss.detach()

    def _log_density(self, action: Tensor, mean: Tensor) -> Tensor:
        """Up to a constant."""
        return -(0.5 * ((action - mean) / self.log_std.exp()).square() + self.log_std).sum(1)

    def _tensor(self, values: np.ndarray[Any, Any]) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self._device)
