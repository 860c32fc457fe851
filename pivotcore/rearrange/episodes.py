"""Whole episodes on the simulated Panda, and their judgement."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from pivotcore.rearrange.goals import Errand, errand_between, table_margin_m
from pivotcore.rearrange.interfaces import Command, Controller, Observation
from pivotcore.rearrange.plant import PandaPlant
from pivotcore.rearrange.poses import sizes
from pivotcore.rearrange.worlds import World
from pivotcore.specs.episode import Outcome
from pivotcore.specs.rearrange import RearrangeTask
from pivotcore.specs.task import CONTROL_PERIOD_S
from pivotcore.trials.interfaces import Flags

HOLD_STEPS = round(1 / CONTROL_PERIOD_S)
OTHER_FACE_RAD = 0.35
Senses = Callable[[Observation, Flags], Observation]  # from all that the plant knows to what the controller is given
Watcher = Callable[[Observation, Observation, Command, Errand, Flags], None]  # the truth, then what was given


def play(
    task: RearrangeTask,
    worlds: Sequence[World],
    controller: Controller,
    rng: np.random.Generator,
    senses: Senses = lambda observation, active: observation,
    watcher: Watcher | None = None,
    threads: int = 1,
) -> list[Outcome]:
    """Success is the paper's: within tolerance at any step. It is clean if the controller stops within tolerance by
    its own decision, and the object is still within it after the arm has held still for a second."""
    count = len(worlds)
    plant = PandaPlant(task, count, rng, threads)
    observation = plant.reset(np.arange(count), worlds)
    controller.reset(count)
    acting, running = np.ones((2, count), bool)
    succeeded, stopped, stopped_well, fallen = np.zeros((4, count), bool)
    steps, peak_n, brief_peak_n = np.zeros((3, count))
    for step in range(task.limits.steps + HOLD_STEPS + 1):
        truth = observation.truth
        assert truth is not None
        errand = errand_between(truth.pose, truth.bodies.goal, truth.bodies.axis)
        fallen |= table_margin_m(truth.pose[:, :3, 3]) < 0
        succeeded |= errand.is_done() & ~fallen & (step <= task.limits.steps)
        peak_n, brief_peak_n = np.maximum(peak_n, sizes(truth.force_n)), np.maximum(brief_peak_n, truth.peak_force_n)
        acting &= ~fallen
        given = senses(observation, acting)
        command = controller.act(given, acting)
        steps[acting], stopping = step, acting & command.stop
        stopped |= stopping
        stopped_well |= stopping & errand.is_done()
        acting = acting & ~stopping & (step < task.limits.steps)
        if watcher:
            watcher(observation, given, command, errand, running)
        running = acting | (stopped & ~fallen & (step < steps + HOLD_STEPS))
        if not running.any():
            break
        observation = plant.step(replace(command, residual=command.residual * acting[:, None]), running)
    causes = {
        "fell off the table": fallen,
        "": stopped_well & errand.is_done(),
        "never touched": peak_n == 0,
        "moved after the stop": stopped_well,
        "stopped too early": stopped,
        "ran out of time on another face": errand.tilt_rad > OTHER_FACE_RAD,
    }
    return [
        Outcome(
            success=bool(succeeded[row]),
            clean_success=not cause,
            cause=cause or None,
            peak_force_n=round(peak_n[row], 2),
            peak_10ms_force_n=round(brief_peak_n[row], 2),
            final_angle_deg=round(np.degrees(errand.angle_rad[row]), 2),
            final_distance_m=round(errand.distance_m[row], 4),
            seconds=round(steps[row] * CONTROL_PERIOD_S, 1),
        )
        for row, cause in enumerate(np.select(list(causes.values()), list(causes), "ran out of time").tolist())
    ]
