"""What the MPC does in one episode: estimate the box's state, reach it, and turn each new plan into a command."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pivotcore.geometry import centre_at_barrier_m, rotate, to_box_frame
from pivotcore.planning.motion import TIP_CLEARANCE_M
from pivotcore.planning.planner import Solved
from pivotcore.planning.plans import Plan
from pivotcore.planning.problem import Problem
from pivotcore.specs.base import middle
from pivotcore.specs.task import TIP_RADIUS_M, Task
from pivotcore.trials.interfaces import Floats

HORIZON_RAD = math.radians(20)
LAST_ANGLE_RAD = math.radians(87)  # inside the goal; the last degrees take many weights of force on a slippery table
SHORTEST_TURN_RAD = math.radians(1)
FLAT_RAD = math.radians(5)
STANDING_STEPS = 3
SLIP_AVERSION = 300.0  # a planned slip loosens the grip, and a spring cannot meter it

# Shares of the longest command.
APPROACH_SHARE = 0.8
TOUCH_SHARE = 0.2  # what is left of the approach when the box meets the wall
TURNING_SHARE = 0.5
PRESS_SHARE = 0.22  # firmer than a plan needs, as the arm's own inertia disturbs the force by a newton or two

APPROACH_GAIN = 0.5  # of the distance left
POSE_GAIN = 0.2  # of each noisy pose, against what is already known
PRESS_GAIN = 0.2  # of the error in force, added up over steps
TOUCH_N = 1.0
LOOSE_GRIP_PACE = 0.2
LEVEL_M = 0.004  # from the height of the grip
STAND_OFF_M = 0.02

Replan = Callable[[Problem, Solved | None], Solved | None]
Phase = Callable[[Problem, "Reading"], Floats]


@dataclass(frozen=True)
class Reading:
    """One row of an observation."""

    fingertip_m: Floats
    force_n: Floats
    pose: Floats
    at_barrier: bool
    standing: bool


class MpcEpisode:
    """Each phase returns a command, and may name the next phase."""

    def __init__(self, task: Task, replan: Replan) -> None:
        robot = task.robot
        self._replan = replan
        self._stiffness_n_per_m = middle(robot.stiffness_n_per_m)
        if robot.osc_kp_per_s2 is not None:
            self._stiffness_n_per_m = middle(robot.osc_kp_per_s2) * middle(robot.apparent_mass_kg)
        self._longest_m = min(task.max_offset_m, task.limits.force_n / self._stiffness_n_per_m)
        self._press_n = PRESS_SHARE * self._longest_m * self._stiffness_n_per_m
        self._phase: Phase = self._begin
        self._pose = np.zeros(3)  # filtered
        self._grip_height_m = self._pivot_y_m = self._extra_press_n = 0.0
        self._last_fingertip_m: Floats = np.zeros(2)
        self._solved: Solved | None = None
        self._standing_steps = 0

    @property
    def has_finished(self) -> bool:
        return self._standing_steps >= STANDING_STEPS

    def step(self, problem: Problem, reading: Reading) -> Floats:
        if reading.standing or self.has_finished:
            self._standing_steps += 1
            return np.zeros(2)
        self._standing_steps = 0
        self._pose += POSE_GAIN * (reading.pose - self._pose)
        offset_m = self._phase(problem, reading)
        self._last_fingertip_m = reading.fingertip_m
        return offset_m

    def _begin(self, problem: Problem, reading: Reading) -> Floats:
        """A coarse plan of the whole turn tells where to take hold."""
        whole = self._replan(problem, None)
        fallback_m = max(problem.height_m / 2, TIP_RADIUS_M + TIP_CLEARANCE_M)
        self._grip_height_m = whole.plan.fingertip_m[0, 1] if whole else fallback_m
        self._pose[:] = reading.pose
        self._phase = self._approach
        return self._approach(problem, reading)

    def _stand_off_y_m(self, problem: Problem) -> float:
        return float(self._pose[0] + problem.length_m / 2 + TIP_RADIUS_M + STAND_OFF_M)

    def _approach(self, problem: Problem, reading: Reading) -> Floats:
        """Come level with the grip, then push, slowing down so that the box meets the wall softly."""
        y_m, z_m = reading.fingertip_m
        has_barrier = problem.barrier != "none"
        end_y_m = y_m - TIP_RADIUS_M - problem.length_m  # of the box's near end, if the finger touches
        if -reading.force_n[0] > TOUCH_N and (reading.at_barrier or not has_barrier):
            self._pivot_y_m = 0.0 if has_barrier else end_y_m
            self._phase = self._turn
        rise_m = self._grip_height_m - z_m
        if abs(rise_m) > LEVEL_M and y_m < self._stand_off_y_m(problem):
            return np.array([0.0, rise_m])
        sliding_m = problem.table_friction * problem.weight_n / self._stiffness_n_per_m
        push_m = TOUCH_SHARE * self._longest_m + sliding_m + APPROACH_GAIN * max(0.0, end_y_m)
        return np.array([-min(push_m, APPROACH_SHARE * self._longest_m), rise_m])

    def _retreat(self, problem: Problem, reading: Reading) -> Floats:
        """After losing the box, get clear of it and wait until it lies flat."""
        back_m = self._stand_off_y_m(problem) - reading.fingertip_m[0]
        if back_m <= 0 and self._pose[2] < FLAT_RAD:
            self._phase = self._approach
        return np.array([APPROACH_SHARE * self._longest_m * (back_m > 0), 0.0])

    def _turn(self, problem: Problem, reading: Reading) -> Floats:
        # The fingertip is measured far better than the box, so its travel carries the angle between measurements.
        travel_m = rotate(reading.fingertip_m - self._last_fingertip_m, -self._pose[2])[1]
        self._pose[2] += (1 - POSE_GAIN) * travel_m / problem.length_m
        angle_rad = np.clip(self._pose[2], 0, LAST_ANGLE_RAD - SHORTEST_TURN_RAD)
        size_m = np.array([problem.length_m, problem.height_m])
        y_m, z_m = centre_at_barrier_m(size_m, angle_rad, problem.barrier == "wall")
        place_m = to_box_frame(reading.fingertip_m, np.array([y_m + self._pivot_y_m, z_m, angle_rad]))[1]
        if abs(place_m) > problem.height_m / 2 + TIP_RADIUS_M:
            self._phase, self._solved, self._extra_press_n = self._retreat, None, 0.0
            return np.zeros(2)

        turn_rad = (angle_rad, min(angle_rad + HORIZON_RAD, LAST_ANGLE_RAD))
        ahead = replace(
            problem,
            turn_rad=turn_rad,
            start_place_m=place_m,
            preferred_press_n=self._press_n,
            slip_aversion=SLIP_AVERSION,
        )
        self._solved = self._replan(ahead, self._solved) or self._solved
        if self._solved is None or angle_rad > self._solved.problem.turn_rad[1]:
            return np.zeros(2)
        return self._follow(self._solved.plan, angle_rad, reading)

    def _follow(self, plan: Plan, angle_rad: float, reading: Reading) -> Floats:
        """Stretch the spring by the planned force, and further along the path on which the box carries the tip."""
        knot = np.abs(plan.pose[:-1, 2] - angle_rad).argmin()
        now, then = plan.pose[knot : knot + 2]
        heading_m = then[:2] + rotate(to_box_frame(plan.fingertip_m[knot], now), then[2]) - plan.fingertip_m[knot]
        inward = rotate(np.array([-1.0, 0.0]), now[2])
        planned_n, measured_n = plan.force_n[knot] @ inward, reading.force_n @ inward
        extra_n = self._extra_press_n + PRESS_GAIN * (planned_n - measured_n)
        self._extra_press_n = float(np.clip(extra_n, -self._press_n, self._press_n))
        grip = np.clip(2 * measured_n / max(planned_n, TOUCH_N), LOOSE_GRIP_PACE, 1)
        spring_m = (plan.force_n[knot] + self._extra_press_n * inward) / self._stiffness_n_per_m
        return np.asarray(spring_m + grip * TURNING_SHARE * self._longest_m * heading_m / np.hypot(*heading_m))
