"""How sure a measured figure is. The figures over seeds are those of Agarwal et al. (2021), "Deep reinforcement
learning at the edge of the statistical precipice". Resampling is seeded, so the same data give the same answer."""

import math
import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Z_95 = 1.959964
RESAMPLES = 2000

Scores = NDArray[np.float64]  # one per seed, along the last axis


class Estimate(NamedTuple):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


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


def t_95(freedom: float) -> float:
    """The two-sided 95% point of Student's t. With t = sqrt(freedom) tan(a), its density is cos(a)^(freedom - 1)."""
    edges_rad = np.linspace(0, math.pi / 2, 4001)
    mass = np.cumsum(np.cos((edges_rad[:-1] + edges_rad[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95, mass / mass[-1], edges_rad[1:]))


def welch_difference(first: Scores, second: Scores) -> Estimate:
    """The difference of two means, with the interval of Welch (1947). Each group needs two scores."""
    value, counts = float(first.mean() - second.mean()), np.array([len(first), len(second)])
    variances = np.array([first.var(ddof=1), second.var(ddof=1)]) / counts
    if not variances.any():
        return Estimate(value, value, value)
    reach = t_95(variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()) * math.sqrt(variances.sum())
    return Estimate(value, value - reach, value + reach)


def share_over_seeds(successes: Sequence[int], counts: Sequence[int]) -> Estimate:
    """The pooled share. Its interval is Wilson's, widened to the t interval over seeds where they differ more."""
    value, (low, high) = sum(successes) / sum(counts), wilson_interval(sum(successes), sum(counts))
    if (seeds := len(counts)) > 1:
        reach = t_95(seeds - 1) * float(np.divide(successes, counts).std(ddof=1)) / math.sqrt(seeds)
        low, high = max(0.0, min(low, value - reach)), min(1.0, max(high, value + reach))
    return Estimate(value, low, high)


def share_difference(first: Estimate, second: Estimate) -> Estimate:
    """Method 10 of Newcombe (1998), which joins the intervals of two independent shares."""
    value = first.value - second.value
    below = math.hypot(first.value - first.low, second.high - second.value)
    above = math.hypot(first.high - first.value, second.value - second.low)
    return Estimate(value, value - below, value + above)


def curve_band(curves: Sequence[tuple[Scores, Scores]], grid: Scores) -> tuple[Scores, Scores, Scores]:
    """The mean, lowest and highest of (x, y) curves at each x of `grid`. A curve counts only as far as it has got."""
    values = np.array([np.interp(grid, x, np.where(np.isfinite(y), y, np.nan), np.nan, np.nan) for x, y in curves])
    with warnings.catch_warnings(action="ignore"):  # where every curve has a gap, so has the band
        return np.nanmean(values, axis=0), np.nanmin(values, axis=0), np.nanmax(values, axis=0)
