"""A `student` run: train what lets a teacher's skill work from masks, force and fingertip position."""

from typing import Any

from pivotcore.learning.distillation import Distillation
from pivotcore.learning.pivoting_lessons import PivotingLessons
from pivotcore.learning.policy import Policy
from pivotcore.learning.student_training import StudentTraining
from pivotcore.specs.configs.student import StudentConfig
from pivotcore.specs.job import Job


def run(job: Job[StudentConfig]) -> dict[str, Any]:
    teacher = Policy.load(job.inputs["teacher"])
    if job.config.method == "world-action":
        lessons = PivotingLessons(teacher, job.config)
        distillation = Distillation(job.config, job.config.seed, lessons, job.reporter)
        summary = distillation.train(job.folder)
        lessons.student(distillation.model).save(job.folder)
        return summary
    training = StudentTraining(job, teacher)
    summary = training.train()
    training.student.save(job.folder)
    return summary
