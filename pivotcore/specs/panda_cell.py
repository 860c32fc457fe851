"""A cell for the `rearrange` skill: a Franka arm on a table, and one depth camera. The frame is the arm's base."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, StrictBool, StrictFloat, model_validator

from pivotcore.specs.base import Spec
from pivotcore.specs.cell import (
    SIMULATED_DRIVERS,
    BaseCell,
    CameraDevice,
    Cell,
    Limits,
    RobotDevice,
    Text,
    simulated_cell,
)
from pivotcore.specs.rearrange import TABLE_CENTRE_M, TABLE_SIZE_M
from pivotcore.specs.task import Point

PANDA_SIM = "panda-sim"
HOME_TIP_M = (0.526, 0.0, 0.336)  # where the posture that trials start from has the fingertips


class PandaRobot(RobotDevice):
    simulated_drivers = (PANDA_SIM,)

    driver: Text = Field(description="panda-sim, franka, or the name of an installed driver")
    realtime: StrictBool = Field(True, description="Franka: refuse a PC without a real-time kernel")
    reflex_force_n: StrictFloat = Field(100.0, ge=10, le=100, description="Franka: its own controller stops at this")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.is_simulated and self.address is not None:
            raise ValueError(f"address: {self.driver} is simulated and takes none; for a real arm, use franka")
        if not self.is_simulated and self.address is None:
            raise ValueError(f"address must be given, as driver {self.driver!r} is not {PANDA_SIM}")
        return self


class PandaCamera(CameraDevice):
    sheet_x_m: StrictFloat = Field(0.5, ge=0.2, le=0.9, description="Of the calibration sheet's centre, on the table")
    sheet_y_m: StrictFloat = Field(0.0, ge=-0.5, le=0.5, description="Likewise")


class CloudMargins(Spec):
    table_margin_m: StrictFloat = Field(0.005, ge=0.002, le=0.03, description="A point that is lower is the table")
    arm_margin_m: StrictFloat = Field(
        0.012, ge=0.003, le=0.05, description="A point that is nearer to the arm is the arm"
    )


class PandaLimits(Limits):
    force_n: StrictFloat = Field(60.0, ge=1, le=100, description="As a mean over 0.1 s; three times this over 10 ms")
    speed_m_per_s: StrictFloat = Field(0.6, ge=0.05, le=1, description="Of the fingertips in a trial")
    workspace_low_m: Point = Field((0.15, -0.4, 0.0), description="The lowest x, y and z of the fingertips")
    workspace_high_m: Point = Field((0.85, 0.4, 0.5), description="The highest x, y and z of the fingertips")
    guarded_speed_m_per_s: StrictFloat = Field(0.1, ge=0.005, le=0.15, description="Of moves between trials")
    guard_force_n: StrictFloat = Field(10.0, ge=1, le=20, description="Resistance that stops such a move")
    mask_lost_s: StrictFloat = Field(3.0, ge=0.2, le=10, description="Longest time without a point of the object")
    joint_speed_rad_per_s: StrictFloat = Field(2.0, ge=0.5, le=2.1, description="Of any joint, as a mean over 0.1 s")

    @model_validator(mode="after")
    def _holds_the_start(self) -> Self:
        if not self.holds(HOME_TIP_M):
            raise ValueError(f"the workspace must hold {list(HOME_TIP_M)}, where trials start")
        return self


class PandaCell(BaseCell):
    skill: Literal["rearrange"] = "rearrange"
    robot: PandaRobot
    camera: PandaCamera = PandaCamera()
    perception: CloudMargins = CloudMargins()
    limits: PandaLimits = PandaLimits()

    @property
    def tag_size_m(self) -> None:
        """Its objects carry no tag."""


def _on_table(axis: int, words: str) -> Any:
    half_m = TABLE_SIZE_M[axis] / 2
    low_m, high_m = round(TABLE_CENTRE_M[axis] - half_m, 3), round(TABLE_CENTRE_M[axis] + half_m, 3)
    return Field(TABLE_CENTRE_M[axis], ge=low_m, le=high_m, description=words)


class TypedGoal(Spec):
    """An unknown object has no frame of its own, so its turns count from how it lies when a trial starts."""

    x_m: StrictFloat = _on_table(0, "Where its middle ends, ahead of the robot's base")
    y_m: StrictFloat = _on_table(1, "Likewise, to the robot's left")
    roll_deg: StrictFloat = Field(0.0, ge=-180, le=180, description="First it turns about the base's x")
    pitch_deg: StrictFloat = Field(0.0, ge=-180, le=180, description="Then about y")
    yaw_deg: StrictFloat = Field(0.0, ge=-180, le=180, description="Then about z, which is up")


AnyCell = Cell | PandaCell
BUILT_IN_CELLS: dict[str, AnyCell] = {driver: simulated_cell(driver) for driver in SIMULATED_DRIVERS} | {
    PANDA_SIM: PandaCell(name=PANDA_SIM, robot=PandaRobot(driver=PANDA_SIM))
}


def parse_cell(values: Mapping[str, Any]) -> AnyCell:
    """A cell that names no skill is for pivoting."""
    return PandaCell.parse(values) if "skill" in values else Cell.parse(values)
