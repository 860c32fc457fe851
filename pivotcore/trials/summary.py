"""The figures that describe a series of episodes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pivotcore.specs.episode import Outcome
from pivotcore.specs.statistics import wilson_interval


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    count, clean_count = len(outcomes), sum(outcome.clean_success for outcome in outcomes)
    return {
        "episodes": count,
        "success": sum(outcome.success for outcome in outcomes) / count,
        "clean_success": clean_count / count,
        "clean_count": clean_count,
        "clean_success_interval": [round(end, 4) for end in wilson_interval(clean_count, count)],
        "peak_force_p95_n": round(float(np.percentile([outcome.peak_force_n for outcome in outcomes], 95)), 2),
        "median_episode_s": float(np.median([outcome.seconds for outcome in outcomes])),
        "causes": dict(Counter(outcome.cause for outcome in outcomes if outcome.cause).most_common()),
    }


def in_words(figures: Mapping[str, Any]) -> str:
    """For a log, such as "47 of 50 clean; 3 slipped"."""
    causes = (f"{count} {cause}" for cause, count in figures["causes"].items())
    return "; ".join([f"{figures['clean_count']} of {figures['episodes']} clean", *causes])
