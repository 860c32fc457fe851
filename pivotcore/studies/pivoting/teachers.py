"""The teachers that the studies of rewards compare."""

from typing import Any

from pivotcore.specs.configs.teacher import TeacherConfig

BUDGET = {"teacher.steps": 150_000, "teacher.check_every_steps": 10_000}
DEFAULT, PRINTED = "dynamics with imitation", "dynamics as printed"


def _teacher(reward: str, plans: str = "dynamic", imitation_steps: int = 0) -> dict[str, Any]:
    return {
        "teacher.reward": reward,
        "demos.model": plans,
        "teacher.imitation_steps": imitation_steps,
        "evaluation.controller": "teacher",
    }


# Only the default imitates the plans, so that the others differ in their reward alone.
TEACHERS = {
    "vanilla": _teacher("vanilla"),
    "kinematics": _teacher("kinematics", "kinematic"),
    "dynamics": _teacher("dynamics"),
    DEFAULT: _teacher("dynamics", imitation_steps=TeacherConfig().imitation_steps),
    # With the discount that its coefficients were chosen for: at ours, stalling would pay five times as much.
    PRINTED: _teacher("dynamics") | {"teacher.reward_form": "printed", "teacher.discount": 0.9},
}
