"""A cell: a robot, a camera, where they stand, and their limits. Lengths are in the frame of `specs.task`."""

import hashlib
import ipaddress
import re
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, StrictBool, StrictFloat, StrictInt, StringConstraints, field_validator, model_validator

from pivotcore.specs.base import Spec
from pivotcore.specs.stored import FORMAT_VERSION
from pivotcore.specs.task import Point

NAME_PATTERN = r"^[a-z0-9][a-z0-9-]{0,23}$"
SIMULATED_DRIVERS = ("sim", "melfa-emulator")
# Where the simulated arm's base sees the foot of the wall.
SIMULATED_WALL_M, SIMULATED_YAW_DEG = (0.75, 0.0, 0.0), 90.0

Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")
]
Port = Annotated[StrictInt, Field(ge=1, le=65535)]
Share = Annotated[StrictFloat, Field(ge=0, le=0.5)]


class RobotDevice(Spec):
    """What the robot of any cell has."""

    simulated_drivers: ClassVar[tuple[str, ...]] = SIMULATED_DRIVERS

    driver: Text
    address: Text | None = Field(None, description="The controller's IP address; a real robot needs one")

    @field_validator("address")
    @classmethod
    def _is_one_machine(cls, address: str | None) -> str | None:
        """A name could stand for another robot tomorrow, and two names for one robot would defeat its lock."""
        if address is not None:
            parsed = ipaddress.IPv4Address(address)
            if parsed.is_multicast or parsed.is_unspecified or parsed.is_reserved:
                raise ValueError(f"{address} is not the address of one machine")
        return address

    @property
    def is_simulated(self) -> bool:
        return self.driver in self.simulated_drivers


class RobotSpec(RobotDevice):
    driver: Text = Field(description="sim, melfa-emulator, melfa, or the name of an installed driver")
    stiffness_by: Literal["controller", "admittance"] | None = Field(
        None, description="Who makes the fingertip yield: the robot's controller or this PC; a real robot needs one"
    )
    stiffness_n_per_m: StrictFloat = Field(1500.0, ge=200, le=20_000, description="Of the fingertip")
    admittance_mass_kg: StrictFloat = Field(15.0, ge=1, le=100, description="Admittance only: the virtual mass")
    wall_m: Point | None = Field(
        None, description="In the robot's base frame: where table, wall and the plane of motion meet"
    )
    wall_yaw_deg: StrictFloat | None = Field(
        None, ge=-360, le=360, description="About the base's z: from its y axis to the direction away from the wall"
    )
    force_axes: str = Field(
        "x y z",
        description="The sensor's channels that give the force on the tool along the flange's x, y and z, as in y -x z",
    )
    port: Port = Field(10000, description="MELFA: real-time external control")
    monitor_port: Port = Field(12000, description="MELFA: the real-time monitor")
    period_s: StrictFloat = Field(0.0035, ge=0.001, le=0.02, description="MELFA: 0.0035 on a CR800-D or R, else 0.0071")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if sorted(axis.removeprefix("-") for axis in self.force_axes.split(" ")) != ["x", "y", "z"]:
            raise ValueError("force_axes must name each of x, y and z once, with spaces between, as in y -x z")
        if self.wall_m and max(map(abs, self.wall_m)) > 5:
            raise ValueError("wall_m must be within 5 m of the base; is it in millimetres?")
        if self.is_simulated:
            if self.address is not None:
                raise ValueError(f"address: {self.driver} is simulated and takes none; for a real arm, use melfa")
            return self
        needed = ("address", "stiffness_by", "wall_m", "wall_yaw_deg")
        if missing := [name for name in needed if getattr(self, name) is None]:
            raise ValueError(f"{', '.join(missing)} must be given, as driver {self.driver!r} is not a simulated one")
        return self

    @field_validator("driver")
    @classmethod
    def _is_not_misspelt(cls, driver: str) -> str:
        if driver != (meant := driver.lower().replace("_", "-")) and meant in (*SIMULATED_DRIVERS, "melfa"):
            raise ValueError(f"write it as {meant}")
        return driver

    @property
    def uses_admittance(self) -> bool:
        return self.stiffness_by == "admittance"


class Tool(Spec):
    offset_m: Point = Field((0.0, 0.0, 0.16), description="From the flange to the centre of the tip, in flange axes")
    direction: Point = Field((0.0, 0.0, 1.0), description="Along the finger towards its tip, in flange axes")
    shaft_radius_m: StrictFloat = Field(0.004, gt=0, le=0.03, description="Perception drops the finger by it")

    @model_validator(mode="after")
    def _is_a_finger(self) -> Self:
        if max(map(abs, self.offset_m)) > 0.6:
            raise ValueError("offset_m must be within 0.6 m of the flange; is it in millimetres?")
        if not any(self.direction):
            raise ValueError("direction must not be zero")
        return self


class CameraDevice(Spec):
    driver: Text = Field("realsense", description="Or an installed driver; a simulated cell renders its own frames")
    serial: Text | None = Field(None, description="Needed when several cameras are plugged in")

    @field_validator("serial", mode="before")
    @classmethod
    def _may_lack_quotes(cls, serial: object) -> object:
        return str(serial) if type(serial) is int else serial


