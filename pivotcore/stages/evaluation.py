"""An `evaluation` run: closed-loop episodes in simulation, judged by clean success."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from pivotcore.runtime import parallel_map
from pivotcore.simulation.bench import Bench
from pivotcore.specs.configs.evaluation import EvaluationConfig
from pivotcore.specs.episode import Episode, Outcome, write_episodes
from pivotcore.specs.job import Job
from pivotcore.specs.kinds import trained_kind
from pivotcore.specs.stored import RunRecord
from pivotcore.specs.task import Task
from pivotcore.specs.world import check_fits
from pivotcore.trials.recording import to_episode
from pivotcore.trials.summary import summarise

FAST_BATCH = 25
MOST_PROCESSES = 8  # each takes most of a gigabyte
MOST_REPLAYS = 50  # of each controller's clean episodes, and as many of its failures


@dataclass(frozen=True)
class _Setup:
    task: Task
    trained_on: Task
    config_json: str
    inputs: tuple[tuple[str, Path], ...]


def run(job: Job[EvaluationConfig]) -> dict[str, Any]:
    config = job.config
    trained_on = RunRecord.read(job.inputs[trained_kind(job.inputs)] / "run.json").task
    check_fits(job.task, trained_on)
    counts = {config.controller: config.episodes}
    if config.controller == "student" and config.teacher_episodes:
        counts["teacher"] = config.teacher_episodes
    batches = []
    for controller, count in counts.items():
        own_config = config.model_copy(update={"controller": controller})
        setup = _Setup(job.task, trained_on, own_config.model_dump_json(), tuple(job.inputs.items()))
        size = FAST_BATCH if config.plant == "fast" else 1
        batches += [(setup, range(first, min(first + size, count))) for first in range(0, count, size)]

    outcomes: dict[str, list[Outcome]] = {controller: [] for controller in counts}
    replays: dict[tuple[str, bool], list[Episode]] = {}
    for episodes in parallel_map(_run_batch, batches, MOST_PROCESSES):
        for episode in episodes:
            name, outcome = episode.header.controller, episode.header.outcome
            assert outcome is not None
            outcomes[name].append(outcome)
            if len(kept := replays.setdefault((name, outcome.clean_success), [])) < MOST_REPLAYS:
                kept.append(episode)
        job.reporter.progress(sum(map(len, outcomes.values())), sum(counts.values()))
        if name == config.controller:
            clean_success = sum(outcome.clean_success for outcome in outcomes[name]) / len(outcomes[name])
            job.reporter.metrics(len(outcomes[name]), {"clean_success": clean_success})
    _bench.cache_clear()

    write_episodes(job.folder, (episode for kept in replays.values() for episode in kept))
    summaries = {name: {"plant": config.plant, "controller": name, **summarise(own)} for name, own in outcomes.items()}
    return summaries.pop(config.controller) | summaries


@lru_cache(maxsize=1)
def _bench(setup: _Setup) -> Bench:
    config = EvaluationConfig.model_validate_json(setup.config_json)
    return Bench(setup.task, setup.trained_on, config, dict(setup.inputs))


def _run_batch(batch: tuple[_Setup, range]) -> list[Episode]:
    setup, numbers = batch
    bench = _bench(setup)
    return [to_episode(setup.task, bench.controller_name, trace) for trace in bench.run(numbers)]
