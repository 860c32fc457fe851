"""Settings of an `evaluation` run."""

from typing import Annotated, Literal, Self

from pydantic import Field, StrictFloat, StrictInt, model_validator

from pivotcore.specs.configs.base import RunConfig

ControllerName = Literal["student", "teacher", "mpc"]
PlantName = Literal["arm", "fast"]
Assumable = Literal[
    "object.length_m",
    "object.height_m",
    "object.width_m",
    "object.mass_kg",
    "friction.table",
    "friction.wall",
    "friction.finger",
]  # in the order of `trials.interfaces.PROPERTIES`


class EvaluationConfig(RunConfig):
    controller: ControllerName = Field("student", description="Whose result is the headline")
    plant: PlantName = Field("arm", description="The full arm with rendered masks, or the training plant")
    episodes: StrictInt = Field(50, ge=1, le=10_000, description="Episodes of the controller")
    teacher_episodes: StrictInt = Field(
        25, ge=0, le=10_000, description="Episodes of the teacher beside a student, in the same worlds"
    )
    assume: dict[Assumable, Annotated[StrictFloat, Field(gt=0, le=100)]] = Field(
        {}, description="What a teacher or MPC is told in place of the truth"
    )

    @model_validator(mode="after")
    def _only_privileged_controllers_are_told(self) -> Self:
        if self.assume and self.controller == "student":
            raise ValueError("assume needs the teacher or mpc controller; a student is told nothing")
        return self
