"""A `teacher` run: SAC with privileged observations, guided by the plans."""

from typing import Any

from pivotcore.learning.teacher_training import TeacherTraining
from pivotcore.planning.plans import PlanSet
from pivotcore.specs.configs.teacher import TeacherConfig
from pivotcore.specs.job import Job


def run(job: Job[TeacherConfig]) -> dict[str, Any]:
    plans = PlanSet.load(job.inputs["demos"])
    job.config.check_plans(plans.model)
    training = TeacherTraining(job, plans)
    training.train().save(job.folder)
    progress = training.progress
    return {
        "steps": progress.steps,
        "seconds_to_90": progress.seconds_to_90,
        "steps_to_90": progress.steps_to_90,
        "resumed_at_s": training.resumed_at_s,
        **progress.checks[-1],
    }
