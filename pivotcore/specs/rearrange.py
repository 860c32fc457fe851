"""A `rearrange` task: move any object to any stable pose on a table, without grasping it.

The frame is the Panda's base: x forward, y to its left and z up from the table. Ranges that the DyWA paper omits are
those of CORN (Cho et al., 2024), whose benchmark it extends.
"""

from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, StrictFloat, StrictInt, StringConstraints, model_validator

from pivotcore.specs.base import Span, Spec, within
from pivotcore.specs.task import Coefficient, Point, TaskName

GOAL_DISTANCE_M = 0.05
GOAL_ROTATION_RAD = 0.1
LEAST_TRAVEL_M = 0.1
OTHER_FACE_SHARE = 0.55  # of 6-D goals, where the object allows
UNSEEN_SHAPES = 50
TABLE_CENTRE_M = (0.5, 0.0)
TABLE_SIZE_M = (0.4, 0.5)
STIFFNESS_NM_PER_RAD = (10.0, 200.0)
DAMPING_FACTOR = (0.1, 2.0)


class Objects(Spec):
    meshes: Annotated[str, StringConstraints(min_length=1, max_length=4096, pattern=r"^[^\x00-\x1f]*$")] | None = Field(
        None, description="A folder with a folder of convex pieces for each object; by default, generated shapes"
    )
    family: StrictInt = Field(0, ge=0, lt=2**32, description="Of generated shapes; another number gives other shapes")
    shapes: StrictInt = Field(320, ge=1, le=5000, description="How many to generate")
    radius_m: Annotated[Span, within(0.02, 0.2)] | None = Field(
        (0.05, 0.1), description="From the centre to the furthest point; if unset, meshes keep their own size"
    )
    mass_kg: Annotated[Span, within(0.01, 3)] = Field((0.1, 0.5), description="Whatever the size")
    restitution: Annotated[Span, within(0, 0.3)] = Field((0.0, 0.2), description="Of its bounce on the table")

    @model_validator(mode="after")
    def _has_a_size(self) -> Self:
        if self.radius_m is None and self.meshes is None:
            raise ValueError("generated shapes have no size of their own, so they need radius_m")
        return self

    @property
    def source(self) -> str | tuple[int, int]:
        """Two tasks have the same shapes if this is the same."""
        return self.meshes or (self.family, self.shapes)

    def unseen(self, shapes: int = UNSEEN_SHAPES) -> Self:
        """Generated shapes that a policy trained on these has never met."""
        others = {
            "meshes": None,
            "family": (self.family + 1) % 2**32,
            "shapes": min(shapes, self.shapes, UNSEEN_SHAPES),
        }
        return self.model_copy(update=others | {"radius_m": self.radius_m or Objects().radius_m})


class Surfaces(Spec):
    table: Coefficient = Field((0.25, 0.9), description="Between object and table")
    finger: Coefficient = Field((0.6, 1.25), description="Between object and fingers")


class Panda(Spec):
    max_translation_m: StrictFloat = Field(0.03, gt=0, le=0.1, description="Of a command, from the hand's present pose")
    max_rotation_rad: StrictFloat = Field(0.2, gt=0, le=0.3, description="Likewise")


class Cameras(Spec):
    positions_m: tuple[Point, Point, Point] = Field(
        ((1.0, 0.25, 0.45), (0.35, -0.6, 0.45), (0.15, 0.5, 0.45)), description="One view is from the first"
    )
    spread_m: StrictFloat = Field(0.05, ge=0, le=0.2, description="Each episode moves them up to this far each way")

    @model_validator(mode="after")
    def _look_down_on_the_table(self) -> Self:
        if not all(0.42 <= z_m <= 3 and abs(x_m) <= 3 and abs(y_m) <= 3 for x_m, y_m, z_m in self.positions_m):
            raise ValueError("positions_m must be 0.42 to 3 m above the table, and within 3 m of the robot")
        return self


class Disturbances(Spec):
    """Standard deviations."""

    torque_nm: StrictFloat = Field(0.03, ge=0, le=2, description="On each joint, at each step")
    cloud_m: StrictFloat = Field(0.002, ge=0, le=0.02, description="Of each point's depth")
    goal_position_m: StrictFloat = Field(0.002, ge=0, le=0.02, description="Of the goal that a student is given")
    goal_rotation_rad: StrictFloat = Field(0.01, ge=0, le=0.1, description="Likewise, about each axis")


class Duration(Spec):
    steps: StrictInt = Field(300, ge=10, le=3000, description="Control steps of 0.1 s in an episode")


class RearrangeTask(Spec):
    name: TaskName
    skill: Literal["rearrange"] = Field("rearrange", description="Move the object to a pose, without grasping it")
    goals: Literal["6d", "planar"] = Field("6d", description="Planar goals keep the object on the face it starts on")
    randomise: StrictBool = Field(True, description="If false, every range collapses to its middle and noise is off")
    object: Objects = Objects()
    friction: Surfaces = Surfaces()
    robot: Panda = Panda()
    camera: Cameras = Cameras()
    noise: Disturbances = Disturbances()
    limits: Duration = Duration()

    @property
    def sensor_noise(self) -> Disturbances:
        return self.noise if self.randomise else Disturbances(**dict.fromkeys(Disturbances.model_fields, 0.0))
