"""Recorded commands played to the fast plant in open loop, for many candidate worlds at once."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pivotcore.runtime import core_count, random_stream
from pivotcore.simulation.fast_plant import FastPlant
from pivotcore.specs.task import Task
from pivotcore.specs.world import World, changed, draw_world
from pivotcore.transfer.recorded import Recorded, signals_of
from pivotcore.trials.interfaces import Floats

MOST_STEPS = 120  # of a trial; what comes later is a second attempt, from a state that open loop has lost
LONGEST_OFFSET_M = 0.05
WORLDS_AT_ONCE = 16
# What counts as one unit of error in each signal: about a real sensor's.
SCALES = np.array([0.05, 0.5, 0.5, 0.001, 0.001])


class Replay:
    """The spring's rest point follows the recorded one. Replaying offsets would let each error add to the last."""

    def __init__(self, task: Task, trials: Sequence[Recorded]) -> None:
        self._trials = trials
        self.nominal = draw_world(changed(task, {"randomise": False}), random_stream(0, "unused"))
        unlimited = changed(task, {"robot.max_offset_m": LONGEST_OFFSET_M})
        self._plant = FastPlant(unlimited, WORLDS_AT_ONCE * len(trials), core_count())
        steps = min(MOST_STEPS, max(len(trial.rest_points_m) for trial in trials) - 1)
        self._rest_points_m = np.zeros((steps, len(trials), 2))
        self._measured = np.full((steps, len(trials), len(SCALES)), np.nan)
        for number, trial in enumerate(trials):
            own = min(steps, len(trial.rest_points_m) - 1)
            self._rest_points_m[:own, number] = trial.rest_points_m[:own]
            self._measured[:own, number] = trial.signals[1 : own + 1]
        self._is_known = np.isfinite(self._measured)

    def errors(self, worlds: Sequence[World]) -> Floats:
        """A row for each world: simulated minus measured, in units of SCALES, at every step of every trial."""
        batches = (worlds[first : first + WORLDS_AT_ONCE] for first in range(0, len(worlds), WORLDS_AT_ONCE))
        return np.concatenate([self._errors(batch) for batch in batches])

    def _errors(self, worlds: Sequence[World]) -> Floats:
        starts = [trial.start_in(replace(world, mass_axes_rad=0.0)) for world in worlds for trial in self._trials]
        state = self._plant.reset(np.arange(len(starts)), starts)
        is_used = np.arange(len(state.pose)) < len(starts)
        simulated = []
        for rest_points_m, is_known in zip(self._rest_points_m, self._is_known, strict=True):
            offset_m = np.tile(rest_points_m, (WORLDS_AT_ONCE, 1)) - state.fingertip_m
            state = self._plant.step(offset_m, is_used & np.tile(is_known.any(axis=1), WORLDS_AT_ONCE))
            simulated.append(signals_of(state)[is_used].reshape(len(worlds), len(self._trials), -1))
        return np.asarray(((np.stack(simulated, axis=1) - self._measured) / SCALES)[:, self._is_known])
