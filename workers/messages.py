"""What a supervisor and its run's process tell each other, as lines of JSON."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from pivotcore.specs.stored import MetricRow


class Order(BaseModel):
    """The one line that the process reads."""

    kind: str
    task: dict[str, Any]
    config: dict[str, Any]
    inputs: dict[str, Path]
    folder: Path


class Progress(BaseModel):
    type: Literal["progress"] = "progress"
    done: int
    total: int


class Metrics(MetricRow):
    type: Literal["metrics"] = "metrics"


class Failure(BaseModel):
    type: Literal["failure"] = "failure"
    reason: str


Event = Progress | Metrics | Failure
EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])
