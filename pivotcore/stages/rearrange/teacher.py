"""A `teacher` run of the `rearrange` skill: SAC or PPO, with the object's true geometry, physics and pose."""

from dataclasses import dataclass
from typing import Any

from pivotcore.learning.interfaces import Design
from pivotcore.learning.ppo import Ppo
from pivotcore.learning.sac_learner import SacLearner
from pivotcore.learning.teacher_training import TeacherTraining
from pivotcore.rearrange.environment import RearrangeEnvironment
from pivotcore.rearrange.episodes import play
from pivotcore.rearrange.teacher import ACTION_COUNTS, Teacher, TeacherController, feature_count
from pivotcore.rearrange.worlds import random_worlds
from pivotcore.runtime import plant_threads, random_stream
from pivotcore.specs.configs.rearrange import RearrangeTeacherConfig
from pivotcore.specs.job import Job
from pivotcore.specs.rearrange import RearrangeTask
from pivotcore.tensor_files import Arrays
from pivotcore.trials.summary import summarise


@dataclass(frozen=True)
class RearrangeCourse:
    task: RearrangeTask
    config: RearrangeTeacherConfig

    def environment(self, steps: int) -> tuple[RearrangeEnvironment, int]:
        return RearrangeEnvironment(self.task, self.config, plant_threads()), self.config.steps

    def imitation(self, steps: int) -> float:
        return 0.0

    def check(self, weights: Arrays, steps: int) -> dict[str, Any]:
        rng = random_stream(self.config.seed, "teacher check", steps)
        worlds = random_worlds(self.task, self.config.check_episodes, rng)
        controller = TeacherController(Teacher(self.task, self.config.actions, weights))
        return summarise(play(self.task, worlds, controller, rng))


def run(job: Job[RearrangeTeacherConfig, RearrangeTask]) -> dict[str, Any]:
    config = job.config
    design = Design(
        feature_count(config.actions),
        feature_count(config.actions),
        ACTION_COUNTS[config.actions],
        config.hidden_layers,
        config.entropy_per_action,
        averages_actor=True,
    )
    algorithm = SacLearner if config.algorithm == "sac" else Ppo
    training = TeacherTraining(job, RearrangeCourse(job.task, config), algorithm, design)
    Teacher(job.task, config.actions, training.train()).save(job.folder)
    return training.summary()
