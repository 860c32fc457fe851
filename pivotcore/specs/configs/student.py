"""Settings of a `student` run."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    SerializerFunctionWrapHandler,
    StrictBool,
    StrictFloat,
    StrictInt,
    model_serializer,
    model_validator,
)

from pivotcore.specs.configs.base import RunConfig
from pivotcore.specs.configs.world_action import WorldActionSettings

ViewName = Literal["plane", "camera"]


_SHARED = WorldActionSettings.model_fields
_WORLD_ACTION_ONLY = _SHARED.keys() - {"check_episodes"}


class _EstimatorSettings(RunConfig):
    method: Literal["estimator", "world-action"] = Field(
        "estimator", description="Estimate what the teacher needs, or learn its actions with DyWA's model"
    )
    episodes: StrictInt = Field(600, ge=4, le=100_000, description="Episodes collected in each round")
    rounds: StrictInt = Field(3, ge=1, le=50, description="The teacher drives the first, and the student the others")
    epochs: StrictInt = Field(8, ge=1, le=1000, description="Passes over all episodes so far, in each round")
    batch_size: StrictInt = Field(600, ge=16, le=65_536, description="Frames per update, in whole episodes")
    learning_rate: StrictFloat = Field(2e-3, gt=0, le=0.1, description="Adam's largest step size")
    schedule: Literal["cosine", "plateau"] = Field("cosine", description="How the step size falls")
    view: ViewName = Field(
        "plane", description="Masks warped to a small grid on the plane of motion, or the whole 640 x 480 image"
    )
    channels: StrictInt = Field(96, ge=8, le=1024, description="Of the temporal network")
    dilations: tuple[Annotated[StrictInt, Field(ge=1, le=256)], ...] = Field(
        (1, 2, 4, 8, 16), min_length=1, max_length=12, description="One per temporal layer; their sum is the history"
    )
    vision: StrictBool = Field(True, description="The estimator reads the masks")
    force: StrictBool = Field(True, description="The estimator reads the wrist force; the policy always does")
    history_start: Literal["repeat", "zeros"] = Field(
        "repeat", description="What fills the history before an episode: its first observation, or zeros"
    )
    action_noise: StrictFloat = Field(
        0.15, ge=0, le=1, description="While collecting, as a share of the longest command"
    )
    camera_spread_m: StrictFloat = Field(0.06, ge=0, le=0.15, description="Training moves the camera this far each way")
    mask_shift: StrictFloat = Field(0.02, ge=0, le=0.2, description="Largest shift of a corrupted mask, of its size")
    intact_share: StrictFloat = Field(0.15, ge=0, le=1, description="Of episodes whose masks are not corrupted")
    checkpoint_every_s: StrictFloat = Field(60.0, ge=0, description="Least time between saves to resume from")


class StudentConfig(WorldActionSettings, _EstimatorSettings):
    frames: Annotated[int, _SHARED["frames"]] = 200_000
    history_layers: Annotated[int, _SHARED["history_layers"]] = 4
    width: Annotated[int, _SHARED["width"]] = 128

    @model_validator(mode="after")
    def _every_change_applies(self) -> Self:
        changed = sorted(
            name for name in _WORLD_ACTION_ONLY if getattr(self, name) != StudentConfig.model_fields[name].default
        )
        if self.method == "estimator" and changed:
            raise ValueError(f"{changed[0]} does nothing unless method is world-action")
        if self.method == "world-action" and not (self.view == "plane" and self.vision and self.force):
            raise ValueError("view, vision and force can be changed only when method is estimator")
        return self

    @model_serializer(mode="wrap")
    def _dump(self, handler: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]  # a type would replace the schema
        """An estimator's record holds only its own settings. A study finds its finished runs by them."""
        values: dict[str, Any] = handler(self)
        unused = _WORLD_ACTION_ONLY | {"method"} if self.method == "estimator" else set()
        return {name: value for name, value in values.items() if name not in unused}
