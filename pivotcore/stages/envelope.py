"""An `envelope` run: clean success over a grid of two parameters. Every cell meets the same draws of the others."""

from itertools import groupby
from typing import Any

from pivotcore.simulation.series import run_series
from pivotcore.specs.configs.envelope import EnvelopeConfig
from pivotcore.specs.configs.evaluation import EvaluationConfig
from pivotcore.specs.envelope import INSIDE_SHARE, axes_of, cell_task
from pivotcore.specs.episode import Episode, write_episodes
from pivotcore.specs.job import Job
from pivotcore.trials.summary import summarise

REPLAYS_PER_CAUSE = 3


def run(job: Job[EnvelopeConfig]) -> dict[str, Any]:
    config = job.config
    x_values, y_values = axes_of(job.task, config)
    points = [(x, y) for y in y_values for x in x_values]
    judged = EvaluationConfig.model_validate(config.model_dump(include={"controller", "plant", "episodes", "seed"}))
    series = [(cell_task(job.task, {config.x: x, config.y: y}), judged) for x, y in points]
    cells: list[dict[str, Any]] = []
    replays: list[Episode] = []
    for number, batches in groupby(run_series(series, job.task, job.inputs), key=lambda batch: batch[0]):
        episodes = [episode for _, batch in batches for episode in batch]
        results, first = summarise([episode.outcome for episode in episodes]), len(replays)
        for cause in [*results["causes"], None]:
            replays += [episode for episode in episodes if episode.outcome.cause == cause][:REPLAYS_PER_CAUSE]
        cells.append(dict(zip("xy", points[number], strict=True), replays=[first, len(replays) - 1], **results))
        job.reporter.progress(len(cells), len(points))
    write_episodes(job.folder, replays)
    return config.model_dump(include={"controller", "plant", "x", "y"}) | {
        "x_values": x_values,
        "y_values": y_values,
        "cells_inside": sum(cell["clean_success"] >= INSIDE_SHARE for cell in cells),
        "cells": cells,
    }
