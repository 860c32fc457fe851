"""Settings of a `trial` run."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from pivotcore.specs.cell import Cell
from pivotcore.specs.configs.base import RunConfig
from pivotcore.specs.configs.evaluation import ControllerName
from pivotcore.specs.panda_cell import PandaCell

RECORDING_FILE = "trial.mcap"
UNTRUSTED_SOURCES = ("estimate", "last sighting")  # of the pose that an outcome is judged by

ObjectName = Annotated[str, StringConstraints(max_length=200, pattern=r"^[^\x00]*$")]


class TrialConfig(RunConfig):
    controller: ControllerName = Field("student", description="What drives the robot")
    object: ObjectName = Field("", description="The name of what was pivoted")
    cell: Cell


class PandaTrialConfig(RunConfig):
    controller: Literal["student"] = Field("student", description="A teacher needs what no camera sees")
    object: ObjectName = Field("", description="Its name; on a simulated cell, one of the task's shapes")
    cell: PandaCell
