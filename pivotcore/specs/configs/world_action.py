"""Settings of the dynamics-adaptive world action model (DyWA), which can be the student of any skill."""

from typing import Self

from pydantic import Field, StrictBool, StrictFloat, StrictInt, model_validator

from pivotcore.specs.base import Spec


class WorldActionSettings(Spec):
    world_model: StrictBool = Field(True, description="Also predict the next state")
    adaptation: StrictBool = Field(True, description="Infer geometry and physics from past observations and actions")
    film: StrictBool = Field(True, description="That inference modulates the early layers, rather than being an input")
    frames: StrictInt = Field(1_500_000, ge=50, le=1_000_000_000, description="Steps that the teacher labels")
    round_episodes: StrictInt = Field(256, ge=2, le=4096, description="Episodes collected between updates")
    reuse: StrictFloat = Field(12.0, gt=0, le=100, description="Frames learned from, for each frame collected")
    kept_frames: StrictInt = Field(400_000, ge=50, le=10_000_000, description="The latest frames, to learn from")
    takeover_share: StrictFloat = Field(
        0.5, gt=0, le=1, description="The share of training over which the student's share of actions rises to all"
    )
    history_layers: StrictInt = Field(3, ge=1, le=8, description="Of the adaptation module; N look over 2^N steps")
    width: StrictInt = Field(192, ge=16, le=4096, description="Of each layer of the trunk")
    batch_frames: StrictInt = Field(512, ge=16, le=65_536, description="Frames per update")
    check_episodes: StrictInt = Field(100, ge=1, le=1000, description="Unseen episodes in each check")
    step_size: StrictFloat = Field(1.5e-3, gt=0, le=0.1, description="Adam's largest")

    @model_validator(mode="after")
    def _film_has_an_input(self) -> Self:
        if self.film and not self.adaptation:
            raise ValueError("film is driven by the adaptation module; switch off both, or neither")
        return self
