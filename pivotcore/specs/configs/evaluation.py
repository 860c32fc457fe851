"""Settings of an `evaluation` run."""

from typing import Literal

from pydantic import Field, StrictInt

from pivotcore.specs.configs.base import RunConfig

ControllerName = Literal["student", "teacher", "mpc"]
PlantName = Literal["arm", "fast"]


class EvaluationConfig(RunConfig):
    controller: ControllerName = Field("student", description="Whose result is the headline")
    plant: PlantName = Field("arm", description="The full arm with rendered masks, or the training plant")
    episodes: StrictInt = Field(50, ge=1, le=10_000, description="Episodes of the controller")
    teacher_episodes: StrictInt = Field(
        25, ge=0, le=10_000, description="Episodes of the teacher beside a student, in the same worlds"
    )
