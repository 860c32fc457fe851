"""A `teacher` run: SAC with privileged observations, guided by the plans."""

from typing import Any

from pivotcore.learning.course import pivoting_training
from pivotcore.learning.policy import Policy
from pivotcore.planning.plans import PlanSet
from pivotcore.specs.configs.teacher import TeacherConfig
from pivotcore.specs.job import Job


def run(job: Job[TeacherConfig]) -> dict[str, Any]:
    plans = PlanSet.load(job.inputs["demos"])
    job.config.check_plans(plans.model)
    training = pivoting_training(job, plans)
    Policy(job.task, job.config.action_frame, training.train()).save(job.folder)
    return training.summary()
