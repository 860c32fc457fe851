"""Settings of a `teacher` run."""

from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, StrictFloat, StrictInt, model_validator

from pivotcore.specs.base import InputError
from pivotcore.specs.configs.base import RunConfig

ActionFrame = Literal["box", "world"]


class TeacherConfig(RunConfig):
    steps: StrictInt = Field(200_000, ge=0, le=100_000_000, description="Environment steps on the fast plant")
    arm_steps: StrictInt = Field(0, ge=0, le=10_000_000, description="Further steps on the arm plant, which is slow")
    reward: Literal["vanilla", "kinematics", "dynamics"] = Field("dynamics", description="What the plans contribute")
    reward_form: Literal["corrected", "printed"] = Field(
        "corrected", description="Pay progress as a difference, or use the paper's equations as printed"
    )
    linear_progress: StrictBool = Field(True, description="The reward's linear term in the angle")
    quadratic_progress: StrictBool = Field(True, description="The reward's quadratic term in the angle")
    action_frame: ActionFrame = Field("box", description="Actions turn with the box, or stay along y and z")
    estimate_errors: StrictBool = Field(True, description="Train under lasting errors like those of a student")
    true_state_critic: StrictBool = Field(True, description="The critic also sees the state without noise")
    patience_steps: StrictInt = Field(30, ge=1, le=3000, description="Cut a training episode that stalls this long")

    environments: StrictInt = Field(64, ge=1, le=4096, description="Episodes side by side; at most 4 on the arm")
    updates_per_step: StrictFloat = Field(0.0625, gt=0, le=20, description="Critic updates per environment step")
    actor_every: StrictInt = Field(2, ge=1, le=100, description="Critic updates per actor update")
    warmup_steps: StrictInt = Field(500, ge=0, le=10_000_000, description="Random steps before learning starts")
    imitation_steps: StrictInt = Field(
        30_000, ge=0, le=100_000_000, description="The actor also imitates the plans, ever less; never with vanilla"
    )
    batch_size: StrictInt = Field(256, ge=8, le=65_536, description="Transitions per update")
    hidden_units: StrictInt = Field(128, ge=8, le=2048, description="In each of two layers")
    actor_learning_rate: StrictFloat = Field(1e-3, gt=0, le=0.1, description="Adam's step size")
    critic_learning_rate: StrictFloat = Field(1e-3, gt=0, le=0.1, description="Adam's step size")
    target_rate: StrictFloat = Field(0.02, gt=0, le=1, description="How fast the target critic follows")
    initial_temperature: StrictFloat = Field(0.02, gt=0, le=10, description="SAC's entropy weight, then tuned")
    discount: StrictFloat = Field(0.98, gt=0, lt=1, description="Per control step")
    return_steps: StrictInt = Field(3, ge=1, le=20, description="Rewards summed before the critic takes over")
    buffer_size: StrictInt = Field(200_000, ge=5000, le=10_000_000, description="Transitions kept for replay")

    check_every_steps: StrictInt = Field(20_000, ge=100, description="Steps between checks on the fast plant")
    early_check_steps: tuple[Annotated[StrictInt, Field(ge=1)], ...] = Field(
        (5000, 10_000, 15_000, 30_000), max_length=100, description="Further checks, where learning is quickest"
    )
    check_episodes: StrictInt = Field(50, ge=1, le=1000, description="Episodes in each check")
    checkpoint_every_steps: StrictInt = Field(100_000, ge=500, description="Steps between saves to resume from")

    @model_validator(mode="after")
    def _has_steps(self) -> Self:
        if self.steps + self.arm_steps == 0:
            raise ValueError("steps and arm_steps are both 0")
        return self

    @property
    def imitates(self) -> bool:
        return self.imitation_steps > 0 and self.reward != "vanilla"

    def is_check_due(self, steps: int, new_steps: int) -> bool:
        """Whether the last `new_steps` of `steps` passed a check's mark."""
        early = any(0 <= steps - mark < new_steps for mark in self.early_check_steps)
        return early or steps % self.check_every_steps < new_steps

    def check_plans(self, plan_model: str) -> None:
        if self.reward == "dynamics" and plan_model != "dynamic":
            raise InputError(
                "teacher.reward: dynamics needs planned forces, and kinematic plans (demos.model) have none"
            )
