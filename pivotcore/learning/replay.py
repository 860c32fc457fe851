"""A replay buffer of multi-step returns."""

from collections import deque

import numpy as np
import torch

from pivotcore.learning.environment import Step
from pivotcore.trials.interfaces import Floats


class ReplayBuffer:
    """A row is an observation, its action, a later observation, the return between them, and that one's discount."""

    def __init__(self, capacity: int, sizes: tuple[int, int], discount: float, return_steps: int) -> None:
        observation_count, action_count = sizes
        self._columns = [observation_count + action_count, observation_count, 1, 1]
        self._discount = discount
        self._pending: deque[tuple[Floats, Step]] = deque(maxlen=return_steps)
        self.rows = np.zeros((capacity, sum(self._columns)), dtype=np.float32)
        self.added = 0

    def __len__(self) -> int:
        return min(self.added, len(self.rows))

    def add(self, observation: Floats, action: Floats, step: Step) -> None:
        self._pending.append((np.column_stack([observation, action]), step))
        if len(self._pending) != self._pending.maxlen:
            return
        count = len(action)
        later, total, discount, running = (
            np.empty_like(observation),
            np.zeros(count),
            np.ones(count),
            np.ones(count, bool),
        )
        for _, following in self._pending:
            total += running * discount * following.reward
            discount[running] *= self._discount * ~following.terminated[running]
            later[running] = following.final_observation[running]
            running &= ~following.ended
        places = (self.added + np.arange(count)) % len(self.rows)
        self.rows[places] = np.column_stack([self._pending[0][0], later, total, discount])
        self.added += count

    def forget_pending(self) -> None:
        """Call this when all episodes restart, so that no return spans the restart."""
        self._pending.clear()

    def sample(self, shape: tuple[int, int], rng: np.random.Generator, device: torch.device) -> list[torch.Tensor]:
        """Several batches at once: observation with action, later observation, return, discount."""
        rows = torch.from_numpy(self.rows.take(rng.integers(len(self), size=shape), axis=0))
        return list(rows.to(device).split(self._columns, dim=-1))  # type: ignore[no-untyped-call]
