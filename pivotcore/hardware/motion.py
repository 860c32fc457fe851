"""Targets at the controller's rate: interpolation within limits, and admittance."""

import math

import numpy as np

from pivotcore.trials.interfaces import Floats


def size(vector: Floats) -> float:
    return math.hypot(*vector.tolist())


def at_most(vector: Floats, longest: float) -> Floats:
    return vector * (longest / max(size(vector), longest))


class Glide:
    """A point whose speed and acceleration never pass their limits. Each call advances it by one period."""

    def __init__(self, position_m: Floats, period_s: float, speed_m_per_s: float, acceleration_m_per_s2: float) -> None:
        self.position_m, self.velocity_m_per_s = position_m, np.zeros(3)
        self._period_s, self._top_m_per_s = period_s, speed_m_per_s
        self._change_m_per_s = acceleration_m_per_s2 * period_s

    @property
    def is_still(self) -> bool:
        return not self.velocity_m_per_s.any()

    def drive(self, velocity_m_per_s: Floats) -> None:
        change_m_per_s = at_most(velocity_m_per_s, self._top_m_per_s) - self.velocity_m_per_s
        self.velocity_m_per_s = self.velocity_m_per_s + at_most(change_m_per_s, self._change_m_per_s)
        self.position_m = self.position_m + self.velocity_m_per_s * self._period_s

    def brake(self) -> None:
        self.drive(np.zeros(3))

    def approach(self, goal_m: Floats, speed_m_per_s: float) -> None:
        """As fast as still allows braking, period by period, to rest at the goal."""
        ahead_m, change = goal_m - self.position_m, self._change_m_per_s
        stoppable_m_per_s = math.sqrt(change**2 / 4 + 2 * change * size(ahead_m) / self._period_s) - change / 2
        self.drive(at_most(ahead_m / self._period_s, max(min(speed_m_per_s, stoppable_m_per_s), 1e-9)))


class Admittance:
    """Makes a stiff arm yield like a critically damped mass on a spring, alike in y and z. It stays stiff in x."""

    def __init__(self, stiffness_n_per_m: float, mass_kg: float, period_s: float) -> None:
        self._stiffness_n_per_m, self._mass_kg, self._period_s = stiffness_n_per_m, mass_kg, period_s
        self.damping_n_s_per_m = 2 * math.sqrt(stiffness_n_per_m * mass_kg)
        self._yielding = np.array([0.0, 1.0, 1.0])

    def rest_point_m(self, position_m: Floats, force_n: Floats) -> Floats:
        """The one at which a tip that presses with this force stays where it is."""
        return np.asarray(position_m + self._yielding * force_n / self._stiffness_n_per_m)

    def advance(self, output: Glide, rest_point_m: Floats, force_n: Floats) -> None:
        spring_n = self._stiffness_n_per_m * (rest_point_m - self.rest_point_m(output.position_m, force_n))
        net_n = spring_n - self.damping_n_s_per_m * output.velocity_m_per_s
        output.drive(output.velocity_m_per_s + net_n / self._mass_kg * self._period_s)
