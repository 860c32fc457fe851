"""The one control loop: any controller on any plant, until it stops; then the back-off and the wait."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np

from pivotcore.geometry import FINGER_AXIS, lengths
from pivotcore.specs.episode import Outcome
from pivotcore.specs.task import Task
from pivotcore.specs.world import World
from pivotcore.trials.interfaces import Command, Controller, Observation, Plant, PlantState, Sensors
from pivotcore.trials.judge import judge, left_plane

BACK_OFF_M = 0.02
BACK_OFF_TOLERANCE_M = 0.001
BACK_OFF_MOST_STEPS = 30  # a blocked finger never arrives
WAIT_STEPS = 10

Batch = TypeVar("Batch")


@dataclass
class Trace:
    """One episode. Each array has a row per step, and row 0 is the start."""

    world: World
    states: PlantState
    observations: Observation  # only while the controller was in charge ...
    commands: Command  # ... and so are these
    outcome: Outcome


def run_episodes(
    task: Task,
    worlds: Sequence[World],
    plant: Plant,
    sensors: Sensors,
    controller: Controller,
    is_halted: Callable[[], bool] = lambda: False,
) -> list[Trace]:
    """Run an episode in each world, side by side in the rows of the plant. A robot's safety stop halts them."""
    count, rows = len(worlds), np.arange(len(worlds))
    states = [plant.reset(rows, worlds)]
    sensors.reset(rows, worlds)
    controller.reset(count)
    observations: list[Observation] = []
    commands: list[Command] = []
    controlled, stopped = np.ones(count, dtype=bool), np.zeros(count, dtype=bool)
    control_steps, back_off_steps, wait_steps = np.zeros((3, count), dtype=int)
    retreat_m = np.zeros((count, 2))

    while True:
        state = states[-1]
        if controlled.any():
            observations.append(sensors.observe(state, controlled))
            commands.append(controller.act(observations[-1]))
            stopping = controlled & commands[-1].stop
            retreat_m[stopping] = state.fingertip_m[stopping] + BACK_OFF_M * FINGER_AXIS
            stopped |= stopping
            controlled &= ~stopping & ~left_plane(state) & (control_steps < task.limits.steps)
        leaving = stopped & (wait_steps < WAIT_STEPS)
        if not (controlled | leaving).any() or is_halted():
            break
        to_retreat_m = retreat_m - state.fingertip_m
        arrived = (lengths(to_retreat_m) < BACK_OFF_TOLERANCE_M) | (back_off_steps >= BACK_OFF_MOST_STEPS)
        waiting = leaving & (arrived | (wait_steps > 0))
        states.append(plant.step(np.where(stopped[:, None], to_retreat_m, commands[-1].offset_m), controlled | leaving))
        control_steps += controlled
        back_off_steps += leaving & ~waiting
        wait_steps += waiting

    all_states, all_observations, all_commands = _stack(states), _stack(observations), _stack(commands)
    traces = []
    for row, world in enumerate(worlds):
        steps = int(control_steps[row])
        own_states = _episode(all_states, row, steps + back_off_steps[row] + wait_steps[row] + 1)
        own_inputs = _episode(all_observations, row, steps + 1), _episode(all_commands, row, steps + 1)
        traces.append(Trace(world, own_states, *own_inputs, judge(task, own_states, steps, bool(stopped[row]))))
    return traces


def _stack(steps: Sequence[Batch]) -> Batch:
    """Turn a list of nested dataclasses of arrays into one, with time as the first axis."""
    first: Any = steps[0]
    stacked: Any
    if first is None or isinstance(first, np.ndarray):
        stacked = None if first is None else np.stack(steps)  # type: ignore[arg-type]
    elif isinstance(first, dict):
        stacked = {key: np.stack([step[key] for step in steps]) for key in first}  # type: ignore[index]
    else:
        stacked = type(first)(*(_stack([getattr(step, field.name) for step in steps]) for field in fields(first)))
    return stacked  # type: ignore[no-any-return]


def _episode(stacked: Any, row: int, steps: int) -> Any:
    if stacked is None or isinstance(stacked, np.ndarray):
        return None if stacked is None else stacked[:steps, row].copy()
    if isinstance(stacked, dict):
        return {key: _episode(value, row, steps) for key, value in stacked.items()}
    return type(stacked)(*(_episode(getattr(stacked, field.name), row, steps) for field in fields(stacked)))
