"""Settings of the runs of a `rearrange` task."""

from typing import Annotated, Any, Literal

from pydantic import Field, StrictBool, StrictFloat, StrictInt, model_validator

from pivotcore.specs.configs.base import RunConfig
from pivotcore.specs.configs.reinforcement import ReinforcementConfig
from pivotcore.specs.configs.world_action import WorldActionSettings
from pivotcore.specs.errors import InputError

Actions = Literal["correction", "translation", "full"]
Track = Literal["one-view", "three-views", "known-state"]  # the columns of the DyWA paper's Table I

_SHARED = ReinforcementConfig.model_fields
# The defaults where a teacher has no guide, and so must learn all of its moves.
UNGUIDED = {
    "steps": 6_000_000,
    "algorithm": "sac",
    "patience_steps": 40,
    "hidden_units": 256,
    "hidden_layers": 3,
    "batch_size": 256,
    "updates_per_step": 1 / 56,
    "actor_learning_rate": 6e-4,
    "critic_learning_rate": 6e-4,
    "discount": 0.97,
    "early_check_steps": (100_000, 250_000),
    "checkpoint_every_steps": 2_000_000,
}


class RearrangeTeacherConfig(ReinforcementConfig):
    steps: StrictInt = Field(1_000_000, ge=1, le=2_000_000_000, description="Environment steps")
    algorithm: Literal["sac", "ppo"] = Field("ppo", description="PPO corrects a guide better; with none, take SAC")
    actions: Actions = Field(
        "correction", description="Correct the guide's moves; or learn where the hand goes; or also its turn and gains"
    )
    hindsight: StrictBool = Field(True, description="With no guide, SAC also takes poses that it reached as goals")
    patience_steps: StrictInt = Field(70, ge=1, le=3000, description="Cut a training episode that stalls this long")
    environments: StrictInt = Field(256, ge=1, le=8192, description="Episodes side by side")
    hidden_units: StrictInt = Field(128, ge=8, le=2048, description="In each hidden layer")
    hidden_layers: StrictInt = Field(2, ge=1, le=8, description="Of the actor and of each critic")
    entropy_per_action: StrictFloat = Field(-1.0, ge=-5, le=0.6, description="What SAC's temperature is tuned to keep")
    updates_per_step: Annotated[float, _SHARED["updates_per_step"]] = 1 / 256
    batch_size: Annotated[int, _SHARED["batch_size"]] = 1024
    warmup_steps: Annotated[int, _SHARED["warmup_steps"]] = 10_000
    actor_learning_rate: Annotated[float, _SHARED["actor_learning_rate"]] = 2e-4
    critic_learning_rate: Annotated[float, _SHARED["critic_learning_rate"]] = 1e-3
    discount: Annotated[float, _SHARED["discount"]] = 0.985
    buffer_size: Annotated[int, _SHARED["buffer_size"]] = 1_000_000
    check_every_steps: Annotated[int, _SHARED["check_every_steps"]] = 500_000
    early_check_steps: Annotated[tuple[int, ...], _SHARED["early_check_steps"]] = (10_000, 250_000)
    check_episodes: Annotated[int, _SHARED["check_episodes"]] = 100
    checkpoint_every_steps: Annotated[int, _SHARED["checkpoint_every_steps"]] = 500_000

    @model_validator(mode="before")
    @classmethod
    def _defaults_follow_the_actions(cls, values: Any) -> Any:
        is_unguided = isinstance(values, dict) and values.get("actions", "correction") != "correction"
        return UNGUIDED | values if is_unguided else values


class RearrangeStudentConfig(WorldActionSettings, RunConfig):
    frames: Annotated[int, WorldActionSettings.model_fields["frames"]] = 500_000
    track: Track = Field("one-view", description="What it sees; with a known state it has three views and the pose")
    tracking: StrictBool = Field(True, description="It also follows the object by aligning its own clouds")

    def require_usable(self, track: Track | None = None) -> None:
        """Not a validator, as a run that was stored with this pair must still open."""
        if (track or self.track) == "known-state" and not self.tracking:
            raise InputError("student.track: only a student with `tracking` can use a known state")


class RearrangeEvaluationConfig(RunConfig):
    controller: Literal["student", "teacher"] = Field("student", description="Whose result is the headline")
    plant: Literal["arm"] = Field("arm", description="The Panda is this skill's one plant")
    track: Track | None = Field(None, description="What a student sees; by default what it was trained with")
    episodes: StrictInt = Field(300, ge=1, le=10_000, description="Episodes of the controller")
    teacher_episodes: StrictInt = Field(
        300, ge=0, le=10_000, description="Episodes of the teacher beside a student, in the same worlds"
    )
    unseen_episodes: StrictInt = Field(
        300, ge=0, le=10_000, description="Further episodes of the controller, on generated shapes that it never met"
    )
