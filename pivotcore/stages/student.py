"""A `student` run: train the estimator that lets a teacher work from masks, force and fingertip position."""

from typing import Any

from pivotcore.learning.policy import Policy
from pivotcore.learning.student_training import StudentTraining
from pivotcore.specs.configs.student import StudentConfig
from pivotcore.specs.job import Job


def run(job: Job[StudentConfig]) -> dict[str, Any]:
    training = StudentTraining(job, Policy.load(job.inputs["teacher"]))
    summary = training.train()
    training.student.save(job.folder)
    return summary
