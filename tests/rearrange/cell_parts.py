"""What the tests of Panda cells share."""

import numpy as np

from pivotcore.rearrange.interfaces import Command
from pivotcore.specs.configs.rearrange import RearrangeStudentConfig
from pivotcore.specs.pipeline import with_overrides
from pivotcore.specs.rearrange import RearrangeTask
from pivotcore.specs.stored import RunRecord
from tests.hardware.parts import PATIENT

TASK = RearrangeTask.parse(
    {"name": "One box", "goals": "planar", "randomise": False, "object": {"shapes": 1}, "limits": {"steps": 50}}
)


def panda_values(overrides=None):
    values = {"name": "patient-panda", "skill": "rearrange", "robot": {"driver": "panda-sim"}, "limits": PATIENT}
    return with_overrides(values, overrides or {})


def command_of(*translation_m, stop=False):
    residual = np.array([[*translation_m, 0, 0, 0]], float)
    return Command(residual, np.array([[200, 200, 200, 200, 100, 100, 50.0]]), np.full((1, 7), 2.0), np.array([stop]))


def write_student(folder, **settings):
    """As `pivotlab run` leaves it, but with no weights, so that it holds still and never finishes."""
    import torch

    from pivotcore.rearrange.student import Student, new_model

    config = RearrangeStudentConfig(width=32, **settings)
    folder.mkdir(parents=True, exist_ok=True)
    for weights in (model := new_model(config)).parameters():
        torch.nn.init.zeros_(weights)
    Student(TASK, config, model).save(folder)
    record = RunRecord(kind="student", task=TASK, config=config.model_dump(mode="json"), versions={}, summary={})
    record.write(folder / "run.json")
    return record
