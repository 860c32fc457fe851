"""A trained teacher as a controller. It runs on numpy alone."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pivotcore.learning.actor import POLICY_FILE, actor_mode
from pivotcore.learning.features import TeacherInputs
from pivotcore.specs.configs.teacher import ActionFrame
from pivotcore.specs.task import Task
from pivotcore.tensor_files import Arrays, load_arrays, save_arrays
from pivotcore.trials.interfaces import Command, Floats, Observation, Privileged

ACTION_COUNT = 2


@dataclass(frozen=True)
class Policy:
    task: Task  # the one it was trained on, which fixes the scale of its inputs and commands
    action_frame: ActionFrame
    weights: Arrays  # of the actor

    def action(self, features: Floats) -> Floats:
        return actor_mode(self.weights, features, ACTION_COUNT)

    def save(self, folder: Path) -> None:
        details = {"task": self.task.model_dump(mode="json"), "action_frame": self.action_frame}
        save_arrays(folder / POLICY_FILE, self.weights, details)

    @classmethod
    def load(cls, folder: Path) -> Self:
        weights, details = load_arrays(folder / POLICY_FILE, "task", "action_frame")
        return cls(Task.parse(details["task"]), details["action_frame"], weights)


class TeacherController:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def reset(self, count: int) -> None:
        self._inputs = TeacherInputs(self._policy.task, count, self._policy.action_frame)

    def act(self, observation: Observation) -> Command:
        if observation.privileged is None:
            raise ValueError("A teacher needs privileged observations")
        return self.act_on(observation, observation.privileged)

    def act_on(self, observation: Observation, told: Privileged) -> Command:
        action = self._policy.action(self._inputs.features(observation, told))
        return Command(self._inputs.offset_m(action), self._inputs.finished)
