"""One real-time attempt on an armed cell."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pivotcore.specs.episode import Episode
from pivotcore.specs.stops import Cause, Stop
from pivotcore.specs.task import CONTROL_PERIOD_S
from pivotcore.trials.interfaces import Command, Controller, Observation
from pivotcore.trials.live_plant import LivePlant, Step
from pivotcore.trials.loop import run_episodes
from pivotcore.trials.recording import to_episode
from pivotcore.trials.rig import Rig
from pivotcore.trials.summary import summarise
from pivotcore.trials.trial_log import TrialLog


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
        log.add_step(step)
        on_step(step)

    try:
        log = TrialLog(recording, rig.setup, rig.calibration, lambda: rig.servo.tell("stop", Cause.RECORDING))
    except BaseException:
        rig.servo.tell("stop", Cause.RECORDING)
        raise
    with closing(log):
        log.add_line(f"Armed and started by {by}")
        try:
            plant = LivePlant(rig, keep)
            (trace,) = run_episodes(task, [rig.world], plant, plant, _Noted(rig.controller, plant), plant.is_halted)
            rig.servo.tell("disarm")
            plant.finish_step(np.zeros(2))
        except BaseException as error:
            rig.servo.tell("stop", Cause.ERROR)
            log.add_line(f"Stopped: {Stop(cause=Cause.ERROR, time_s=time.monotonic()).words}: {error!r}")
            raise
        if stop := rig.status().stop:
            trace.outcome = trace.outcome.model_copy(update={"clean_success": False, "cause": stop.words})
        outcome, loop_s = trace.outcome, np.array(plant.loop_times_s)
        summary = {
            "outcome": "stopped" if stop else "success" if outcome.clean_success else "failure",
            "cause": outcome.cause,
            "stop": stop and stop.cause,
            "judged_by": plant.pose_source,
            "peak_force_n": round(outcome.peak_force_n, 2),
            "final_angle_deg": round(outcome.final_angle_deg, 1),
            "controller": config.controller,
            "cell": config.cell.name,
            "nature": config.cell.nature,
            "steps": len(loop_s),
            "missed_deadlines": int((loop_s > CONTROL_PERIOD_S).sum()),
            "longest_loop_s": round(float(loop_s.max()), 4),
            **summarise([outcome]),
        }
        log.add_result(summary, f"Stopped: {stop.words}" if stop else f"Ended: {outcome.cause or 'clean success'}")
    summary["is_recorded"] = not log.has_failed
    trace.commands.estimates = {name: np.nan_to_num(values) for name, values in trace.commands.estimates.items()}
    return summary, to_episode(task, config.controller, trace)
