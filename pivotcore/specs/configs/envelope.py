"""Settings of an `envelope` run."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, StrictFloat, StrictInt, model_validator

from pivotcore.specs.configs.base import RunConfig
from pivotcore.specs.configs.evaluation import ControllerName, PlantName
from pivotcore.specs.task import Task

PARAMETERS: list[Any] = [
    f"{section}.{key}"
    for section, values in Task(name="Any").model_dump(exclude={"name", "skill", "randomise"}).items()
    for key, value in values.items()
    if isinstance(value, float) or (isinstance(value, tuple) and len(value) == 2)
]
FAST_PLANT_ONLY = ("robot.apparent_mass_kg", "robot.delay_s")


def _known(key: str) -> str:
    if key not in PARAMETERS:
        raise ValueError(f"{key!r:.60} is not one of {', '.join(PARAMETERS)}")
    return key


Parameter = Annotated[str, AfterValidator(_known), Field(json_schema_extra={"enum": PARAMETERS})]
Values = Annotated[tuple[StrictFloat, ...], Field(max_length=12)]


class EnvelopeConfig(RunConfig):
    x: Parameter = Field("object.mass_kg", description="The parameter across the map")
    x_values: Values = Field(
        (), description="In SI units, as [0.1, 0.3]. If empty, they span the training range and beyond"
    )
    y: Parameter = Field("friction.finger", description="The parameter up the map")
    y_values: Values = Field((), description="Likewise")
    controller: ControllerName = Field("student", description="Whose envelope it is")
    plant: PlantName = Field("fast", description="The arm is the better judge, and takes about 30 times as long")
    episodes: StrictInt = Field(20, ge=1, le=500, description="In each cell")

    @model_validator(mode="after")
    def _both_axes_matter(self) -> Self:
        if self.x == self.y:
            raise ValueError("x and y are the same parameter")
        if self.plant == "arm" and (idle := {self.x, self.y}.intersection(FAST_PLANT_ONLY)):
            raise ValueError(f"{min(idle)} changes only the fast plant")
        return self
