"""Series of evaluation episodes, shared out over the cores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pivotcore.runtime import parallel_map
from pivotcore.simulation.bench import Bench
from pivotcore.specs.configs.evaluation import EvaluationConfig
from pivotcore.specs.episode import Episode
from pivotcore.specs.task import Task
from pivotcore.trials.replay import to_episode

FAST_BATCH = 25
MOST_PROCESSES = 8  # each takes most of a gigabyte


@dataclass(frozen=True)
class _Setup:
    task: Task
    trained_on: Task
    config_json: str
    inputs: tuple[tuple[str, Path], ...]


def run_series(
    series: Sequence[tuple[Task, EvaluationConfig]], trained_on: Task, inputs: Mapping[str, Path]
) -> Iterator[tuple[int, list[Episode]]]:
    """Yield batches of episodes in order, each with the number of its series."""
    numbers, batches = [], []
    for number, (task, config) in enumerate(series):
        setup = _Setup(task, trained_on, config.model_dump_json(), tuple(inputs.items()))
        size = FAST_BATCH if config.plant == "fast" else 1
        for first in range(0, config.episodes, size):
            numbers.append(number)
            batches.append((setup, range(first, min(first + size, config.episodes))))
    try:
        yield from zip(numbers, parallel_map(_run_batch, batches, MOST_PROCESSES), strict=True)
    finally:
        _bench.cache_clear()


@lru_cache(maxsize=1)
def _bench(setup: _Setup) -> Bench:
    config = EvaluationConfig.model_validate_json(setup.config_json)
    return Bench(setup.task, setup.trained_on, config, dict(setup.inputs))


def _run_batch(batch: tuple[_Setup, range]) -> list[Episode]:
    setup, numbers = batch
    bench = _bench(setup)
    return [to_episode(setup.task, bench.controller_name, trace) for trace in bench.run(numbers)]
