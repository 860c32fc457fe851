"""A student as a controller: the estimator tells the teacher what only a simulator could."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch

from pivotcore.learning.estimator import ESTIMATES, Estimator
from pivotcore.learning.history import RunningHistory
from pivotcore.learning.policy import Policy, TeacherController
from pivotcore.learning.torch_state import load_module, module_arrays
from pivotcore.perception.views import View
from pivotcore.specs.configs.student import StudentConfig
from pivotcore.tensor_files import load_arrays, save_arrays
from pivotcore.trials.interfaces import CONTACTS, POSE, Command, Floats, Observation, Privileged

ESTIMATOR_FILE = "estimator.safetensors"
SMALLEST_SIZE_M = 0.005


@dataclass(frozen=True)
class Student:
    """A student's folder also holds a copy of its teacher's policy, so that it runs on its own."""

    policy: Policy
    config: StudentConfig
    view: View
    estimator: Estimator

    def save(self, folder: Path) -> None:
        weights = module_arrays(self.estimator)
        save_arrays(folder / ESTIMATOR_FILE, weights, {"config": self.config.model_dump(), "view": asdict(self.view)})
        self.policy.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        weights, details = load_arrays(folder / ESTIMATOR_FILE, "config", "view")
        config = StudentConfig.parse(details["config"])
        estimator = Estimator(config)
        load_module(estimator, weights)
        return cls(Policy.load(folder), config, View(**details["view"]), estimator)


def signals_of(
    fingertip_m: Floats, before_m: Floats, force_n: Floats, last_offset_m: Floats, camera_m: Floats
) -> Floats:
    """What the estimator reads beside a mask. On the plane of motion, a camera sees the same from either side."""
    touch = np.tanh(np.hypot(*force_n.T))
    camera = np.column_stack([np.abs(camera_m[:, 0]), camera_m[:, 1:]])
    return np.column_stack([fingertip_m, fingertip_m - before_m, force_n, touch, last_offset_m, camera]).astype(
        np.float32
    )


class StudentController:
    def __init__(self, student: Student) -> None:
        self._estimator, self._teacher = student.estimator, TeacherController(student.policy)

    def reset(self, count: int) -> None:
        self._teacher.reset(count)
        self._history = RunningHistory()
        self._before_m: Floats | None = None
        self.last_offset_m: Floats = np.zeros((count, 2))

    @torch.inference_mode()
    def act(self, observation: Observation) -> Command:
        sight, fingertip_m, estimator = observation.sight, observation.fingertip_m, self._estimator
        if sight is None:
            raise ValueError("A student needs a camera")
        before_m = fingertip_m if self._before_m is None else self._before_m
        signals = signals_of(fingertip_m, before_m, observation.force_n, self.last_offset_m, sight.camera_m)
        device = estimator.signal_mean.device
        scores = estimator(
            torch.from_numpy(sight.masks).to(device), torch.from_numpy(signals).to(device), self._history
        )
        estimates = (scores * estimator.estimate_spread + estimator.estimate_mean).cpu().numpy().astype(float)
        pose, contacts, properties = np.split(estimates, [len(POSE), len(POSE) + len(CONTACTS)], axis=1)
        np.clip(contacts, 0, 1, out=contacts)
        np.maximum(properties, SMALLEST_SIZE_M, out=properties)
        command = self._teacher.act_on(observation, Privileged(pose, properties, contacts))
        command.estimates = dict(zip(ESTIMATES, estimates.T, strict=True))
        self._before_m, self.last_offset_m = fingertip_m, command.offset_m
        return command
