"""Settings of a `demos` run."""

from pydantic import Field, StrictInt

from pivotcore.specs.configs.base import RunConfig


class DemosConfig(RunConfig):
    count: StrictInt = Field(500, ge=1, le=50_000, description="Worlds to draw and plan for")
