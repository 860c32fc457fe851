"""Settings of a `demos` run."""

from typing import Literal

from pydantic import Field, StrictInt

from pivotcore.specs.configs.base import RunConfig

HORIZON_STEPS = {"pivot-wall": 60, "pivot-free": 150}  # Table 3 of the pivoting paper


class DemosConfig(RunConfig):
    count: StrictInt = Field(500, ge=1, le=50_000, description="Worlds to draw and plan for")
    model: Literal["dynamic", "kinematic"] = Field(
        "dynamic", description="Dynamic plans balance every force; kinematic plans leave forces out"
    )
    horizon_steps: StrictInt | None = Field(
        None, ge=10, le=500, description="Steps of 0.1 s in a plan; by default 60 with a wall and 150 without"
    )

    def horizon_for(self, skill: str) -> int:
        return self.horizon_steps or HORIZON_STEPS[skill]
