"""One real-time attempt on an armed cell."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pivotcore.specs.episode import Episode
from pivotcore.trials.attempt import conclude, recorded
from pivotcore.trials.interfaces import Command, Controller, Observation
from pivotcore.trials.live_plant import LivePlant, Step
from pivotcore.trials.loop import run_episodes
from pivotcore.trials.replay import to_episode
from pivotcore.trials.rig import Rig
from pivotcore.trials.step_log import write_step


@dataclass(frozen=True)
class _Noted:
    controller: Controller
    plant: LivePlant

    def reset(self, count: int) -> None:
        self.controller.reset(count)

    def act(self, observation: Observation) -> Command:
        command = self.controller.act(observation)
        self.plant.note(command)
        return command


def run_trial(
    rig: Rig, recording: Path, by: str, on_step: Callable[[Step], None] = lambda step: None
) -> tuple[dict[str, Any], Episode]:
    """Return its summary and its replay. However it ends, the robot is disarmed and the recording is closed."""
    task, config = rig.setup.task, rig.setup.config

    def keep(step: Step) -> None:
        log.add_step(partial(write_step, log, step))
        on_step(step)

    with recorded(rig, recording, by) as log:
        plant = LivePlant(rig, keep)
        (trace,) = run_episodes(task, [rig.world], plant, plant, _Noted(rig.controller, plant), plant.is_halted)
        rig.servo.tell("disarm")
        plant.finish_step(np.zeros(2))
        summary, trace.outcome = conclude(rig, log, trace.outcome, plant.pace.loop_times_s, judged_by=plant.pose_source)
    summary["is_recorded"] = not log.has_failed
    trace.commands.estimates = {name: np.nan_to_num(values) for name, values in trace.commands.estimates.items()}
    return summary, to_episode(task, config.controller, trace)
