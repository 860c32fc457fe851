"""The world whose replay best matches recorded trials, and which of its parameters the trials pin down."""

import logging
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import least_squares
from scipy.stats import qmc

from pivotcore.specs.base import ends
from pivotcore.specs.task import Task
from pivotcore.specs.world import World
from pivotcore.transfer.replay import Replay
from pivotcore.trials.interfaces import Floats

FIRST_GUESSES, STARTS = 128, 3
SEARCH_EVALUATIONS, PROFILE_EVALUATIONS = 12, 4
DIFFERENCE_STEP = 0.4  # in tolerances; contact makes the cost rough on any finer scale
PINNED_RISE = 0.05
LEAST_COST = 1 / PINNED_RISE  # so that a rise must also pass one sample that is off by a sensor's error

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Parameter:
    """It is searched in units of its tolerance, which is a factor if it is relative."""

    field: str  # of a World
    lowest: float
    highest: float
    tolerance: float
    is_relative: bool = False

    def place(self, value: float) -> float:
        return math.log(value, self.tolerance) if self.is_relative else value / self.tolerance

    def value(self, place: float) -> float:
        value = self.tolerance**place if self.is_relative else place * self.tolerance
        return float(np.clip(value, self.lowest, self.highest))


@dataclass(frozen=True)
class Estimate:
    value: float
    within: tuple[float, float]  # its tolerance
    rise: float  # by what share the cost grows at the tolerance's end, on the side where it grows less

    @property
    def is_pinned(self) -> bool:
        return self.rise >= PINNED_RISE


def parameters_of(task: Task) -> dict[str, Parameter]:
    """By the task's key. The search goes well beyond the task's ranges, which may be wrong."""
    (lightest_kg, heaviest_kg), (softest, stiffest) = ends(task.object.mass_kg), ends(task.robot.stiffness_n_per_m)
    shortest_m, longest_m = ends(task.object.length_m)
    return {
        "object.mass_kg": Parameter("mass_kg", max(0.005, lightest_kg / 3), min(5, heaviest_kg * 3), 1.25, True),
        "friction.table": Parameter("table_friction", 0.01, 1.2, 0.1),
        "friction.wall": Parameter("wall_friction", 0.01, 1.2, 0.1),
        "friction.finger": Parameter("finger_friction", 0.3, 2.5, 0.3),
        "robot.stiffness_n_per_m": Parameter(
            "stiffness_n_per_m", max(200, softest / 2), min(20_000, stiffest * 2), 1.15, True
        ),
        "robot.delay_s": Parameter("delay_s", 0, 0.09, 0.02),
        # Errors in these two would pass for errors in those above.
        "robot.apparent_mass_kg": Parameter("apparent_masses_kg", 1, 100, 1.6, True),
        "object.length_m": Parameter("length_m", shortest_m * 0.97, longest_m * 1.03, 0.003),
    }


class Fitting:
    def __init__(self, replay: Replay, parameters: Mapping[str, Parameter], progress: Callable[[int, int], None]):
        self._replay, self._parameters, self._progress = replay, parameters, progress
        self._low, self._high = np.array(
            [(own.place(own.lowest), own.place(own.highest)) for own in parameters.values()]
        ).T
        self._searches = 0

    def run(self, rng: np.random.Generator) -> dict[str, Estimate]:
        guesses = qmc.scale(qmc.Sobol(len(self._low), seed=rng).random(FIRST_GUESSES), self._low, self._high)
        starts = guesses[np.argsort((self._residuals(guesses) ** 2).sum(axis=1))[:STARTS]]
        everything = np.ones(len(self._low), dtype=bool)
        cost, best = min((self._search(start, everything, SEARCH_EVALUATIONS) for start in starts), key=lambda f: f[0])
        estimates = {}
        for number, (key, parameter) in enumerate(self._parameters.items()):
            within = parameter.value(best[number] - 1), parameter.value(best[number] + 1)
            rise = (self._profile(best, number) - cost) / max(cost, LEAST_COST)
            found = Estimate(parameter.value(best[number]), within, rise)
            logger.info("%s: %.3g; a tolerance away, the cost changes by %+.0f%%", key, found.value, 100 * found.rise)
            estimates[key] = found
        return estimates

    def _profile(self, best: Floats, number: int) -> float:
        """The least cost with one parameter held a tolerance away, while the others make up for it as they can."""
        is_held = np.arange(len(best)) == number
        moved = [best + side * is_held for side in (-1, 1)]
        possible = [start for start in moved if self._low[number] <= start[number] <= self._high[number]]
        return min((self._search(start, ~is_held, PROFILE_EVALUATIONS)[0] for start in possible), default=0.0)

    def _search(self, start: Floats, is_free: Any, evaluations: int) -> tuple[float, Floats]:
        low, high = (self._low - start)[is_free], (self._high - start)[is_free]
        to_places = np.eye(len(start))[is_free]

        def jacobian(moves: Floats) -> Floats:
            steps = DIFFERENCE_STEP * np.eye(len(moves))
            above, below = np.minimum(moves + steps, high), np.maximum(moves - steps, low)
            upper, lower = np.split(self._residuals(start + np.vstack([above, below]) @ to_places), 2)
            return np.asarray((upper - lower).T / np.diag(above - below))

        found = least_squares(
            lambda moves: self._residuals(start + moves[None] @ to_places)[0],
            np.zeros(len(low)),
            jacobian,
            (low, high),
            method="dogbox",
            max_nfev=evaluations,
            ftol=1e-3,
        )
        self._searches += 1
        self._progress(self._searches, STARTS + 2 * len(start))
        return 2 * float(found.cost), start + found.x @ to_places

    def _residuals(self, places: Floats) -> Floats:
        """Their squares are Cauchy's loss, so that a replay that has dropped the box does not drown the rest."""
        errors = self._replay.errors([self._world(row) for row in places])
        return np.asarray(np.sign(errors) * np.sqrt(np.log1p(errors**2)))

    def _world(self, places: Floats) -> World:
        values: dict[str, Any] = {
            own.field: own.value(place) for own, place in zip(self._parameters.values(), places, strict=True)
        }
        values["apparent_masses_kg"] = (values["apparent_masses_kg"],) * 2
        return replace(self._replay.nominal, **values)
