"""The guard of a robot that takes positions. Every target that it gets comes from here, once per period."""

from dataclasses import dataclass

import numpy as np

from pivotcore.hardware.motion import Admittance, Glide, size
from pivotcore.hardware.mounting import TipState
from pivotcore.specs.cell import Cell
from pivotcore.specs.stops import Cause
from pivotcore.trials.interfaces import Floats
from pivotcore.trials.interlock import Interlock, Move, Status

ARRIVED_M = 1e-5
FOLLOWING_M, FOLLOWING_LAG_S = 0.004, 0.06  # how far a stiff arm may trail its command
UNLOADED_M = 0.001


@dataclass(frozen=True)
class FingerStatus(Status):
    to_wrist: Floats


class Guard(Interlock[TipState]):
    def __init__(self, cell: Cell, period_s: float, tip: TipState, now_s: float) -> None:
        super().__init__(cell.limits, period_s, tip, now_s)
        robot, self._acceleration_m_per_s2 = cell.robot, cell.limits.acceleration_m_per_s2
        self._admittance, self._slow_m_per_s = None, cell.limits.guarded_speed_m_per_s
        if robot.uses_admittance:
            self._admittance = Admittance(robot.stiffness_n_per_m, robot.admittance_mass_kg, period_s)
            # A stiff arm meets an obstacle with the whole force that drives it against the virtual damper.
            driven_m_per_s = cell.limits.guard_force_n / self._admittance.damping_n_s_per_m
            self._slow_m_per_s = min(self._slow_m_per_s, driven_m_per_s)
        self._rest = self._output = self._glide(tip.commanded_m)

    def target_m(self) -> Floats | None:
        """Advance by one period. None asks for no motion."""
        if not self.is_commanding:
            return None
        # While the robot does not answer, the target brakes, so that it never runs away from the arm.
        if self._is_armed and self._answered:
            self._advance()
        else:
            self._output.brake()
            if not self._is_armed and self._output.is_still:
                self._hold_s -= self._period_s
        return self._output.position_m

    def status(self) -> FingerStatus:
        return FingerStatus(**vars(super().status()), to_wrist=self._tip.to_wrist)

    def follow(self, offset_m: Floats, needs_object: bool) -> None:
        """One action of a trial: y, z from the tip to the rest point of its spring."""
        if not np.isfinite(offset_m).all():
            self.stop(Cause.ACTION_NOT_FINITE)
        if self._is_armed:
            self._aim(np.array([self._rest.position_m[0], *(self._tip.position_m[1:] + offset_m)]), needs_object)

    def _take_over(self) -> None:
        self._rest = self._output = self._glide(self._tip.commanded_m)
        if self._admittance:
            self._rest = self._glide(self._admittance.rest_point_m(self._tip.commanded_m, self.status().force_n))

    def _is_loaded(self) -> bool:
        return size(self._tip.position_m - self._tip.commanded_m) > UNLOADED_M

    def _advance(self) -> None:
        self._end_move_if_due()
        if self._goal_m is not None:
            self._rest.approach(np.clip(self._goal_m, self._low_m, self._high_m), self._limits.speed_m_per_s)
        elif self._move and self._move.waypoints_m:
            self._advance_move(self._move)
        else:
            self._rest.brake()
        if self._admittance:
            self._admittance.advance(self._output, self._rest.position_m, self._force_n)

    def _advance_move(self, move: Move) -> None:
        ahead_m = move.waypoints_m[0] - self._rest.position_m
        self._rest.approach(move.waypoints_m[0], self._slow_m_per_s)
        if size(ahead_m) > ARRIVED_M:
            move.heading = ahead_m / size(ahead_m)
            return
        move.waypoints_m.popleft()
        if not move.waypoints_m:
            self._settle(move)

    def _excess(self) -> Cause | None:
        if (cause := super()._excess()) or not self._admittance:
            return cause
        trailing_m = FOLLOWING_M + FOLLOWING_LAG_S * max(self._speed_m_per_s(), size(self._output.velocity_m_per_s))
        return Cause.YIELDS_TWICE if size(self._tip.position_m - self._tip.commanded_m) > trailing_m else None

    def _glide(self, position_m: Floats) -> Glide:
        return Glide(position_m, self._period_s, self._limits.speed_m_per_s, self._acceleration_m_per_s2)
