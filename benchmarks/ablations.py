"""Put one of the paper's choices back at a time, and train briefly. Run as `python -m benchmarks.ablations`.

One seed each, judged on the fast plant: it shows the large effects only.
"""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.silent import Silent
from pivotcore.specs.pipeline import build_pipeline
from pivotcore.specs.presets import PRESETS
from pivotcore.stages.folder import run_pipeline

BRIEF = {"teacher.steps": 60_000, "teacher.check_episodes": 100, "student.episodes": 300, "student.rounds": 2}
TEACHER_CHOICES = (
    ("teacher.reward_form",),
    ("teacher.imitation_steps",),
    ("teacher.action_frame",),
    ("teacher.true_state_critic",),
    ("teacher.patience_steps",),
    ("teacher.discount", "teacher.return_steps"),
    (
        "teacher.actor_learning_rate",
        "teacher.critic_learning_rate",
        "teacher.target_rate",
        "teacher.initial_temperature",
    ),
    ("robot.osc_kp_per_s2",),
)
STUDENT_CHOICES = (
    ("teacher.estimate_errors",),
    ("student.rounds", "student.action_noise"),
    ("student.dilations",),
    ("student.mask_shift", "student.intact_share"),
)


def train(scratch: Path, keys: tuple[str, ...], until: str) -> dict[str, Any]:
    """Starts from the runs of the default that these keys leave as they are."""
    folder = Path(tempfile.mkdtemp(dir=scratch)) if keys else scratch / "default"
    for kind in {"teacher": ["demos"], "student": ["demos", "teacher"]}.get(keys[0].split(".")[0], []) if keys else []:
        shutil.copytree(scratch / "default" / kind, folder / kind)
    overrides = BRIEF | {key: PRESETS["paper"][key] for key in keys}
    if overrides["student.rounds"] == 1:
        overrides |= {"student.episodes": 600, "student.epochs": 12}  # as many episodes and updates
    pipeline = build_pipeline({"name": "Ablation"}, overrides=overrides)
    return run_pipeline(pipeline, folder, until, lambda kind: Silent())[until]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for keys in ((), *TEACHER_CHOICES):
            teacher = train(Path(scratch), keys, "teacher")
            print(
                f"Teacher, {', '.join(keys) or 'default'}: {teacher['clean_success']:.0%} clean, "
                f"peak force p95 {teacher['peak_force_p95_n']} N, first at 90% at step {teacher['steps_to_90']}",
                flush=True,
            )
        for keys in ((), *STUDENT_CHOICES):
            student = train(Path(scratch), keys, "student")
            errors = {name: student["errors"][name]["error"] for name in ("angle_rad", "length_m", "mass_kg")}
            print(
                f"Student, {', '.join(keys) or 'default'}: {student['clean_success']:.0%} clean, {errors}", flush=True
            )


if __name__ == "__main__":
    main()
