"""A task: a skill, an object, surfaces, randomisation and limits.

The frame is the paper's y-z plane: y runs from the wall's face towards the robot, z up from the table, and x is
across. The box's angle is about x: 0 lying flat, +pi/2 standing on the end that faced the wall.
"""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, StrictFloat, StrictInt, StringConstraints, model_validator

from pivotcore.specs.base import Span, Spec, ends, within
from pivotcore.specs.errors import InputError

FURTHEST_CAMERA_M = 3
CONTROL_PERIOD_S = 0.1
GOAL_ANGLE_RAD = math.pi / 2
GOAL_TOLERANCE_RAD = math.radians(5)
TIP_RADIUS_M = 0.008
WALL_HEIGHT_M = 0.15

Coefficient = Annotated[Span, within(0.001, 3)]
Point = tuple[StrictFloat, StrictFloat, StrictFloat]
TaskName = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")
]


class Box(Spec):
    length_m: Annotated[Span, within(0.03, 0.35)] = Field(
        (0.152, 0.168), description="Along the table; ends up vertical"
    )
    height_m: Annotated[Span, within(0.015, 0.12)] = Field((0.0475, 0.0525), description="Vertical at the start")
    width_m: Annotated[Span, within(0.02, 0.3)] = Field((0.076, 0.084), description="Across the plane of motion")
    mass_kg: Annotated[Span, within(0.005, 5)] = Field((0.04, 0.4), description="Spread evenly through the box")
    max_height_ratio: StrictFloat | None = Field(
        None, gt=0, le=2, description="Leave out boxes whose height is more than this share of their length"
    )

    @model_validator(mode="after")
    def _ratio_leaves_a_box(self) -> Self:
        flattest = ends(self.height_m)[0] / ends(self.length_m)[1]
        if self.max_height_ratio is not None and flattest > self.max_height_ratio:
            raise ValueError(f"max_height_ratio leaves no box: the flattest has a ratio of {flattest:.3g}")
        return self


class Friction(Spec):
    table: Coefficient = Field((0.05, 0.4), description="Between object and table")
    wall: Coefficient = Field((0.01, 0.4), description="Between object and wall or lip")
    finger: Coefficient = Field((0.7, 1.7), description="Between object and fingertip")
    object: Coefficient | None = Field(
        None, description="If given, each pair takes the larger of this and its own value, as MuJoCo does by default"
    )


class Scene(Spec):
    gap_m: Annotated[Span, within(0, 0.1)] = Field(
        (0.0, 0.03), description="From the box to the wall or lip at the start"
    )
    lip_height_m: StrictFloat = Field(0.001, ge=0, le=0.005, description="pivot-free only; 0 removes the lip")


class Robot(Spec):
    stiffness_n_per_m: Annotated[Span, within(200, 20_000)] = Field(1500.0, description="Of the fingertip")
    max_offset_m: StrictFloat | None = Field(
        None, gt=0, le=0.05, description="Longest command; by default that which presses with 90% of the force limit"
    )
    apparent_mass_kg: Annotated[Span, within(1, 100)] = Field((3.0, 30.0), description="At the tool; fast plant only")
    delay_s: Annotated[Span, within(0, 0.09)] = Field((0.0, 0.03), description="Of each command; fast plant only")
    osc_kp_per_s2: Annotated[Span, within(10, 10_000)] | None = Field(
        None, description="If given, replaces the stiffness with the paper's raw OSC gain, which does not bound force"
    )


class Camera(Spec):
    position_m: Point = Field((0.7, 0.13, 0.2), description="x across, y from the wall, z above the table")
    look_at_m: Point = Field((0.0, 0.13, 0.1), description="The point in the middle of the image")
    roll_deg: StrictFloat = Field(0.0, ge=-180, le=180, description="About the line of sight")
    vertical_fov_deg: StrictFloat = Field(42.5, ge=10, le=120, description="The default is a D435's colour camera")

    @model_validator(mode="after")
    def _faces_the_plane(self) -> Self:
        if not 0.25 <= abs(self.position_m[0]) <= FURTHEST_CAMERA_M:
            raise ValueError(f"position_m must be 0.25 to {FURTHEST_CAMERA_M} m to the side of the plane of motion (x)")
        if abs(self.position_m[0]) - self.look_at_m[0] * math.copysign(1, self.position_m[0]) < 0.1:
            raise ValueError("look_at_m must be at least 0.1 m nearer the plane of motion (x = 0) than position_m")
        return self

    def require_near(self) -> None:
        """Not a validator, as a task that was stored with a far camera must still open."""
        for key in ("position_m", "look_at_m"):
            if max(map(abs, getattr(self, key))) > FURTHEST_CAMERA_M:
                raise InputError(f"camera.{key}: must be in metres, and within {FURTHEST_CAMERA_M} m along each axis")


class Noise(Spec):
    """Standard deviations of the sensors (Table 5 and Appendix B.1 of the pivoting paper)."""

    fingertip_m: StrictFloat = Field(0.00075, ge=0, le=0.02, description="Fingertip position")
    force_n: StrictFloat = Field(0.2, ge=0, le=5, description="Wrist force")
    object_position_m: StrictFloat = Field(0.015, ge=0, le=0.1, description="Privileged object position")
    object_angle_deg: StrictFloat = Field(
        2.0, ge=0, le=20, description="Privileged orientation; clipped at 2.5 times this"
    )


class Limits(Spec):
    force_n: StrictFloat = Field(20.0, ge=1, le=200, description="As a mean over 0.1 s; three times this over 10 ms")
    steps: StrictInt = Field(300, ge=10, le=3000, description="Control steps of 0.1 s in an episode")


class Task(Spec):
    name: TaskName
    skill: Literal["pivot-wall", "pivot-free"] = Field(
        "pivot-wall", description="Stand the box up against a wall, or without"
    )
    randomise: StrictBool = Field(
        True, description="If false, every range collapses to its middle and sensors are exact"
    )
    object: Box = Box()
    friction: Friction = Friction()
    scene: Scene = Scene()
    robot: Robot = Robot()
    camera: Camera = Camera()
    noise: Noise = Noise()
    limits: Limits = Limits()

    @property
    def barrier_height_m(self) -> float:
        """Height of what the box is pushed against: the wall, the lip, or 0 for nothing."""
        return WALL_HEIGHT_M if self.skill == "pivot-wall" else self.scene.lip_height_m

    @property
    def max_offset_m(self) -> float:
        return self.robot.max_offset_m or 0.9 * self.limits.force_n / ends(self.robot.stiffness_n_per_m)[1]

    @property
    def sensor_noise(self) -> Noise:
        return self.noise if self.randomise else Noise(**dict.fromkeys(Noise.model_fields, 0.0))
