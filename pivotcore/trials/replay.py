"""From a trace of the control loop to the stored episode that the viewer replays."""

import base64
from typing import Any

import cv2
import numpy as np

from pivotcore.specs.episode import Episode, EpisodeHeader
from pivotcore.specs.task import CONTROL_PERIOD_S, Task
from pivotcore.trials.interfaces import CONTACTS, PROPERTIES, Floats
from pivotcore.trials.loop import Trace

DECIMALS = 5


def to_episode(task: Task, controller: str, trace: Trace) -> Episode:
    states, sight = trace.states, trace.observations.sight
    steps = np.arange(len(states.pose))
    seen = steps.clip(max=len(trace.commands.stop) - 1)  # after its stop, the controller's last view stands
    estimates = {
        name: _listed(values[seen]) for name, values in trace.commands.estimates.items() if name not in CONTACTS
    }
    world = {name: getattr(trace.world, name) for name in PROPERTIES}
    return Episode(
        header=EpisodeHeader(controller=controller, world=world, outcome=trace.outcome),
        barrier_height_m=task.barrier_height_m,
        force_limit_n=task.limits.force_n,
        time_s=_listed(steps * CONTROL_PERIOD_S),
        pose=_listed(states.pose),
        fingertip_m=_listed(states.fingertip_m),
        force_n=_listed(states.force_n),
        estimates=estimates or None,
        masks_png=sight
        and [base64.b64encode(cv2.imencode(".png", mask)[1].data).decode() for mask in sight.masks[seen]],
    )


def _listed(values: Floats) -> Any:
    return values.round(DECIMALS).tolist()
