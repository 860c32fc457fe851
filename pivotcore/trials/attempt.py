"""What every trial does around its control loop: it is recorded, ends disarmed, and is summed up."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pivotcore.specs.episode import Outcome
from pivotcore.specs.stops import Cause, Stop
from pivotcore.specs.task import CONTROL_PERIOD_S
from pivotcore.trials.base_rig import BaseRig
from pivotcore.trials.summary import summarise
from pivotcore.trials.trial_log import TrialLog


@contextmanager
def recorded(rig: BaseRig[Any], recording: Path, by: str) -> Iterator[TrialLog]:
    """Any failure stops the robot, and the recording is closed."""
    try:
        log = TrialLog(recording, rig.setup, rig.calibration, lambda: rig.servo.tell("stop", Cause.RECORDING))
    except BaseException:
        rig.servo.tell("stop", Cause.RECORDING)
        raise
    with closing(log):
        log.add_line(f"Armed and started by {by}")
        try:
            yield log
        except BaseException as error:
            rig.servo.tell("stop", Cause.ERROR)
            log.add_line(f"Stopped: {Stop(cause=Cause.ERROR, time_s=time.monotonic()).words}: {error!r}")
            raise


def conclude(
    rig: BaseRig[Any], log: TrialLog, outcome: Outcome, loop_times_s: Sequence[float], **more: Any
) -> tuple[dict[str, Any], Outcome]:
    """The summary, which is also recorded, and the outcome, which is never clean after a stop."""
    config, loop_s = rig.setup.config, np.array(loop_times_s)
    if stop := rig.status().stop:
        outcome = outcome.model_copy(update={"clean_success": False, "cause": stop.words})
    summary = {
        "outcome": "stopped" if stop else "success" if outcome.clean_success else "failure",
        "cause": outcome.cause,
        "stop": stop and stop.cause,
        **more,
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
    return summary, outcome
