"""A replay buffer of multi-step returns."""

from collections import deque
from collections.abc import Iterable

import numpy as np
import torch

from pivotcore.learning.interfaces import Step
from pivotcore.trials.interfaces import Floats


def replay_rows(taken: Floats, steps: Iterable[Step], step_discount: float) -> Floats:
    """A row is an observation with its action, a later observation, the return between them, and its discount."""
    count, later = len(taken), None
    total, discount, running = np.zeros(count), np.ones(count), np.ones(count, bool)
    for step in steps:
        total += running * discount * step.reward
        discount[running] *= step_discount * ~step.terminated[running]
        later = step.final_observation if later is None else np.where(running[:, None], step.final_observation, later)
        running &= ~step.ended
    assert later is not None
    return np.concatenate([taken, later, total[:, None], discount[:, None]], axis=1, dtype=np.float32)


class ReplayBuffer:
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
        self._pending.append((np.concatenate([observation, action], axis=1, dtype=np.float32), step))
        if len(self._pending) == self._pending.maxlen:
            self._keep(replay_rows(self._pending[0][0], (step for _, step in self._pending), self._discount))
        if step.imagined_rows is not None:
            self._keep(step.imagined_rows)

    def forget_pending(self) -> None:
        """Call this when all episodes restart, so that no return spans the restart."""
        self._pending.clear()

    def sample(self, shape: tuple[int, int], rng: np.random.Generator, device: torch.device) -> list[torch.Tensor]:
        """Several batches at once: observation with action, later observation, return, discount."""
        rows = torch.from_numpy(self.rows.take(rng.integers(len(self), size=shape), axis=0))
        return list(rows.to(device).split(self._columns, dim=-1))  # type: ignore[no-untyped-call]

    def _keep(self, rows: Floats) -> None:
        self.rows[(self.added + np.arange(len(rows))) % len(self.rows)] = rows
        self.added += len(rows)
