"""Settings of the runs of a `rearrange` task."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool, StrictFloat, StrictInt

from pivotcore.specs.configs.base import RunConfig
from pivotcore.specs.configs.reinforcement import ReinforcementConfig
from pivotcore.specs.configs.world_action import WorldActionSettings

Actions = Literal["correction", "translation", "full"]
Track = Literal["one-view", "three-views", "known-state"]  # the columns of the DyWA paper's Table I

_SHARED = ReinforcementConfig.model_fields


class RearrangeTeacherConfig(ReinforcementConfig):
    steps: StrictInt = Field(6_000_000, ge=1, le=2_000_000_000, description="Environment steps")
    algorithm: Literal["sac", "ppo"] = Field("sac", description="The paper's is PPO")
    actions: Actions = Field(
        "correction", description="Correct the guide's moves; or learn where the hand goes; or also its turn and gains"
    )
    hindsight: StrictBool = Field(True, description="With no guide, SAC also takes poses that it reached as goals")
    patience_steps: StrictInt = Field(40, ge=1, le=3000, description="Cut a training episode that stalls this long")
    environments: StrictInt = Field(256, ge=1, le=8192, description="Episodes side by side")
    hidden_units: StrictInt = Field(256, ge=8, le=2048, description="In each hidden layer")
    hidden_layers: StrictInt = Field(3, ge=1, le=8, description="Of the actor and of each critic")
    entropy_per_action: StrictFloat = Field(-1.0, ge=-5, le=0.6, description="What SAC's temperature is tuned to keep")
    updates_per_step: Annotated[float, _SHARED["updates_per_step"]] = 1 / 56
    warmup_steps: Annotated[int, _SHARED["warmup_steps"]] = 10_000
    actor_learning_rate: Annotated[float, _SHARED["actor_learning_rate"]] = 6e-4
    critic_learning_rate: Annotated[float, _SHARED["critic_learning_rate"]] = 6e-4
    discount: Annotated[float, _SHARED["discount"]] = 0.97
    buffer_size: Annotated[int, _SHARED["buffer_size"]] = 1_000_000
    check_every_steps: Annotated[int, _SHARED["check_every_steps"]] = 500_000
    early_check_steps: Annotated[tuple[int, ...], _SHARED["early_check_steps"]] = (100_000, 250_000)
    check_episodes: Annotated[int, _SHARED["check_episodes"]] = 100
    checkpoint_every_steps: Annotated[int, _SHARED["checkpoint_every_steps"]] = 2_000_000


class RearrangeStudentConfig(WorldActionSettings, RunConfig):
    track: Track = Field("one-view", description="What it sees; with a known state it has three views and the pose")
    tracking: StrictBool = Field(True, description="It also follows the object by aligning its own clouds")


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
