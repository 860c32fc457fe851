"""A `gap` run: a series of trials beside simulated episodes of the same controller and object."""

from typing import Any

from pivotcore.specs.configs.transfer import TransferConfig
from pivotcore.specs.job import Job
from pivotcore.transfer.gap import Simulation, write_overlay
from pivotcore.transfer.recorded import read_trials


def run(job: Job[TransferConfig]) -> dict[str, Any]:
    trials = read_trials("gap", job.inputs, job.task.skill)
    simulation = Simulation(job, job.task, trials)
    simulation.write_replays(job.folder)
    job.reporter.progress(1, 1)
    return write_overlay(job.folder, trials, {"Simulated": simulation}) | simulation.gap()
