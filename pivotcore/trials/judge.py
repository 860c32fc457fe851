"""Success by the paper's rule, and clean success by ours. Both are judged on the true state."""

import math
from collections.abc import Sequence

import numpy as np

from pivotcore.geometry import to_box_frame
from pivotcore.specs.episode import OVER_FORCE, Outcome
from pivotcore.specs.task import CONTROL_PERIOD_S, GOAL_ANGLE_RAD, GOAL_TOLERANCE_RAD, Task
from pivotcore.trials.interfaces import Flags, Floats, PlantState

PEAK_WINDOW_S, PEAK_LIMIT_FACTOR = 0.01, 3  # over this window, the force may reach this many times the task's limit
LEFT_PLANE_M = 0.05
SLIPPED_RAD = math.radians(5)  # lost on the way up
SLIPPED_M = 0.005  # by the finger, up the end of a box that stays flat


def at_goal(state: PlantState) -> Flags:
    return np.asarray(np.abs(state.pose[..., 2] - GOAL_ANGLE_RAD) <= GOAL_TOLERANCE_RAD)


def over_force_limit(task: Task, state: PlantState) -> Flags:
    limit_n = task.limits.force_n
    return (state.mean_force_n > limit_n) | (state.peak_10ms_force_n > PEAK_LIMIT_FACTOR * limit_n)


def left_plane(state: PlantState) -> Flags:
    """The second termination of the pivoting paper's Appendix B.2."""
    return np.asarray((np.abs(state.sideways_m) >= LEFT_PLANE_M) | (state.pose[..., 1] <= 0))


def judge(task: Task, states: PlantState, control_steps: int, stopped: bool) -> Outcome:
    """Judge one episode. `states` has a row per step; rows past `control_steps` are the back-off and the wait."""
    reached = at_goal(states)
    final_angle_rad = states.pose[-1, 2]
    faults: Sequence[tuple[object, str]] = (
        (over_force_limit(task, states).any(), OVER_FORCE),
        (states.stray_contact.any(), "another part of the robot touched something"),
        (left_plane(states).any(), "the box left the plane of motion"),
        (not states.tip_touching.any(), "never touched the box"),
        (final_angle_rad > GOAL_ANGLE_RAD + GOAL_TOLERANCE_RAD, "overshot"),
        (not reached.any() and _has_slipped(states, control_steps), "slipped"),
        (stopped and not reached[-1], "fell back" if reached.any() else "stopped too early"),
        (not stopped, "stood the box up but never stopped" if reached[-1] else "ran out of time"),
        (states.tip_touching[-1], "the finger still touched the box"),
    )
    cause = next((cause for happened, cause in faults if happened), None)
    return Outcome(
        success=bool(reached[: control_steps + 1].any()),
        clean_success=cause is None,
        cause=cause,
        peak_force_n=float(states.mean_force_n.max()),
        peak_10ms_force_n=float(states.peak_10ms_force_n.max()),
        final_angle_deg=math.degrees(final_angle_rad),
        seconds=round(control_steps * CONTROL_PERIOD_S, 3),
    )


def _has_slipped(states: PlantState, control_steps: int) -> bool:
    """The finger lost the box on its way up, or slid up the box's end and never lifted it."""
    pose, touching = states.pose[: control_steps + 1], states.tip_touching[: control_steps + 1]
    if pose[:, 2].max() > SLIPPED_RAD:
        return _largest_rise(-pose[:, 2]) > SLIPPED_RAD
    along_m = to_box_frame(states.fingertip_m[: control_steps + 1], pose)[:, 1]
    return _largest_rise(np.cumsum([0, *np.diff(along_m) * (touching[:-1] & touching[1:])])) > SLIPPED_M


def _largest_rise(values: Floats) -> float:
    return float((values - np.minimum.accumulate(values)).max())
