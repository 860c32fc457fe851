"""What pages and comparisons count on in a run's summary. One that is imported may have been edited by hand."""

from typing import Self

from pydantic import ConfigDict, Field, StrictFloat, StrictInt, model_validator

from pivotcore.specs.base import Spec


class Counts(Spec):
    model_config = ConfigDict(extra="ignore")

    episodes: StrictInt = Field(0, ge=0, lt=2**63)
    clean_count: StrictInt = Field(0, ge=0)
    success: StrictFloat = Field(0, ge=0, le=1)
    causes: dict[str, StrictInt] = Field({})
    reasons: dict[str, StrictInt] = Field({})
    teacher: Self | None = None
    unseen: Self | None = None

    @model_validator(mode="after")
    def _counts_episodes(self) -> Self:
        if self.clean_count > self.episodes:
            raise ValueError(f"clean_count is {self.clean_count}, of only {self.episodes} episodes")
        return self
