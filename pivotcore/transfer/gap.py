"""Trials beside closed-loop episodes of the same controller from the same starts, and how far apart they are."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pivotcore.runtime import random_stream
from pivotcore.simulation.bench import load_controller
from pivotcore.simulation.drawn_camera import DrawnCamera
from pivotcore.simulation.episodes import fast_episodes
from pivotcore.specs.configs.transfer import OVERLAY_FILE, TransferConfig
from pivotcore.specs.episode import write_episodes
from pivotcore.specs.errors import InputError
from pivotcore.specs.job import Job
from pivotcore.specs.skills import pivoting_only
from pivotcore.specs.stored import RunRecord, Versioned
from pivotcore.specs.task import CONTROL_PERIOD_S, Task
from pivotcore.specs.world import changed, draw_world
from pivotcore.transfer.recorded import ANGLE, FORCE, TIP, Recorded, signals_of
from pivotcore.trials.interfaces import Floats
from pivotcore.trials.replay import to_episode

CHANNELS = {"angle_rad": ANGLE, "force_n": FORCE, "fingertip_m": TIP}
# A signal that moves less than this is mostly noise, and no scale for its gap.
LEAST_SPREADS = {"angle_rad": 0.05, "force_n": 0.5, "fingertip_m": 0.005}
BAND_PERCENTILES = (10, 50, 90)


class Overlay(Versioned):
    """Each curve has a row per control step: angle, force along y and z, fingertip along y and z."""

    step_s: float = CONTROL_PERIOD_S
    trials: dict[str, list[list[float | None]]]
    simulations: dict[str, list[list[list[float]]]]  # the curves of BAND_PERCENTILES


class Simulation:
    def __init__(self, job: Job[TransferConfig], task: Task, trials: Sequence[Recorded]) -> None:
        name, count, seed = trials[0].config.controller, job.config.episodes, job.config.seed
        trained_on = job.task if name == "mpc" else _trained_on(job.inputs, name)
        self._task = task = changed(task, {"robot.max_offset_m": trained_on.max_offset_m})
        controller, view = load_controller(name, trained_on, job.inputs)
        self._trials, self._traces = trials, []
        for number, trial in enumerate(trials):
            rng = random_stream(seed, "gap", number)
            worlds = [trial.start_in(draw_world(task, rng)) for _ in range(count)]
            camera = None if view is None else DrawnCamera(task.camera, view, count, rng)
            self._traces.append(fast_episodes(task, worlds, controller, rng, camera))
        own = [signals_of(trace.states) for traces in self._traces for trace in traces]
        typical = (np.median([len(each) for each in group]) for group in (own, [trial.signals for trial in trials]))
        self._steps = int(max(typical))
        self._signals = np.array([_held(each, self._steps) for each in own]).reshape(
            len(trials), count, self._steps, -1
        )

    def gap(self) -> dict[str, Any]:
        """`chance` is what the same count of simulated episodes would score in the trials' place."""
        measured = np.array([_held(trial.signals, self._steps, trial.was_cut_short) for trial in self._trials])
        expected = np.median(self._signals, axis=1)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # steps that no trial saw
            typical = np.nanmedian(measured, axis=0)
            spreads = _sizes(typical - np.nanmean(typical, axis=0))
            differences, *by_chance = (
                _sizes(np.nanmedian(signals - expected, axis=0))
                for signals in (measured, *self._signals.swapaxes(0, 1))
            )

        def share(sizes: Mapping[str, float]) -> float:
            return round(float(np.mean([sizes[key] / max(spreads[key], LEAST_SPREADS[key]) for key in CHANNELS])), 4)

        outcomes = [trace.outcome for traces in self._traces for trace in traces]
        return {
            "gap": share(differences),
            "chance": round(float(np.median([share(sizes) for sizes in by_chance])), 4),
            "differences": {key: round(size, 5) for key, size in differences.items()},
            "simulated_episodes": len(outcomes),
            "simulated_clean": sum(outcome.clean_success for outcome in outcomes),
        }

    def band(self) -> Any:
        return np.percentile(self._signals, BAND_PERCENTILES, axis=(0, 1)).round(5).tolist()

    def write_replays(self, folder: Path) -> None:
        name = self._trials[0].config.controller
        write_episodes(folder, (to_episode(self._task, name, traces[0]) for traces in self._traces))


def write_overlay(folder: Path, trials: Sequence[Recorded], simulations: Mapping[str, Simulation]) -> dict[str, Any]:
    """Return what a summary says of these trials."""
    curves = {trial.name: trial.signals.round(5).tolist() for trial in trials}
    bands = {name: simulation.band() for name, simulation in simulations.items()}
    Overlay(trials=curves, simulations=bands).write(folder / OVERLAY_FILE)
    return {
        "controller": trials[0].config.controller,
        "nature": trials[0].config.cell.nature,
        "compared_trials": list(curves),
        "angle_is_estimated": any(trial.angle_is_estimated for trial in trials),
    }


def _trained_on(inputs: Mapping[str, Path], controller: str) -> Task:
    if controller not in inputs:
        raise InputError(f"These trials ran a {controller}, and no finished {controller} was given")
    return pivoting_only(RunRecord.of(inputs[controller]).task, "simulation beside trials")


def _held(signals: Floats, steps: int, is_unknown_after: bool = False) -> Floats:
    """Cut or extended to `steps`. After an episode's end, the box and the finger stay where they are."""
    last = np.full(signals.shape[1], np.nan) if is_unknown_after else signals[-1]
    return np.vstack([signals[:steps], np.tile(last, (max(0, steps - len(signals)), 1))])


def _sizes(differences: Floats) -> dict[str, float]:
    return {key: float(np.nanmean(np.linalg.norm(differences[:, part], axis=1))) for key, part in CHANNELS.items()}
