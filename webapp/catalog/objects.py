"""An object of the catalog, in the task file's keys."""

from typing import Any

from pydantic import Field

from pivotcore.specs.base import Spec
from pivotcore.specs.task import Box, Coefficient, Task, TaskName


class Named(Spec):
    name: TaskName


class ObjectFriction(Spec):
    """What is not given is left to the task."""

    table: Coefficient | None = Field(None, description="Between object and table")
    wall: Coefficient | None = Field(None, description="Between object and wall or lip")
    finger: Coefficient | None = Field(None, description="Between object and fingertip")
    object: Coefficient | None = Field(None, description="Its own; each pair takes the larger of this and the pair's")


class ObjectSpec(Box, Named):
    friction: ObjectFriction = ObjectFriction()

    def given(self) -> dict[str, Any]:
        return {key: value for key, value in self.model_dump(mode="json", exclude_none=True).items() if value != {}}

    def as_task(self) -> Task:
        box = self.given()
        return Task.parse({"name": box.pop("name"), "friction": box.pop("friction", {}), "object": box})
