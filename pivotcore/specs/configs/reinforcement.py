"""Settings that the teachers of all skills share. The defaults are those for pivoting."""

from typing import Annotated

from pydantic import Field, StrictFloat, StrictInt

from pivotcore.specs.configs.base import RunConfig


class ReinforcementConfig(RunConfig):
    steps: StrictInt = Field(200_000, ge=0, le=100_000_000, description="Environment steps on the fast plant")
    environments: StrictInt = Field(64, ge=1, le=4096, description="Episodes side by side; at most 4 on the arm")
    updates_per_step: StrictFloat = Field(0.0625, gt=0, le=20, description="Critic updates per environment step")
    actor_every: StrictInt = Field(2, ge=1, le=100, description="Critic updates per actor update")
    warmup_steps: StrictInt = Field(500, ge=0, le=10_000_000, description="Random steps before learning starts")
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

    @property
    def total_steps(self) -> int:
        return self.steps

    def is_check_due(self, steps: int, new_steps: int) -> bool:
        """Whether the last `new_steps` of `steps` passed a check's mark."""
        early = any(0 <= steps - mark < new_steps for mark in self.early_check_steps)
        return early or steps % self.check_every_steps < new_steps
