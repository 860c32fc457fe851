"""A trained student as a controller: from one partial cloud and the arm's state to the paper's action."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch

from pivotcore.learning.history import RunningHistory
from pivotcore.learning.torch_state import load_module, module_arrays
from pivotcore.learning.world_action import STUDENT_FILE, Layout, WorldActionModel
from pivotcore.rearrange.features import EMBEDDING
from pivotcore.rearrange.impressions import Impression, Impressions, signal_counts
from pivotcore.rearrange.interfaces import Command, Observation
from pivotcore.rearrange.point_encoder import CLOUD_FEATURES, PointEncoder
from pivotcore.rearrange.poses import transposed, turned
from pivotcore.specs.configs.rearrange import RearrangeStudentConfig
from pivotcore.specs.rearrange import DAMPING_FACTOR, STIFFNESS_NM_PER_RAD, Panda, RearrangeTask
from pivotcore.tensor_files import load_arrays, save_arrays
from pivotcore.trials.interfaces import Flags, Floats, Rows

ACTION_COUNT, STATE_COUNT = 20, 12
STOP_LOGIT = 0.0
_LEAST_GAINS, _MOST_GAINS = np.repeat([STIFFNESS_NM_PER_RAD, DAMPING_FACTOR], 7, axis=0).T


def new_model(config: RearrangeStudentConfig) -> WorldActionModel:
    signals = *signal_counts(config.tracking), 6  # and the last residual
    layout = Layout(2 * CLOUD_FEATURES, signals, ACTION_COUNT, STATE_COUNT, EMBEDDING.stop - EMBEDDING.start)
    return WorldActionModel(config, PointEncoder(), layout)


def action_of(command: Command, frame: Floats, robot: Panda) -> Floats:
    """In a policy's frame, from -1 to 1."""
    gains = np.hstack([command.stiffness_nm_per_rad, command.damping_factor])
    scaled_gains = 2 * (gains - _LEAST_GAINS) / (_MOST_GAINS - _LEAST_GAINS) - 1
    return np.hstack([_turned_residual(frame, command.residual) / _longest(robot), scaled_gains])


def _turned_residual(rotation: Floats, residual: Floats) -> Floats:
    return turned(rotation[:, None], residual.reshape(-1, 2, 3)).reshape(-1, 6)


def _longest(robot: Panda) -> Floats:
    return np.repeat([robot.max_translation_m, robot.max_rotation_rad], 3)


@dataclass(frozen=True)
class Student:
    task: RearrangeTask  # the one it was trained on
    config: RearrangeStudentConfig
    model: WorldActionModel

    def save(self, folder: Path) -> None:
        details = {"task": self.task.model_dump(mode="json"), "config": self.config.model_dump(mode="json")}
        save_arrays(folder / STUDENT_FILE, module_arrays(self.model), details)

    @classmethod
    def load(cls, folder: Path) -> Self:
        weights, details = load_arrays(folder / STUDENT_FILE)
        config = RearrangeStudentConfig.parse(details["config"])
        load_module(model := new_model(config), weights)
        return cls(RearrangeTask.parse(details["task"]), config, model)


class StudentController:
    def __init__(self, student: Student) -> None:
        self._student = student

    def reset(self, count: int) -> None:
        self._impressions, self._history = Impressions(count, self._student.config.tracking), RunningHistory()
        self._rows: Rows = np.arange(count)
        self.last_residual: Floats = np.zeros((count, 6))
        self.impression: Impression  # the latest, of the active rows

    def act(self, observation: Observation, active: Flags) -> Command:
        """A row that is once not active has ended."""
        longest, tracker = _longest(self._student.task.robot), self._impressions.tracker
        actions, stop, rows = np.zeros((len(active), ACTION_COUNT)), np.zeros(len(active), bool), np.flatnonzero(active)
        if len(rows):
            seen = self.impression = self._impressions.take(observation, rows)
            seen.signals = np.hstack([seen.signals, _turned_residual(seen.frame, self.last_residual[rows]) / longest])
            actions[rows], stop[rows] = self._predict(seen, active)
            actions[rows, :6] = _turned_residual(transposed(seen.frame), actions[rows, :6])
            # Until it has seen the object once, it has nothing to go by.
            blind = ~self._impressions.has_seen
            actions[blind, :6], stop[blind] = 0, False
        self.last_residual = actions[:, :6] * longest
        gains = _LEAST_GAINS + (actions[:, 6:] + 1) / 2 * (_MOST_GAINS - _LEAST_GAINS)
        return Command(self.last_residual, gains[:, :7], gains[:, 7:], stop, tracker.motion if tracker else None)

    @torch.inference_mode()
    def _predict(self, seen: Impression, active: Flags) -> tuple[Floats, Flags]:
        model = self._student.model
        device = model.merge.weight.device
        if not active[self._rows].all():
            self._history.keep(torch.from_numpy(np.flatnonzero(active[self._rows])).to(device))
            self._rows = np.flatnonzero(active)
        sight, signals = (
            torch.as_tensor(own, dtype=torch.float32, device=device) for own in (seen.sight, seen.signals)
        )
        predicted = model(sight, signals, self._history)
        return predicted.action.cpu().numpy().clip(-1, 1), predicted.stop_logit.cpu().numpy() > STOP_LOGIT
