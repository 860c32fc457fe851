"""The students that the DyWA paper compares, and what they train on here."""

from typing import Any

from pivotcore.specs.rearrange import RearrangeTask

TASK = RearrangeTask(name="Any object, planar goals", goals="planar")
# On two cores, about 9 minutes for the teacher and 15 for each student. They have no guide, as it would leave the
# networks too little to do for their modules to matter.
BUDGET = {"teacher.actions": "translation", "teacher.steps": 1_600_000, "student.frames": 600_000}
DIFFERENCES = "Our objects are generated and our simulator is MuJoCo, where the paper has DexGraspNet and Isaac Gym."


def _student(world_model: bool, adaptation: bool, film: bool) -> dict[str, Any]:
    return {
        "student.world_model": world_model,
        "student.adaptation": adaptation,
        "student.film": film,
        "evaluation.controller": "student",
        "evaluation.unseen_episodes": 0,
    }


PLAIN, WORLD_MODEL, ADAPTATION, WHOLE = "DAgger", "world model", "adaptation", "DyWA"
NO_WORLD_MODEL, NO_FILM = "DyWA without the world model", "DyWA without FiLM"
STUDENTS = {
    PLAIN: _student(False, False, False),
    WORLD_MODEL: _student(True, False, False),
    ADAPTATION: _student(False, True, False),
    NO_WORLD_MODEL: _student(False, True, True),
    NO_FILM: _student(True, True, False),
    WHOLE: _student(True, True, True),
}
