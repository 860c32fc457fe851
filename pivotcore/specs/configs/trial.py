"""Settings of a `trial` run."""

from typing import Literal

from pydantic import Field

from pivotcore.specs.cell import Cell
from pivotcore.specs.configs.base import RunConfig
from pivotcore.specs.configs.evaluation import ControllerName
from pivotcore.specs.panda_cell import PandaCell

RECORDING_FILE = "trial.mcap"
UNTRUSTED_SOURCES = ("estimate", "last sighting")  # of the pose that an outcome is judged by


class TrialConfig(RunConfig):
    controller: ControllerName = Field("student", description="What drives the robot")
    object: str = Field("", max_length=200, description="The name of what was pivoted")
    cell: Cell


class PandaTrialConfig(RunConfig):
    controller: Literal["student"] = Field("student", description="A teacher needs what no camera sees")
    object: str = Field("", max_length=200, description="Its name; on a simulated cell, one of the task's shapes")
    cell: PandaCell
