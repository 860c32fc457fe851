"""Seeded episodes of a controller on the fast plant."""

from collections.abc import Mapping, Sequence

import numpy as np

from pivotcore.simulation.fast_plant import FastPlant
from pivotcore.simulation.sensors import SimulatedCamera, SimulatedSensors
from pivotcore.specs.task import Task
from pivotcore.specs.world import World
from pivotcore.trials.interfaces import Controller
from pivotcore.trials.loop import Trace, run_episodes


def fast_episodes(
    task: Task,
    worlds: Sequence[World],
    controller: Controller,
    rng: np.random.Generator,
    camera: SimulatedCamera | None = None,
    assumed: Mapping[str, float] | None = None,
) -> list[Trace]:
    sensors = SimulatedSensors(task, len(worlds), rng, camera, assumed)
    return run_episodes(task, worlds, FastPlant(task, len(worlds)), sensors, controller)
