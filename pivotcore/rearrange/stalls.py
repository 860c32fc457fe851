"""Noticing training episodes that get nowhere."""

import numpy as np

from pivotcore.rearrange.features import Insight
from pivotcore.rearrange.reward import PER_REACH_M, remaining
from pivotcore.trials.interfaces import Flags, Rows

PROGRESS = 0.14  # of reward; less than this does not end a stall


class Stalls:
    def __init__(self, count: int, patience_steps: int) -> None:
        self._patience_steps, self._steps, self._least_left = patience_steps, np.zeros(count), np.full(count, np.inf)

    def reset(self, rows: Rows) -> None:
        self._least_left[rows] = np.inf

    def after(self, insight: Insight, rows: Rows | slice = slice(None)) -> Flags:
        """Count a step of these rows, and say which have run out of patience."""
        left = remaining(insight.errand) + PER_REACH_M * insight.reach_m
        advanced = left < self._least_left[rows] - PROGRESS
        self._least_left[rows] = np.where(advanced, left, self._least_left[rows])
        self._steps[rows] = (self._steps[rows] + 1) * ~advanced
        return np.asarray(self._steps[rows] >= self._patience_steps)
