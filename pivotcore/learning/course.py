"""What a pivoting teacher learns: first on the fast plant, then on the arm, imitating the plans ever less."""

from dataclasses import dataclass
from typing import Any

from pivotcore.learning.checks import check_policy
from pivotcore.learning.environment import OBSERVATION_COUNT, TrainingEnvironment
from pivotcore.learning.features import FEATURE_COUNT
from pivotcore.learning.interfaces import Design
from pivotcore.learning.policy import ACTION_COUNT, Policy
from pivotcore.learning.sac_learner import SacLearner
from pivotcore.learning.teacher_training import TeacherTraining
from pivotcore.planning.plans import PlanSet
from pivotcore.runtime import plant_threads
from pivotcore.simulation.fast_plant import FastPlant
from pivotcore.specs.configs.teacher import TeacherConfig
from pivotcore.specs.job import Job
from pivotcore.specs.task import Task
from pivotcore.tensor_files import Arrays

MOST_ARM_ENVIRONMENTS = 4
IMITATION_WEIGHT = 1.5


@dataclass(frozen=True)
class PivotingCourse:
    task: Task
    config: TeacherConfig
    plans: PlanSet

    def environment(self, steps: int) -> tuple[TrainingEnvironment, int]:
        task, config = self.task, self.config
        if steps >= config.steps:
            from pivotcore.simulation.arm_plant import ArmPlant  # robosuite takes a second to import

            count = min(config.environments, MOST_ARM_ENVIRONMENTS)
            return TrainingEnvironment(task, config, self.plans, ArmPlant(task, count), count), config.total_steps
        plant = FastPlant(task, config.environments, threads=plant_threads())
        return TrainingEnvironment(task, config, self.plans, plant, config.environments), config.steps

    def imitation(self, steps: int) -> float:
        """It fades, so that the policy ends as the reward alone would have it."""
        return IMITATION_WEIGHT * max(0, 1 - steps / self.config.imitation_steps) if self.config.imitates else 0.0

    def check(self, weights: Arrays, steps: int) -> dict[str, Any]:
        policy = Policy(self.task, self.config.action_frame, weights)
        return check_policy(policy, self.config.check_episodes, self.config.seed, steps)


def pivoting_training(job: Job[TeacherConfig], plans: PlanSet) -> TeacherTraining:
    design = Design(FEATURE_COUNT, OBSERVATION_COUNT, ACTION_COUNT)
    return TeacherTraining(job, PivotingCourse(job.task, job.config, plans), SacLearner, design)
