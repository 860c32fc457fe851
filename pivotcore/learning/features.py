"""The teacher's inputs, built in this one place for training, for the student and on a robot."""

import numpy as np

from pivotcore.geometry import centre_at_barrier_m, lengths, limit_length, rotate
from pivotcore.specs.configs.teacher import ActionFrame
from pivotcore.specs.task import GOAL_ANGLE_RAD, TIP_RADIUS_M, Task
from pivotcore.trials.interfaces import Flags, Floats, Observation, Privileged, Rows

FEATURE_COUNT = 25
STANDING_STEPS = 5  # before the controller stops; with fewer, training would end before the box hits the wall
TOUCH_N = 0.7  # above the force sensor's noise
ANGLE_GAIN = 0.6  # of the filters on the noisy pose
GAP_GAIN = 0.2


def tip_from_far_end_m(fingertip_m: Floats, centre_m: Floats, angle_rad: Floats, length_m: Floats) -> Floats:
    """The tip's clearance from the end that it pushes, and its place along that end."""
    tip_m = rotate(fingertip_m - centre_m, -angle_rad)
    tip_m[:, 0] -= length_m / 2 + TIP_RADIUS_M
    return tip_m


def scaled_properties(task: Task, properties: Floats) -> Floats:
    """Scaled by what matters physically and not by the task's range, so that a narrow range magnifies no error."""
    length_m, height_m, _, mass_kg, table, wall, finger = properties.T
    load = mass_kg * 9.81 / task.limits.force_n
    return np.column_stack([length_m / 0.07 - 2, height_m / 0.025 - 2, load * 8 - 1, table * 3, wall * 3, finger - 1])


class TeacherInputs:
    """Keeps each episode's filters and last action. Call `features`, then `offset_m`, once per step."""

    def __init__(self, task: Task, count: int, action_frame: ActionFrame) -> None:
        self._task, self._action_frame = task, action_frame
        self._steps, self._standing_steps, self._angle_rad, self._gap_m = np.zeros((4, count))
        self._fingertip_m, self.last_action = np.zeros((2, count, 2))

    def reset(self, rows: Rows) -> None:
        self._steps[rows] = self._standing_steps[rows] = self.last_action[rows] = 0

    @property
    def finished(self) -> Flags:
        return np.asarray(self._standing_steps >= STANDING_STEPS)

    def features(self, observation: Observation, told: Privileged, rows: Rows | slice = slice(None)) -> Floats:
        """Advance the filters of these rows by one step, and return their features, each within about -2 to 2."""
        pose, contacts, properties = told.pose[rows], told.contacts[rows], told.properties[rows]
        fingertip_m, force_n = observation.fingertip_m[rows], observation.force_n[rows]
        self._steps[rows] += 1
        self._standing_steps[rows] = (self._standing_steps[rows] + 1) * (contacts[:, 2] > 0.5)
        first_gain = 1 / self._steps[rows]  # a plain mean at first, so that no filter starts from zero
        started = self._steps[rows] > 1

        turn_rad = np.maximum(first_gain, ANGLE_GAIN) * (pose[:, 2] - self._angle_rad[rows])
        self._angle_rad[rows] += turn_rad
        angle_rad = self._angle_rad[rows]
        # The angle and size fix the position but for the gap to the barrier, so only that is read from the noisy one.
        centre_m = centre_at_barrier_m(properties[:, :2], angle_rad, self._task.skill == "pivot-wall")
        gap_m = (pose[:, 0] - centre_m[:, 0]) * (1 - contacts[:, 1])
        gap_gain = np.maximum(np.maximum(first_gain, GAP_GAIN), contacts[:, 1])
        self._gap_m[rows] += gap_gain * (gap_m - self._gap_m[rows])
        if_at_barrier_m = tip_from_far_end_m(fingertip_m, centre_m, angle_rad, properties[:, 0])
        centre_m[:, 0] += self._gap_m[rows]
        tip_m = tip_from_far_end_m(fingertip_m, centre_m, angle_rad, properties[:, 0])
        motion_m = (fingertip_m - self._fingertip_m[rows]) * started[:, None]
        self._fingertip_m[rows] = fingertip_m

        frame_rad = self._frame_rad()[rows]
        return np.column_stack(
            [
                angle_rad / GOAL_ANGLE_RAD * 2 - 1,
                np.tanh((GOAL_ANGLE_RAD - angle_rad) * 4),
                turn_rad * started * 15,
                self._gap_m[rows] / 0.02,
                np.tanh(if_at_barrier_m[:, 0] / 0.02),
                np.tanh(tip_m[:, 0] / 0.02),
                tip_m[:, 0] / 0.1,
                np.clip(tip_m[:, 1] / properties[:, 1] * 2, -4, 4),
                np.tanh(fingertip_m[:, 1] / 0.03),
                rotate(motion_m, -frame_rad) / 0.006,
                rotate(force_n, -frame_rad) / self._task.limits.force_n * 3,
                lengths(force_n) > TOUCH_N,
                self.last_action[rows],
                contacts,
                scaled_properties(self._task, properties),
            ]
        ).clip(-5, 5)

    def offset_m(self, action: Floats) -> Floats:
        """The command for actions of -1 to 1."""
        self.last_action = action.copy()
        return rotate(limit_length(action, 1.0), self._frame_rad()) * self._task.max_offset_m

    def action_for(self, offset_share: Floats) -> Floats:
        """The action that commands this y, z share of the longest offset."""
        return rotate(limit_length(offset_share, 1.0), -self._frame_rad())

    def _frame_rad(self) -> Floats:
        return np.asarray(self._angle_rad * (self._action_frame == "box"))
