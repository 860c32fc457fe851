"""A Panda cell's state as the console draws it."""

from typing import Any

import numpy as np

from pivotcore.perception.perceiver import Percept
from pivotcore.rearrange.cell.cloud import points_of
from pivotcore.rearrange.cell.goal import Aim, Goal, errand_of
from pivotcore.rearrange.cell.steps import Step
from pivotcore.rearrange.cell.view import View
from pivotcore.rearrange.poses import moved
from pivotcore.trials.interfaces import Floats
from pivotcore.trials.interlock import Status
from pivotcore.trials.screen import shared_state

SHOWN_POINTS = 250


def screen_state(
    status: Status, percept: Percept, step: Step | None, goal: Goal | None, aim: Aim | None
) -> dict[str, Any]:
    """`aim` is None unless the object still lies as it did for it, or a trial runs."""
    clouds_m, belief = {"seen": points_of(percept)}, {}
    if aim:
        clouds_m["goal"] = moved(aim.motion, aim.first.points_m)
    elif isinstance(goal, View):
        clouds_m["goal"] = goal.points_m
    if aim and step and step.motion is not None:
        clouds_m["estimate"] = moved(step.motion, aim.first.points_m)
        errand = errand_of(step.motion @ aim.start, aim.motion @ aim.start)
        belief = {name: float(getattr(errand, name)[0]) for name in ("distance_m", "angle_rad", "tilt_rad")}
    clouds_m = {name: _some(points_m) for name, points_m in clouds_m.items()}
    command, pinhole = step and step.command, percept.pinhole
    return shared_state(status, percept) | {
        "offset_m": command and np.nan_to_num(command.residual[0, :3]).tolist(),
        "belief": belief,
        "point_count": len(points_of(percept)),
        "clouds_m": {name: points_m.round(4).tolist() for name, points_m in clouds_m.items()},
        "clouds_px": {
            name: pinhole.pixels(points_m).round().tolist()
            for name, points_m in clouds_m.items()
            if pinhole and name != "seen"  # the mask shows that
        },
    }


def _some(points_m: Floats) -> Floats:
    return points_m[:: len(points_m) // SHOWN_POINTS + 1]
