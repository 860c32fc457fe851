"""A `fit` run: fit the simulator to every second trial, and measure the gap before and after on the others."""

from typing import Any

from pivotcore.runtime import random_stream
from pivotcore.specs.configs.transfer import TransferConfig
from pivotcore.specs.job import Job
from pivotcore.specs.transfer import fitted_task
from pivotcore.transfer.fitting import Fitting, parameters_of
from pivotcore.transfer.gap import Simulation, write_overlay
from pivotcore.transfer.recorded import read_trials
from pivotcore.transfer.replay import Replay

MOST_FITTED_TRIALS = 6
MEASURED_BY_HAND = "object.length_m"  # fitted only so that an error in it spoils nothing else


def run(job: Job[TransferConfig]) -> dict[str, Any]:
    trials = read_trials("fit", job.inputs, job.task.skill)
    fitted = trials[::2][:MOST_FITTED_TRIALS]
    unseen = [trial for trial in trials if not any(trial is each for each in fitted)]
    before = Simulation(job, job.task, unseen)
    fitting = Fitting(Replay(job.task, fitted), parameters_of(job.task), job.reporter.progress)
    estimates = fitting.run(random_stream(job.config.seed, "fit"))
    rows = [
        {
            "key": key,
            "value": _rounded(own.value),
            "pinned": own.is_pinned,
            "cost_rise": round(own.rise, 3),
            "range": list(map(_rounded, own.within)) if own.is_pinned and key != MEASURED_BY_HAND else None,
        }
        for key, own in estimates.items()
    ]
    after = Simulation(job, fitted_task(job.task, rows), unseen)
    after.write_replays(job.folder)
    return write_overlay(job.folder, unseen, {"Before the fit": before, "After the fit": after}) | {
        "fitted_trials": [trial.name for trial in fitted],
        "before": before.gap(),
        "after": after.gap(),
        "estimates": rows,
    }


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
