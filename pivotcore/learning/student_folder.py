"""Opening a pivoting student of either method."""

from pathlib import Path

from pivotcore.learning.pivoting_world_action import WorldActionController, WorldActionStudent
from pivotcore.learning.student import Student, StudentController
from pivotcore.learning.world_action import STUDENT_FILE
from pivotcore.perception.views import View
from pivotcore.specs.task import Task
from pivotcore.trials.interfaces import Controller


def load_student(folder: Path) -> tuple[Task, Controller, View]:
    """With the task that it was trained on."""
    if (folder / STUDENT_FILE).exists():
        own = WorldActionStudent.load(folder)
        return own.task, WorldActionController(own), own.view
    student = Student.load(folder)
    return student.policy.task, StudentController(student), student.view
