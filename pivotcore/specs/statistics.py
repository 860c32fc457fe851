"""How sure a measured figure is. The figures over seeds are those of Agarwal et al. (2021), "Deep reinforcement
learning at the edge of the statistical precipice". Resampling is seeded, so the same data give the same answer."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Z_95 = 1.959964
RESAMPLES = 2000

Scores = NDArray[np.float64]  # one per seed, along the last axis


def wilson_interval(successes: int, count: int) -> tuple[float, float]:
    """The 95% score interval of Wilson (1927), which stays honest at 0 and at `count`."""
    centre = (successes + Z_95**2 / 2) / (count + Z_95**2)
    half_width = Z_95 * math.sqrt(successes * (count - successes) / count + Z_95**2 / 4) / (count + Z_95**2)
    return max(0.0, centre - half_width), min(1.0, centre + half_width)


def interquartile_mean(scores: Scores) -> Scores:
    """The mean without the lowest and the highest quarter."""
    count = scores.shape[-1]
    return np.asarray(np.sort(scores)[..., count // 4 : count - count // 4].mean(axis=-1))


def probability_of_improvement(first: Scores, second: Scores) -> Scores:
    """That a seed of `first` scores higher than a seed of `second`. A tie counts half."""
    ours, theirs = first[..., :, None], second[..., None, :]
    return np.asarray((ours > theirs).mean(axis=(-2, -1)) + (ours == theirs).mean(axis=(-2, -1)) / 2)


def bootstrap_interval(figure: Callable[..., Scores], *groups: Scores) -> tuple[float, float]:
    """The 95% percentile interval of `figure`, with each group resampled on its own."""
    rng = np.random.default_rng(0)
    resampled = [rng.choice(scores, (RESAMPLES, len(scores))) for scores in groups]
    low, high = np.percentile(figure(*resampled), [2.5, 97.5])
    return float(low), float(high)


def permutation_p_value(first: Scores, second: Scores) -> float:
    """How often shuffling the two groups puts the probability of improvement at least this far from a half.

    Unlike the bootstrap's interval, it keeps its error rate with few seeds.
    """
    shuffled = np.random.default_rng(0).permuted(np.tile(np.concatenate([first, second]), (RESAMPLES, 1)), axis=1)
    by_chance = np.abs(probability_of_improvement(*np.split(shuffled, [len(first)], axis=1)) - 0.5)
    seen = abs(probability_of_improvement(first, second) - 0.5)
    return float((np.sum(by_chance >= seen - 1e-12) + 1) / (RESAMPLES + 1))
