"""How far a student's estimates were from the truth, in the episodes that its evaluations kept."""

import math
from dataclasses import dataclass

import numpy as np

from pivotcore.specs.episode import Episode, read_episode, read_episode_index
from pivotcore.specs.statistics import Estimate, Scores, bootstrap_interval
from pivotcore.specs.task import CONTROL_PERIOD_S
from pivotcore.studies.results import Result
from pivotcore.trials.interfaces import POSE

SMALLEST_SPREAD = 1e-9  # below this, a quantity does not vary


@dataclass(frozen=True)
class Quantity:
    name: str
    unit: str = ""
    scale: float = 1  # from SI

    @property
    def title(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


QUANTITIES = {
    "y_m": Quantity("Distance from the wall", "mm", 1000),
    "z_m": Quantity("Height of the centre", "mm", 1000),
    "angle_rad": Quantity("Angle", "°", 180 / math.pi),
    "length_m": Quantity("Length", "mm", 1000),
    "height_m": Quantity("Height", "mm", 1000),
    "width_m": Quantity("Width", "mm", 1000),
    "mass_kg": Quantity("Mass", "g", 1000),
    "table_friction": Quantity("Table friction"),
    "wall_friction": Quantity("Wall friction"),
    "finger_friction": Quantity("Finger friction"),
}


def truth_and_estimate(episode: Episode, key: str) -> tuple[Scores, Scores]:
    """In the quantity's own unit, at each step while the student was in charge."""
    assert episode.estimates is not None
    assert episode.header.outcome is not None
    steps = round(episode.header.outcome.seconds / CONTROL_PERIOD_S) + 1
    estimate = np.array(episode.estimates[key][:steps])
    truth = np.array(episode.pose)[:steps, POSE.index(key)] if key in POSE else episode.header.world[key]
    return np.broadcast_to(truth, estimate.shape) * QUANTITIES[key].scale, estimate * QUANTITIES[key].scale


class Errors:
    """Each episode counts once, however long it ran. Intervals resample whole episodes."""

    def __init__(self, result: Result) -> None:
        self.result = result
        self.episodes = [
            read_episode(run.folder, number)
            for run in result.runs()
            for number in range(len(read_episode_index(run.folder)))
        ]
        self._squared: dict[str, Scores] = {}
        self.guessing: dict[str, float] = {}  # the error of the best constant guess
        for key in QUANTITIES if self.episodes else ():
            pairs = [truth_and_estimate(episode, key) for episode in self.episodes]
            self._squared[key] = np.array([np.square(truth - estimate).mean() for truth, estimate in pairs])
            guess = np.mean([truth.mean() for truth, _ in pairs])
            self.guessing[key] = math.sqrt(np.mean([np.square(truth - guess).mean() for truth, _ in pairs]))

    def varies(self, key: str) -> bool:
        return self.guessing[key] > SMALLEST_SPREAD

    def rms(self, key: str) -> Estimate:
        return Estimate(float(_rms(self._squared[key])), *bootstrap_interval(_rms, self._squared[key]))

    def times(self, other: "Errors", key: str) -> Estimate:
        """This error as a multiple of the other student's."""
        groups = self._squared[key], other._squared[key]
        return Estimate(float(_ratio(*groups)), *bootstrap_interval(_ratio, *groups))


def _rms(squared: Scores) -> Scores:
    return np.asarray(np.sqrt(squared.mean(axis=-1)))


def _ratio(first: Scores, second: Scores) -> Scores:
    return np.asarray(_rms(first) / np.maximum(_rms(second), SMALLEST_SPREAD))
