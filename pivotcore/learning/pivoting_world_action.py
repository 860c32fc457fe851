"""The world action model as a student of pivoting: from masks, force and the fingertip straight to a command."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from pivotcore.geometry import limit_length
from pivotcore.learning.estimator import IMAGE_FEATURES, small_cnn
from pivotcore.learning.features import STANDING_STEPS
from pivotcore.learning.history import RunningHistory
from pivotcore.learning.student import signals_of
from pivotcore.learning.torch_state import load_module, module_arrays
from pivotcore.learning.world_action import STUDENT_FILE, Layout, WorldActionModel
from pivotcore.perception.views import View
from pivotcore.specs.configs.student import StudentConfig
from pivotcore.specs.task import Task
from pivotcore.tensor_files import load_arrays, save_arrays
from pivotcore.trials.interfaces import POSE, PROPERTIES, Command, Floats, Observation

# The middle and the scale of each input and output. In the plane, the next state's rotation is one angle.
POSE_SCALES = np.array([(0.07, 0.05, 0.8), (0.02, 0.015, 0.2)])
PROPERTY_SCALES = np.array([(0.15, 0.05, 0.1, 0.25, 0.3, 0.3, 1.1), (0.02, 0.015, 0.04, 0.12, 0.15, 0.15, 0.3)])
_MODALITIES = 4, 3, 2, 3  # of `signals_of`: the fingertip, the force, the last command and the camera


def scaled_signals(task: Task, signals: Floats) -> Floats:
    middle = (0.1, 0.08, 0, 0, 0, 0, 0.5, 0, 0, abs(task.camera.position_m[0]), *task.camera.position_m[1:])
    scale = np.repeat([0.04, 0.005, task.limits.force_n / 3, 0.5, task.max_offset_m, 0.06], [2, 2, 2, 1, 2, 3])
    return np.asarray(((signals - middle) / scale).clip(-8, 8), np.float32)


class _MaskEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cnn = small_cnn()

    def forward(self, masks: Tensor) -> Tensor:
        features: Tensor = self.cnn(masks[:, None] / 255)
        return features.relu()


def new_model(config: StudentConfig) -> WorldActionModel:
    return WorldActionModel(config, _MaskEncoder(), Layout(IMAGE_FEATURES, _MODALITIES, 2, len(POSE), len(PROPERTIES)))


@dataclass(frozen=True)
class WorldActionStudent:
    task: Task  # the one it was trained on
    config: StudentConfig
    view: View
    model: WorldActionModel

    def save(self, folder: Path) -> None:
        details = {"task": self.task.model_dump(mode="json"), "config": self.config.model_dump()}
        save_arrays(folder / STUDENT_FILE, module_arrays(self.model), details | {"view": asdict(self.view)})

    @classmethod
    def load(cls, folder: Path) -> Self:
        weights, details = load_arrays(folder / STUDENT_FILE)
        config = StudentConfig.parse(details["config"])
        load_module(model := new_model(config), weights)
        return cls(Task.parse(details["task"]), config, View(**details["view"]), model)


class WorldActionController:
    """Its estimates are the pose that it predicts for the next step, and its adaptation module's output."""

    def __init__(self, student: WorldActionStudent) -> None:
        self._task, self._model = student.task, student.model

    def reset(self, count: int) -> None:
        self._history, self._standing_steps = RunningHistory(), np.zeros(count)
        self._before_m: Floats | None = None
        self._last_offset_m: Floats = np.zeros((count, 2))

    @torch.inference_mode()
    def act(self, observation: Observation) -> Command:
        sight, fingertip_m, device = observation.sight, observation.fingertip_m, self._model.merge.weight.device
        if sight is None:
            raise ValueError("A student needs a camera")
        before_m = fingertip_m if self._before_m is None else self._before_m
        signals = signals_of(fingertip_m, before_m, observation.force_n, self._last_offset_m, sight.camera_m)
        inputs = (torch.from_numpy(own).to(device) for own in (sight.masks, scaled_signals(self._task, signals)))
        predicted = self._model(*inputs, self._history)
        action, standing, pose, properties = (None if own is None else own.cpu().double().numpy() for own in predicted)
        assert action is not None
        assert standing is not None
        self._standing_steps = (self._standing_steps + 1) * (standing > 0)
        command = Command(limit_length(action, 1.0) * self._task.max_offset_m, self._standing_steps >= STANDING_STEPS)
        if pose is not None and properties is not None:
            middle, scale = np.hstack([POSE_SCALES, PROPERTY_SCALES])
            estimates = middle + scale * np.hstack([pose, properties])
            command.estimates = dict(zip((*POSE, *PROPERTIES), estimates.T, strict=True))
        self._before_m, self._last_offset_m = fingertip_m, command.offset_m
        return command
