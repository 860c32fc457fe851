"""SAC with its replay buffer: random steps at first, and then so many updates for each step."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pivotcore.learning.interfaces import Design, Step
from pivotcore.learning.replay import ReplayBuffer
from pivotcore.learning.sac import Sac
from pivotcore.specs.configs.reinforcement import ReinforcementConfig
from pivotcore.tensor_files import Arrays
from pivotcore.trials.interfaces import Floats

MOST_BATCHES_AT_ONCE = 8


class SacLearner:
    def __init__(self, config: ReinforcementConfig, design: Design) -> None:
        self._config, self._actions, self._sac = config, design.actions, Sac(config, design)
        sizes = design.observations, design.actions
        self._buffer = ReplayBuffer(config.buffer_size, sizes, config.discount, config.return_steps)

    def begin(self, rng: np.random.Generator) -> None:
        self._rng, self._owed_updates = rng, 0.0
        self._buffer.forget_pending()

    def explore(self, observation: Floats, steps: int) -> Floats:
        if steps < self._config.warmup_steps or len(self._buffer) == 0:
            return self._rng.uniform(-1, 1, (len(observation), self._actions))
        self._owed_updates += self._config.updates_per_step * len(observation)
        return self._sac.explore(observation)

    def learn(self, imitation: float) -> dict[str, float]:
        loss = None
        while updates := min(int(self._owed_updates), MOST_BATCHES_AT_ONCE):
            batches = self._buffer.sample((updates, self._config.batch_size), self._rng, self._sac.device)
            loss = self._sac.learn(batches, imitation)
            self._owed_updates -= updates
        return {} if loss is None else {"critic_loss": loss}

    def record(self, observation: Floats, action: Floats, step: Step) -> None:
        self._buffer.add(observation, action, step)

    def actor_weights(self) -> Arrays:
        return (self._sac.result or self._sac.actor).first_member()

    def state(self) -> tuple[Arrays, dict[str, Any]]:
        return self._sac.arrays() | {"replay": self._buffer.rows[: len(self._buffer)]}, {"added": self._buffer.added}

    def restore(self, arrays: Arrays, details: Mapping[str, Any]) -> None:
        self._sac.restore(arrays)
        self._buffer.rows[: len(arrays["replay"])] = arrays["replay"]
        self._buffer.added = details["added"]
