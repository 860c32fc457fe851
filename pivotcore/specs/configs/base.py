"""What every run's config holds."""

from pydantic import Field, StrictInt

from pivotcore.specs.base import Spec


class RunConfig(Spec):
    seed: StrictInt = Field(0, ge=0, lt=2**32, description="The same seed gives the same result on one machine")
