"""Named sets of dotted overrides for the task and the run configs."""

from typing import Any

from pivotcore.specs.errors import InputError

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    # Every stage for real, but far too short to learn: a check of the installation.
    "smoke": {
        "limits.steps": 30,
        "demos.count": 6,
        "teacher.steps": 1500,
        "teacher.environments": 16,
        "teacher.check_every_steps": 500,
        "teacher.check_episodes": 4,
        "student.episodes": 8,
        "student.rounds": 2,
        "student.epochs": 2,
        "student.check_episodes": 4,
        "evaluation.episodes": 2,
        "evaluation.teacher_episodes": 1,
    },
    # Tables 3 to 7 of the pivoting paper, and its reward as printed.
    "paper": {
        "friction.table": [0.01, 0.4],
        "friction.wall": [0.01, 0.4],
        "friction.object": [0.2, 0.7],
        "friction.finger": [0.7, 1.7],
        "robot.osc_kp_per_s2": [2000, 8000],
        "demos.count": 5000,
        "teacher.steps": 0,
        "teacher.arm_steps": 300_000,
        "teacher.reward_form": "printed",
        "teacher.action_frame": "world",
        "teacher.estimate_errors": False,
        "teacher.true_state_critic": False,
        "teacher.patience_steps": 3000,
        "teacher.environments": 1,
        "teacher.updates_per_step": 1.0,
        "teacher.actor_every": 1,
        "teacher.warmup_steps": 50_000,
        "teacher.imitation_steps": 0,
        "teacher.batch_size": 4096,
        "teacher.hidden_units": 128,
        "teacher.actor_learning_rate": 1e-4,
        "teacher.critic_learning_rate": 3e-4,
        "teacher.target_rate": 0.005,
        "teacher.initial_temperature": 1.0,
        "teacher.discount": 0.9,
        "teacher.return_steps": 1,
        "teacher.buffer_size": 1_000_000,
        "teacher.check_every_steps": 10_000,
        "teacher.check_episodes": 50,
        "teacher.checkpoint_every_steps": 10_000,
        "student.episodes": 2000,
        "student.rounds": 1,
        "student.epochs": 20,
        "student.batch_size": 256,
        "student.learning_rate": 1e-3,
        "student.schedule": "plateau",
        "student.view": "camera",
        "student.channels": 128,
        "student.dilations": [1, 2, 4],
        "student.action_noise": 0.0,
        "student.camera_spread_m": 0.0,
        "student.mask_shift": 0.075,
        "student.intact_share": 0.0,
    },
}
WITHOUT_WALL: dict[str, dict[str, Any]] = {"paper": {"teacher.arm_steps": 1_500_000}}
REARRANGE_PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "smoke": {
        "object.shapes": 4,
        "limits.steps": 20,
        "teacher.steps": 1500,
        "teacher.environments": 16,
        "teacher.warmup_steps": 500,
        "teacher.hidden_units": 32,
        "teacher.batch_size": 64,
        "teacher.buffer_size": 5000,
        "teacher.check_every_steps": 500,
        "teacher.check_episodes": 4,
        "student.frames": 300,
        "student.round_episodes": 4,
        "student.width": 32,
        "student.batch_frames": 32,
        "student.check_episodes": 4,
        "evaluation.episodes": 2,
        "evaluation.teacher_episodes": 1,
        "evaluation.unseen_episodes": 1,
    },
    # The DyWA paper's method, on our budget.
    "paper": {"teacher.algorithm": "ppo", "teacher.actions": "full", "student.tracking": False},
}


def preset_values(name: str, skill: object) -> dict[str, Any]:
    if name not in PRESETS:
        raise InputError(f"preset: {name!r} is not one of {', '.join(PRESETS)}")
    if skill == "rearrange":
        return dict(REARRANGE_PRESETS[name])
    return PRESETS[name] | (WITHOUT_WALL.get(name, {}) if skill == "pivot-free" else {})