class CameraSpec(CameraDevice):
    wall_side: Literal["left", "right"] = Field("left", description="Where the wall is in the upright image")

    @property
    def side(self) -> float:
        """The sign of the camera's x."""
        return 1.0 if self.wall_side == "left" else -1.0


class Perception(Spec):
    segmenter: Literal["depth", "sam2", "fastsam"] = Field("depth", description="What makes the object's mask")
    model: Text | None = Field(None, description="sam2: a hub name or a folder. fastsam: its weights file")
    device: Literal["cpu", "cuda"] = Field("cpu", description="Where the model runs")
    tag_size_m: StrictFloat = Field(0.035, ge=0.01, le=0.1, description="Of the black square of the object's tag")

    @model_validator(mode="after")
    def _names_its_weights(self) -> Self:
        if self.segmenter == "fastsam" and self.model is None:
            raise ValueError("model must name the weights file for fastsam")
        return self


class Surface(Spec):
    grippy: StrictBool = Field(False, description="The table has a mat or a lip, which pivot-free needs")


class Limits(Spec):
    """Those that any cell has. The defaults are for pivoting."""

    force_n: StrictFloat = Field(25.0, ge=1, le=200, description="As a mean over 0.1 s; three times this over 10 ms")
    speed_m_per_s: StrictFloat = Field(0.25, ge=0.01, le=0.5, description="Of the fingertip in a trial")
    workspace_low_m: Point = Field((-0.1, -0.1, 0.0), description="The lowest x, y and z of the fingertip")
    workspace_high_m: Point = Field((0.1, 0.45, 0.4), description="The highest x, y and z of the fingertip")
    guarded_speed_m_per_s: StrictFloat = Field(0.05, ge=0.005, le=0.1, description="Of moves between trials")
    guard_force_n: StrictFloat = Field(5.0, ge=1, le=20, description="Resistance that stops such a move")
    lease_s: StrictFloat = Field(0.8, ge=0.3, le=3, description="Longest silence of the operator")
    robot_silence_s: StrictFloat = Field(0.2, ge=0.02, le=2, description="Longest silence of robot or force sensor")
    camera_age_s: StrictFloat = Field(0.5, ge=0.2, le=10, description="Oldest frame that a moving robot may go by")
    mask_lost_s: StrictFloat = Field(1.0, ge=0.2, le=10, description="Longest time without the object's mask or tag")
    action_gap_s: StrictFloat = Field(0.3, ge=0.15, le=2, description="Longest time between two actions")

    @model_validator(mode="after")
    def _is_a_box(self) -> Self:
        if not all(
            -2 <= low < high <= 2 for low, high in zip(self.workspace_low_m, self.workspace_high_m, strict=True)
        ):
            raise ValueError("workspace_low_m must be below workspace_high_m on each axis, and both within 2 m")
        return self

    def holds(self, point_m: Point) -> bool:
        ends_m = zip(self.workspace_low_m, point_m, self.workspace_high_m, strict=True)
        return all(low <= value <= high for low, value, high in ends_m)


class CellLimits(Limits):
    acceleration_m_per_s2: StrictFloat = Field(5.0, ge=0.5, le=10, description="Also when braking")
    home_m: Point = Field((0.0, 0.28, 0.25), description="Where Go home takes the fingertip")

    @model_validator(mode="after")
    def _holds_home(self) -> Self:
        if not self.holds(self.home_m):
            raise ValueError("home_m must lie inside the workspace")
        return self


class Network(Spec):
    """What `melfa-emulator` does to packets, in both directions."""

    drop_share: Share = Field(0.0, description="Emulator only: packets lost")
    reorder_share: Share = Field(0.0, description="Emulator only: packets that arrive after later ones")
    delay_s: StrictFloat = Field(0.0, ge=0, le=0.5, description="Emulator only: of every packet")


class BaseCell(Spec):
    format_version: Literal[1] = FORMAT_VERSION  # type: ignore[assignment]
    name: str = Field(description="Lower-case letters, digits and hyphens")
    robot: RobotDevice

    @field_validator("name")
    @classmethod
    def _can_name_a_queue(cls, name: str) -> str:
        if not re.fullmatch(NAME_PATTERN, name):
            raise ValueError("use up to 24 lower-case letters, digits and hyphens, as in bench-1")
        return name

    @property
    def nature(self) -> str:
        if not self.robot.is_simulated:
            return "real"
        return "emulated" if self.robot.driver == "melfa-emulator" else "simulated"

    @property
    def setup_digest(self) -> str:
        """A calibration holds only for as long as this stays the same."""
        parts = self.model_dump_json(include={"robot", "tool", "camera"})
        return hashlib.sha256(parts.encode()).hexdigest()[:16]


class Cell(BaseCell):
    """For pivoting."""

    robot: RobotSpec
    tool: Tool = Tool()
    camera: CameraSpec = CameraSpec()
    perception: Perception = Perception()
    surface: Surface = Surface()
    limits: CellLimits = CellLimits()
    network: Network = Network()

    @property
    def tag_size_m(self) -> float:
        return self.perception.tag_size_m


def simulated_cell(driver: str) -> Cell:
    return Cell(name=driver, robot=RobotSpec(driver=driver))
