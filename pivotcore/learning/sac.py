"""Soft actor-critic (Haarnoja et al., 2018) with a tuned temperature, whose critic may see more than its actor."""

import copy
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from pivotcore.learning.interfaces import Design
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

LOG_STD_RANGE = (-5.0, 1.0)
AVERAGED_SHARE = 0.02  # of the updates so far


class Sac(nn.Module):
    def __init__(self, config: ReinforcementConfig, design: Design) -> None:
        super().__init__()
        self._config, self._design = config, design
        hidden = [config.hidden_units] * design.hidden_layers
        self.actor = Networks(1, [design.actor_inputs, *hidden, 2 * design.actions])
        self.critics = Networks(2, [design.observations + design.actions, *hidden, 1])
        self.targets = copy.deepcopy(self.critics).requires_grad_(False)
        self.result = copy.deepcopy(self.actor).requires_grad_(False) if design.averages_actor else None
        self.log_temperature = nn.Parameter(torch.tensor(math.log(config.initial_temperature)))
        self.device = best_device()
        self.to(self.device)
        self._actor_parameters = [*self.actor.parameters(), self.log_temperature]
        self._critic_parameters: list[Tensor] = [*self.critics.parameters()]
        self._target_parameters: list[Tensor] = [*self.targets.parameters()]
        self._optimisers = {
            "actor_adam": torch.optim.Adam(self._actor_parameters, config.actor_learning_rate, fused=True),
            "critic_adam": torch.optim.Adam(self._critic_parameters, config.critic_learning_rate, fused=True),
        }
        self.updates = 0

    @torch.no_grad()
    def explore(self, observation: Floats) -> Floats:
        action, _ = self._sample(torch.as_tensor(observation, dtype=torch.float32, device=self.device))
        return np.asarray(action.cpu(), dtype=float)

    def learn(self, batches: Sequence[Tensor], imitation: float = 0.0) -> float:
        """One update for each batch of `ReplayBuffer.sample`. Returns the last critic loss.

        `imitation` weighs the actor's distance from an action suggested in the observation's last columns.
        """
        taken, later, returns, discounts = batches
        with torch.no_grad():
            # The targets move slowly, so one large product serves all the batches.
            later = later.flatten(0, 1)
            action, log_density = self._sample(later)
            soft_value = self.targets(torch.cat([later, action], 1)).amin(0) - self.log_temperature.exp() * log_density
            wanted = returns + discounts * soft_value.view_as(returns)
        for batch, target in zip(taken, wanted, strict=True):
            critic_loss = (self.critics(batch) - target).square().mean()
            self._descend("critic_adam", critic_loss, self._critic_parameters)
            self.updates += 1
            if self.updates % self._config.actor_every == 0:
                self._improve_actor(batch[:, : -self._design.actions], imitation)
        with torch.no_grad():
            rate = 1 - (1 - self._config.target_rate) ** len(taken)
            torch._foreach_lerp_(self._target_parameters, self._critic_parameters, rate)
            if self.result:
                rate = min(1.0, len(taken) / (AVERAGED_SHARE * self.updates))
                torch._foreach_lerp_([*self.result.parameters()], [*self.actor.parameters()], rate)
        return float(critic_loss.detach())

    def arrays(self) -> Arrays:
        """Everything that `restore` needs."""
        arrays = module_arrays(self)
        for name, optimiser in self._optimisers.items():
            arrays |= optimiser_arrays(optimiser, name)
        return arrays | {"updates": np.array(self.updates)}

    def restore(self, arrays: Arrays) -> None:
        load_module(self, arrays)
        for name, optimiser in self._optimisers.items():
            load_optimiser(optimiser, arrays, name)
        self.updates = int(arrays["updates"])

    def _improve_actor(self, observation: Tensor, imitation: float) -> None:
        actions, (action, log_density) = self._design.actions, self._sample(observation)
        value = self.critics(torch.cat([observation, action], 1)).amin(0)
        actor_loss = (self.log_temperature.detach().exp() * log_density - value).mean()
        if imitation:
            actor_loss += imitation * nn.functional.mse_loss(action, observation[:, -actions:])
        excess_entropy = -self._design.entropy_per_action * actions - log_density.detach().mean()
        self._descend("actor_adam", actor_loss + self.log_temperature * excess_entropy, self._actor_parameters)

    def _descend(self, optimiser: str, loss: Tensor, parameters: Sequence[Tensor]) -> None:
        for parameter, gradient in zip(parameters, torch.autograd.grad(loss, parameters), strict=True):
            parameter.grad = gradient
        self._optimisers[optimiser].step()

    def _sample(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        """An action from the squashed Gaussian, and the log of its density."""
        mean, log_std = self.actor(observation[:, : self._design.actor_inputs])[0].chunk(2, dim=1)
        log_std = log_std.clamp(*LOG_STD_RANGE)
        noise = torch.randn_like(mean)
        action = torch.addcmul(mean, log_std.exp(), noise).tanh()
        log_density = -(0.5 * noise.square() + 0.5 * math.log(2 * math.pi)) - log_std - (1.000001 - action**2).log()
        return action, log_density.sum(1, keepdim=True)
