"""A `student` run of the `rearrange` skill: distil the teacher into a world action model that sees only clouds."""

from typing import Any

from pivotcore.learning.distillation import Distillation
from pivotcore.rearrange.lessons import RearrangeLessons
from pivotcore.rearrange.teacher import Teacher
from pivotcore.specs.configs.rearrange import RearrangeStudentConfig
from pivotcore.specs.job import Job
from pivotcore.specs.rearrange import RearrangeTask


def run(job: Job[RearrangeStudentConfig, RearrangeTask]) -> dict[str, Any]:
    job.config.require_usable()
    lessons = RearrangeLessons(job.task, job.config, Teacher.load(job.inputs["teacher"]))
    training = Distillation(job.config, job.config.seed, lessons, job.reporter)
    summary = training.train(job.folder)
    lessons.student(training.model).save(job.folder)
    return summary
