"""Settings of a `teacher` run."""

from typing import Literal, Self

from pydantic import Field, StrictBool, StrictInt, model_validator

from pivotcore.specs.configs.reinforcement import ReinforcementConfig
from pivotcore.specs.errors import InputError

ActionFrame = Literal["box", "world"]


class TeacherConfig(ReinforcementConfig):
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
    imitation_steps: StrictInt = Field(
        30_000, ge=0, le=100_000_000, description="The actor also imitates the plans, ever less; never with vanilla"
    )

    @model_validator(mode="after")
    def _has_steps(self) -> Self:
        if self.total_steps == 0:
            raise ValueError("steps and arm_steps are both 0")
        return self

    @property
    def imitates(self) -> bool:
        return self.imitation_steps > 0 and self.reward != "vanilla"

    @property
    def total_steps(self) -> int:
        return self.steps + self.arm_steps

    def check_plans(self, plan_model: str) -> None:
        if self.reward == "dynamics" and plan_model != "dynamic":
            raise InputError(
                "teacher.reward: dynamics needs planned forces, and kinematic plans (demos.model) have none"
            )
