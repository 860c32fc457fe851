"""The examples of docs/extending.md, as they are printed there."""

import re
import sys
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest

from pivotcore.hardware.conformance import check_robot
from pivotcore.learning.environment import TrainingEnvironment
from pivotcore.learning.rewards import REWARD_FORMS
from pivotcore.planning.plans import PlanSet
from pivotcore.simulation.fast_plant import FastPlant
from pivotcore.specs.configs.teacher import TeacherConfig
from pivotcore.specs.job import Job
from pivotcore.specs.kinds import TOOLS
from pivotcore.specs.stored import RunRecord
from pivotcore.specs.task import Task
from pivotcore.stages.execute import execute

from .conftest import Silent

PAGE = Path(__file__).parents[2] / "docs/extending.md"
REWARD, KIND, ROBOT = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
TASK = Task(name="Box")


@pytest.fixture
def module_of(monkeypatch):
    def load(example, name):
        monkeypatch.setitem(sys.modules, name, module := ModuleType(name))
        exec(example, vars(module))
        return module

    yield load
    REWARD_FORMS.pop("hurried", None)
    TOOLS.pop("repeat", None)


def test_a_reward(module_of, trained):
    def first_rewards(form):
        config = TeacherConfig().model_copy(update={"reward_form": form})
        environment = TrainingEnvironment(TASK, config, PlanSet.load(trained / "demos"), FastPlant(TASK, 4), 4)
        environment.reset(np.random.default_rng(0))
        return environment.step(np.zeros((4, 2))).reward

    module_of(REWARD, "own_reward")
    assert first_rewards("hurried") == pytest.approx(first_rewards("corrected") - 0.01)


def test_a_kind_of_run(module_of, trained, tmp_path):
    config = module_of(KIND, "pivotcore.stages.repeat").RepeatConfig(checks=2)
    execute("repeat", Job(TASK, config, {"teacher": trained / "teacher"}, tmp_path, Silent()))
    assert RunRecord.read(tmp_path / "run.json").summary["worst_clean_success"] >= 0.5


def test_a_robot(module_of):
    check_robot(module_of(ROBOT, "own_arm").MyArm(None), may_move=True)
