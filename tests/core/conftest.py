from pathlib import Path

import numpy as np
import pytest

from pivotcore.geometry import centre_at_barrier_m, rotate, to_box_frame
from pivotcore.specs.pipeline import build_pipeline
from pivotcore.stages.folder import run_pipeline
from pivotcore.trials.interfaces import Command

EXAMPLES = Path(__file__).parents[2] / "examples"
# Long enough to learn the pivot, and to see that it did.
SHORT = {
    "demos.count": 20,
    "teacher.steps": 40_000,
    "teacher.early_check_steps": [],
    "teacher.check_episodes": 20,
    "student.episodes": 150,
    "student.rounds": 1,
    "student.epochs": 20,
    "student.check_episodes": 20,
    "evaluation.episodes": 6,
    "evaluation.teacher_episodes": 4,
}


class Silent:
    def progress(self, done, total):
        pass

    def metrics(self, step, values):
        pass


def train(folder, overrides=None, preset="smoke", until="evaluation", seed=0, reporter=Silent):
    pipeline = build_pipeline({"name": "Box"}, preset, seed, overrides)
    return run_pipeline(pipeline, folder, until, lambda kind: reporter())


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    train(folder, SHORT, preset="default")
    return folder


class PressAndLift:
    """A hand-written pivot, to test plants and the judge without any learning."""

    def __init__(self, task, stop_rad=1.53):
        self.task, self.stop_rad = task, stop_rad

    def reset(self, count):
        pass

    def act(self, observation):
        pose, size_m = observation.privileged.pose, observation.privileged.properties[:, :2]
        gap_m = pose[:, 0] - centre_at_barrier_m(size_m, pose[:, 2], self.task.skill == "pivot-wall")[:, 0]
        along_m = to_box_frame(observation.fingertip_m, pose)[:, 1]
        lifting = (gap_m < 0.002) & (np.hypot(*observation.force_n.T) > 1) | (pose[:, 2] > 0.05)
        offset_m = np.column_stack([np.full(len(pose), -0.005), np.where(lifting, 0.007, -along_m)])
        return Command(rotate(offset_m, pose[:, 2]), pose[:, 2] > self.stop_rad)
