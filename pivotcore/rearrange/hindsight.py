"""Hindsight experience replay (Andrychowicz et al., 2017): each step is also learned as if the goal had been a pose
in which the object came to lie soon after."""

import numpy as np

from pivotcore.learning.interfaces import Step
from pivotcore.learning.replay import replay_rows
from pivotcore.rearrange.features import AIM_SHARE, ERRAND_COUNT, FEATURE_COUNT, Insight, errand_features
from pivotcore.rearrange.goals import errand_between
from pivotcore.rearrange.reward import Conduct, remaining, reward_and_end
from pivotcore.specs.configs.reinforcement import ReinforcementConfig
from pivotcore.trials.interfaces import Flags, Floats

AHEAD_STEPS = 40
RESTING_FORCE_N = 3.0  # a finger that presses harder may be holding the object up


class Hindsight:
    """Remembers the last steps of each row in a ring. Index 0 of a pair is before the step, and 1 after it."""

    def __init__(self, config: ReinforcementConfig, count: int, actions: int, rng: np.random.Generator) -> None:
        self._config, self._rng, self._steps, ring = config, rng, 0, (AHEAD_STEPS, count)
        self._features = np.zeros((2, *ring, FEATURE_COUNT - ERRAND_COUNT), np.float32)
        self._poses, self._frames = np.zeros((2, *ring, 4, 4)), np.zeros((2, *ring, 3, 3))
        self._actions, self._axes, self._rewards = np.zeros((*ring, actions)), np.zeros((*ring, 3)), np.zeros(ring)
        self._still, self._resting, self._fallen, self._ended = np.zeros((4, *ring), bool)

    def add(self, before: Insight, action: Floats, after: Insight, conduct: Conduct, ended: Flags) -> Floats | None:
        """Returns replay rows for the oldest step that it remembers."""
        slot = self._steps % AHEAD_STEPS
        for side, insight in enumerate((before, after)):
            self._features[side, slot] = insight.features[:, :-ERRAND_COUNT]
            self._poses[side, slot], self._frames[side, slot] = insight.pose, insight.frame
        self._actions[slot], self._axes[slot], self._rewards[slot] = action, before.axis, conduct.reward
        self._still[slot], self._fallen[slot], self._ended[slot] = after.is_still, conduct.has_fallen, ended
        self._resting[slot] = after.is_still & (after.force_n < RESTING_FORCE_N) & ~conduct.has_fallen
        self._steps += 1
        return self._relabel() if self._steps >= AHEAD_STEPS else None

    def _relabel(self) -> Floats | None:
        slots = (self._steps + np.arange(AHEAD_STEPS)) % AHEAD_STEPS
        ended = self._ended[slots]
        usable = self._resting[slots] & (ended.cumsum(axis=0) == ended)  # and in the same episode
        rows = np.flatnonzero(usable.any(axis=0))
        if not len(rows):
            return None
        goal = self._poses[1, slots[(self._rng.random(usable.shape) * usable).argmax(axis=0)[rows]], rows]
        wanted = ~errand_between(self._poses[0, slots[0], rows], goal, self._axes[slots[0], rows]).is_done(AIM_SHARE)
        if not wanted.any():
            return None
        rows, goal, slots = rows[wanted], goal[wanted], slots[: self._config.return_steps]
        count = len(slots) + 1
        states = np.minimum(np.arange(count), 1)[:, None], np.r_[slots[0], slots][:, None], rows
        axes = np.tile(self._axes[slots[0], rows], (count, 1))
        errand = errand_between(self._poses[states].reshape(-1, 4, 4), np.tile(goal, (count, 1, 1)), axes)
        of_errand = errand_features(self._frames[states].reshape(-1, 3, 3), errand).reshape(count, len(rows), -1)
        features = np.concatenate([self._features[states], of_errand], axis=2, dtype=np.float32)
        left, done = remaining(errand).reshape(count, -1), errand.is_done(AIM_SHARE).reshape(count, -1)
        steps = []
        for time, slot in enumerate(slots, 1):
            conduct = Conduct(self._rewards[slot, rows], self._fallen[slot, rows])
            reward, over = reward_and_end(conduct, left[time - 1] - left[time], done[time] & self._still[slot, rows])
            steps.append(Step(features[time], features[time], reward, over, over | self._ended[slot, rows]))
        return replay_rows(np.hstack([features[0], self._actions[slots[0], rows]]), steps, self._config.discount)
