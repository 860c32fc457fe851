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
from pivotcore.rearrange.guide.advice import DAMPING_FACTORS
from pivotcore.rearrange.impressions import Impression, Impressions, signal_counts
from pivotcore.rearrange.interfaces import CLOUD_POINTS, Command, Glimpses, Observation
from pivotcore.rearrange.kinematics import FIRM_NM_PER_RAD, HOME_RAD, arm_at
from pivotcore.rearrange.point_encoder import CLOUD_FEATURES, PointEncoder
from pivotcore.rearrange.poses import transposed, turned
from pivotcore.specs.configs.rearrange import RearrangeStudentConfig
from pivotcore.specs.rearrange import DAMPING_FACTOR, STIFFNESS_NM_PER_RAD, Panda, RearrangeTask
from pivotcore.tensor_files import load_arrays, save_arrays
from pivotcore.trials.interfaces import Flags, Floats, Rows

ACTION_COUNT, STATE_COUNT = 20, 12
GUIDE_VOTE = 4.0  # added to the logit of a stop where the guide has arrived, and else taken from it
_LEAST_GAINS, _MOST_GAINS = np.repeat([STIFFNESS_NM_PER_RAD, DAMPING_FACTOR], 7, axis=0).T


def new_model(config: RearrangeStudentConfig, guided: bool = False) -> WorldActionModel:
    """A guided model corrects the advice of a guide of its own, and begins by leaving it as it is."""
    signals = *signal_counts(config.tracking, guided), 6  # and the last residual
    layout = Layout(2 * CLOUD_FEATURES, signals, ACTION_COUNT, STATE_COUNT, EMBEDDING.stop - EMBEDDING.start)
    model = WorldActionModel(config, PointEncoder(), layout)
    for weights in model.action_head.parameters() if guided else ():
        torch.nn.init.zeros_(weights)
    return model


def advised_action(seen: Impression, robot: Panda) -> Floats | float:
    """What a model's action is added to."""
    if seen.advice is None:
        return 0.0
    stiffness, damping = (np.tile(own, (len(seen.frame), 1)) for own in (FIRM_NM_PER_RAD, DAMPING_FACTORS))
    return action_of(Command(seen.advice.residual, stiffness, damping, seen.advice.has_arrived), seen.frame, robot)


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
    guided: bool = False

    def save(self, folder: Path) -> None:
        details = {"task": self.task.model_dump(mode="json"), "config": self.config.model_dump(mode="json")}
        save_arrays(folder / STUDENT_FILE, module_arrays(self.model), details | {"guided": self.guided})

    @classmethod
    def load(cls, folder: Path) -> Self:
        weights, details = load_arrays(folder / STUDENT_FILE)
        config, guided = RearrangeStudentConfig.parse(details["config"]), details.get("guided", False)
        load_module(model := new_model(config, guided), weights)
        return cls(RearrangeTask.parse(details["task"]), config, model, guided)


class StudentController:
    def __init__(self, student: Student) -> None:
        self._student = student

    def reset(self, count: int) -> None:
        self.impressions = Impressions(count, self._student.config.tracking, self._student.guided)
        self._history = RunningHistory()
        self._rows: Rows = np.arange(count)
        self.last_residual: Floats = np.zeros((count, 6))
        self.impression: Impression  # the latest, of the active rows

    def act(self, observation: Observation, active: Flags) -> Command:
        """A row that is once not active has ended."""
        longest, tracker = _longest(self._student.task.robot), self.impressions.tracker
        actions, stop, rows = np.zeros((len(active), ACTION_COUNT)), np.zeros(len(active), bool), np.flatnonzero(active)
        if len(rows):
            seen = self.impression = self.impressions.take(observation, rows)
            seen.signals = np.hstack([seen.signals, _turned_residual(seen.frame, self.last_residual[rows]) / longest])
            actions[rows], stop[rows] = self._predict(seen, active)
            actions[rows, :6] = _turned_residual(transposed(seen.frame), actions[rows, :6])
            # Until it has seen the object once, it has nothing to go by.
            blind = ~self.impressions.has_seen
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
        action, stop_logit = predicted.action.cpu().numpy(), predicted.stop_logit.cpu().numpy()
        if advice := seen.advice:  # a look is the guide's alone
            action = action * ~advice.is_looking[:, None] + advised_action(seen, self._student.task.robot)
            stop_logit = np.where(advice.is_looking, -1, stop_logit + GUIDE_VOTE * (2 * advice.has_arrived - 1))
        return action.clip(-1, 1), stop_logit > 0


def warmed_controller(student: Student) -> StudentController:
    """Its first actions load and compile for far longer than a control period, so they are thrown away here."""
    controller, rng, arm = StudentController(student), np.random.default_rng(0), arm_at(HOME_RAD[None])
    cloud_m = arm.tip_m * (1, 1, 0) + rng.uniform(0, 0.05, (CLOUD_POINTS, 3))
    controller.reset(1)
    for _ in range(2):
        sight = Glimpses(np.eye(4), rng).sight_of(cloud_m, np.array(student.task.camera.positions_m[0]))
        controller.act(Observation(arm, np.zeros((1, 7)), sight=sight), np.ones(1, bool))
    return controller
