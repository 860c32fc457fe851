"""Soft actor-critic (Haarnoja et al., 2018) with a tuned temperature, whose critic may see more than its actor."""

import copy
import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from pivotcore.learning.torch_state import (
    best_device,
    fastest_type,
    load_module,
    load_optimiser,
    module_arrays,
    optimiser_arrays,
)
from pivotcore.specs.configs.teacher import TeacherConfig
from pivotcore.tensor_files import Arrays
from pivotcore.trials.interfaces import Floats

LOG_STD_RANGE = (-5.0, 1.0)


class Networks(nn.Module):
    """Perceptrons of one shape, run as one batched product. The first axis of inputs and outputs is the member."""

    def __init__(self, members: int, sizes: Sequence[int]) -> None:
        super().__init__()
        shapes = list(pairwise(sizes))
        self.weights = nn.ParameterList(torch.empty(members, n, m).uniform_(-1, 1) / math.sqrt(n) for n, m in shapes)
        self.biases = nn.ParameterList(torch.zeros(members, 1, m) for _, m in shapes)
        self._hidden_type = fastest_type()
        self._layers = list(zip(self.weights, self.biases, strict=True))

    def forward(self, values: Tensor) -> Tensor:
        values = values.to(self._hidden_type).expand(len(self._layers[0][0]), -1, -1)
        for weight, bias in self._layers[:-1]:
            values = torch.baddbmm(bias.to(self._hidden_type), values, weight.to(self._hidden_type)).relu_()
        weight, bias = self._layers[-1]
        return torch.baddbmm(bias, values.float(), weight)  # values near each other must stay apart


class Sac(nn.Module):
    def __init__(self, config: TeacherConfig, actor_inputs: int, observations: int, actions: int) -> None:
        super().__init__()
        self._config, self._actor_inputs, self._actions = config, actor_inputs, actions
        hidden = [config.hidden_units] * 2
        self.actor = Networks(1, [actor_inputs, *hidden, 2 * actions])
        self.critics = Networks(2, [observations + actions, *hidden, 1])
        self.targets = copy.deepcopy(self.critics).requires_grad_(False)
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
                self._improve_actor(batch[:, : -self._actions], imitation)
        with torch.no_grad():
            rate = 1 - (1 - self._config.target_rate) ** len(taken)
            torch._foreach_lerp_(self._target_parameters, self._critic_parameters, rate)
        return float(critic_loss.detach())

    def actor_weights(self) -> Arrays:
        return {name: value[0].copy() for name, value in module_arrays(self.actor).items()}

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
        action, log_density = self._sample(observation)
        value = self.critics(torch.cat([observation, action], 1)).amin(0)
        actor_loss = (self.log_temperature.detach().exp() * log_density - value).mean()
        if imitation:
            actor_loss += imitation * nn.functional.mse_loss(action, observation[:, -self._actions :])
        temperature_loss = self.log_temperature * (self._actions - log_density.detach().mean())
        self._descend("actor_adam", actor_loss + temperature_loss, self._actor_parameters)

    def _descend(self, optimiser: str, loss: Tensor, parameters: Sequence[Tensor]) -> None:
        for parameter, gradient in zip(parameters, torch.autograd.grad(loss, parameters), strict=True):
            parameter.grad = gradient
        self._optimisers[optimiser].step()

    def _sample(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        """An action from the squashed Gaussian, and the log of its density."""
        mean, log_std = self.actor(observation[:, : self._actor_inputs])[0].chunk(2, dim=1)
        log_std = log_std.clamp(*LOG_STD_RANGE)
        noise = torch.randn_like(mean)
        action = torch.addcmul(mean, log_std.exp(), noise).tanh()
        log_density = -(0.5 * noise.square() + 0.5 * math.log(2 * math.pi)) - log_std - (1.000001 - action**2).log()
        return action, log_density.sum(1, keepdim=True)
