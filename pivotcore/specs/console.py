"""What a console and the process of its cell tell each other."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from pivotcore.specs.calibration import Calibration
from pivotcore.specs.configs.trial import PandaTrialConfig, TrialConfig
from pivotcore.specs.errors import InputError
from pivotcore.specs.panda_cell import AnyCell, PandaCell
from pivotcore.specs.rearrange import RearrangeTask
from pivotcore.specs.skills import AnyTask, skill_of
from pivotcore.specs.stops import Cause
from pivotcore.specs.task import Task

MOVES = ("go-to-start", "back-off", "go-home")
CALIBRATION_STEPS = {
    "find-camera": "Stand the printed sheet upright in the plane of motion, on the table and against the wall.",
    "zero-force": "See that the finger touches nothing.",
    "push-wall": "Push the fingertip by hand towards the wall, and hold it for two seconds.",
    "push-table": "Push the fingertip by hand down towards the table, and hold it for two seconds.",
}
PANDA_CALIBRATION_STEPS = {
    "find-camera": "Lay the printed sheet flat, with its centre where the cell says and its top to the robot.",
    "zero-force": "See that the arm touches nothing.",
}
GOAL_STEPS = ("record-goal", "type-goal")
Action = Literal[
    "hold", "release", "seen", "stop", "close", "arm", "start", "jog",
    "go-to-start", "back-off", "go-home",
    "find-camera", "zero-force", "push-wall", "push-table",
    "record-goal", "type-goal",
]  # fmt: skip
Step = Literal[-1, 0, 1]


class BaseSetup(BaseModel):
    """All that is needed to open a cell."""

    calibration_steps: ClassVar[dict[str, str]]

    inputs: dict[str, Path] = {}  # folders of finished runs, by kind
    calibration: Calibration | None = None


class Setup(BaseSetup):
    calibration_steps = CALIBRATION_STEPS

    config: TrialConfig
    task: Task  # with the object that is on the table
    trained_on: Task


class PandaSetup(BaseSetup):
    calibration_steps = PANDA_CALIBRATION_STEPS

    config: PandaTrialConfig
    task: RearrangeTask
    trained_on: RearrangeTask


AnySetup = Setup | PandaSetup


def setup_for(cell: AnyCell, config: Mapping[str, Any], task: AnyTask, trained_on: AnyTask) -> AnySetup:
    """From a user's choices. `config` is the rest of the trial's."""
    is_panda, values = isinstance(cell, PandaCell), {**config, "cell": cell}
    for own in (trained_on, task):
        if is_panda != isinstance(own, RearrangeTask):
            served = "rearrange" if is_panda else "pivoting"
            raise InputError(f"skill: the cell {cell.name} is for {served}, and {own.name} is a {own.skill} task")
    parts = {"task": task, "trained_on": trained_on}
    if is_panda:
        return PandaSetup.model_validate(parts | {"config": PandaTrialConfig.parse(values)})
    return Setup.model_validate(parts | {"config": TrialConfig.parse(values)})


def parse_setup(values: Mapping[str, Any]) -> AnySetup:
    is_panda = skill_of(values["task"]) == "rearrange"
    return PandaSetup.model_validate(values) if is_panda else Setup.model_validate(values)


class Order(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    action: Action
    by: str = ""
    seen_s: float = 0.0  # the `time_s` of the newest live state that its sender had; an old one voids the order
    cause: Cause = Cause.STOP
    direction: tuple[Step, Step, Step] = (0, 0, 0)  # of a jog; zero when the button is let go
    folder: Path | None = None  # of the run that a start is to fill
    goal: dict[str, float] = {}  # as typed; the cell says what is wrong with it


class Check(BaseModel):
    label: str
    passed: bool
    detail: str
    needed_to: Literal["arm", "start", "nothing"] = "start"  # one that is needed for nothing only warns


class Live(BaseModel):
    """The state for the screen. Only the newest matters."""

    type: Literal["live"] = "live"
    state: dict[str, Any]


class Note(BaseModel):
    """A line of the cell's log."""

    type: Literal["note"] = "note"
    action: str
    by: str = ""
    words: str = ""


class Calibrated(BaseModel):
    type: Literal["calibrated"] = "calibrated"
    calibration: Calibration


class TrialEnded(BaseModel):
    type: Literal["trial-ended"] = "trial-ended"
    status: Literal["finished", "failed", "cancelled"]
    reason: str = ""


Report = Live | Note | Calibrated | TrialEnded
REPORT: TypeAdapter[Report] = TypeAdapter(Annotated[Report, Field(discriminator="type")])
