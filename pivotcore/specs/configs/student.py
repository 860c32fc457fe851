"""Settings of a `student` run."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool, StrictFloat, StrictInt

from pivotcore.specs.configs.base import RunConfig

ViewName = Literal["plane", "camera"]


class StudentConfig(RunConfig):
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
    check_episodes: StrictInt = Field(100, ge=1, le=1000, description="Unseen episodes in the final check")
    checkpoint_every_s: StrictFloat = Field(60.0, ge=0, description="Least time between saves to resume from")
