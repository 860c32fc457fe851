"""What a teacher's training needs of a skill, and of a learning algorithm."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from pivotcore.tensor_files import Arrays
from pivotcore.trials.interfaces import Flags, Floats


@dataclass
class Step:
    observation: Floats  # of the next episode, where one has just ended
    final_observation: Floats  # before any restart
    reward: Floats
    terminated: Flags
    ended: Flags  # terminated, or cut short, in which case the critic still looks ahead
    imagined_rows: Floats | None = None  # further rows for a replay buffer


class Environment(Protocol):
    count: int
    finished_returns: list[float]

    def reset(self, rng: np.random.Generator) -> Floats: ...

    def step(self, action: Floats) -> Step: ...


@dataclass(frozen=True)
class Design:
    """Of the networks. The actor reads the first columns of an observation, and the critics read all."""

    actor_inputs: int
    observations: int
    actions: int
    hidden_layers: int = 2
    entropy_per_action: float = -1.0
    averages_actor: bool = False  # SAC's result is then the mean of its recent actors, which is steadier than the last


class Course(Protocol):
    """What there is to learn."""

    def environment(self, steps: int) -> tuple[Environment, int]:
        """The one to train in after so many steps, and the step at which it ends."""

    def imitation(self, steps: int) -> float:
        """The weight of the action that an observation's last columns suggest."""

    def check(self, weights: Arrays, steps: int) -> dict[str, Any]:
        """`summarise` of whole episodes of an actor, in worlds that no evaluation uses."""


class Learner(Protocol):
    """Each step is `explore`, then `learn` while the environment steps, then `record`."""

    def begin(self, rng: np.random.Generator) -> None:
        """All episodes start anew."""

    def explore(self, observation: Floats, steps: int) -> Floats: ...

    def learn(self, imitation: float) -> dict[str, float]:
        """Returns its losses, if it learned."""

    def record(self, observation: Floats, action: Floats, step: Step) -> None: ...

    def actor_weights(self) -> Arrays:
        """For `actor.actor_mode`."""

    def state(self) -> tuple[Arrays, dict[str, Any]]:
        """Everything that `restore` needs."""

    def restore(self, arrays: Arrays, details: Mapping[str, Any]) -> None: ...
