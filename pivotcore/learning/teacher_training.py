"""The teacher's training loop. The plant steps and the checks run on threads beside the updates, in lockstep, so the
result depends on the seed and not on timing."""

import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import torch

from pivotcore.learning.checks import check_policy
from pivotcore.learning.environment import OBSERVATION_COUNT, TrainingEnvironment
from pivotcore.learning.features import FEATURE_COUNT
from pivotcore.learning.policy import ACTION_COUNT, Policy
from pivotcore.learning.replay import ReplayBuffer
from pivotcore.learning.sac import Sac
from pivotcore.planning.plans import PlanSet
from pivotcore.runtime import core_count, learner_threads, random_stream
from pivotcore.simulation.fast_plant import FastPlant
from pivotcore.specs.configs.teacher import TeacherConfig
from pivotcore.specs.job import Job
from pivotcore.specs.stored import CHECKPOINT_FILE
from pivotcore.tensor_files import Arrays, load_arrays, save_arrays

MOST_ARM_ENVIRONMENTS = 4
MOST_BATCHES_AT_ONCE = 8
GOOD_SHARE = 0.9
IMITATION_WEIGHT = 1.5

logger = logging.getLogger(__name__)


@dataclass
class Progress:
    steps: int = 0
    seconds: float = 0.0
    seconds_to_90: float | None = None
    steps_to_90: int | None = None
    checks: list[dict[str, Any]] = field(default_factory=list)


class TeacherTraining:
    def __init__(self, job: Job[TeacherConfig], plans: PlanSet) -> None:
        self._job, self._config, self._plans = job, job.config, plans
        self._total_steps = job.config.steps + job.config.arm_steps
        torch.set_num_threads(learner_threads())
        torch.manual_seed(job.config.seed)
        self._sac = Sac(job.config, FEATURE_COUNT, OBSERVATION_COUNT, ACTION_COUNT)
        self._buffer = ReplayBuffer(
            job.config.buffer_size, (OBSERVATION_COUNT, ACTION_COUNT), job.config.discount, job.config.return_steps
        )
        self.progress, self.resumed_at_s = Progress(), 0.0
        self._check: tuple[int, float, dict[str, float], Future[dict[str, Any]]] | None = None

    def train(self) -> Policy:
        """Train from the start, or from the checkpoint in the run's folder, and return the last policy."""
        checkpoint = self._job.folder / CHECKPOINT_FILE
        if checkpoint.exists():
            self._restore(*load_arrays(checkpoint))
            logger.info("Resuming from step %d", self.progress.steps)
        self._started_s = time.perf_counter() - self.progress.seconds
        with ThreadPoolExecutor(2) as self._threads:
            while self.progress.steps < self._total_steps:
                self._train_stretch()
                self.progress.seconds = time.perf_counter() - self._started_s
                if self.progress.steps < self._total_steps:
                    arrays = self._sac.arrays() | {"replay": self._buffer.rows[: len(self._buffer)]}
                    save_arrays(checkpoint, arrays, {"progress": asdict(self.progress), "added": self._buffer.added})
        return self._policy()

    def _restore(self, arrays: Arrays, details: dict[str, Any]) -> None:
        self._sac.restore(arrays)
        self._buffer.rows[: len(arrays["replay"])] = arrays["replay"]
        self._buffer.added = details["added"]
        self.progress = Progress(**details["progress"])
        self.resumed_at_s = self.progress.seconds

    def _train_stretch(self) -> None:
        """Train to the next checkpoint. Episodes and random streams start anew from the seed and the step count, so a
        resumed run continues exactly as an unbroken one."""
        config, progress = self._config, self.progress
        on_arm = progress.steps >= config.steps
        last_step = min(progress.steps + config.checkpoint_every_steps, self._total_steps if on_arm else config.steps)
        rng = random_stream(config.seed, "teacher updates", progress.steps)
        torch.manual_seed(rng.integers(2**63))
        environment = self._environment(on_arm)
        observation = environment.reset(random_stream(config.seed, "teacher episodes", progress.steps))
        self._buffer.forget_pending()
        owed_updates, losses = 0.0, {}
        while progress.steps < last_step:
            learning = progress.steps >= config.warmup_steps and len(self._buffer) > 0
            action = self._sac.explore(observation) if learning else rng.uniform(-1, 1, (len(observation), 2))
            stepping = self._threads.submit(environment.step, action)
            owed_updates += learning * config.updates_per_step * environment.count
            while updates := min(int(owed_updates), MOST_BATCHES_AT_ONCE):
                batches = self._buffer.sample((updates, config.batch_size), rng, self._sac.device)
                losses["critic_loss"] = self._sac.learn(batches, self._imitation())
                owed_updates -= updates
            step = stepping.result()
            self._buffer.add(observation, action, step)
            observation = step.observation
            progress.steps += environment.count
            self._job.reporter.progress(min(progress.steps, self._total_steps), self._total_steps)
            if config.is_check_due(progress.steps, environment.count) or progress.steps >= self._total_steps:
                if environment.finished_returns:
                    losses["episode_return"] = float(np.mean(environment.finished_returns))
                    environment.finished_returns.clear()
                self._start_check(dict(losses))
        self._finish_check()

    def _imitation(self) -> float:
        """It fades, so that the policy ends as the reward alone would have it."""
        config = self._config
        return IMITATION_WEIGHT * max(0, 1 - self.progress.steps / config.imitation_steps) if config.imitates else 0.0

    def _environment(self, on_arm: bool) -> TrainingEnvironment:
        task, config = self._job.task, self._config
        if on_arm:
            from pivotcore.simulation.arm_plant import ArmPlant  # robosuite takes a second to import

            count = min(config.environments, MOST_ARM_ENVIRONMENTS)
            return TrainingEnvironment(task, config, self._plans, ArmPlant(task, count), count)
        plant = FastPlant(task, config.environments, threads=max(1, core_count() - learner_threads()))
        return TrainingEnvironment(task, config, self._plans, plant, config.environments)

    def _policy(self) -> Policy:
        return Policy(self._job.task, self._config.action_frame, self._sac.actor_weights())

    def _start_check(self, losses: dict[str, float]) -> None:
        seconds, steps = time.perf_counter() - self._started_s, self.progress.steps
        self._finish_check()
        episodes, seed = self._config.check_episodes, self._config.seed
        self._check = steps, seconds, losses, self._threads.submit(check_policy, self._policy(), episodes, seed, steps)

    def _finish_check(self) -> None:
        if self._check is None:
            return
        (steps, seconds, losses, running), self._check = self._check, None
        check = running.result()
        self.progress.checks.append(check)
        if check["clean_success"] >= GOOD_SHARE and self.progress.seconds_to_90 is None:
            self.progress.seconds_to_90, self.progress.steps_to_90 = round(seconds, 2), steps
        shares = {key: check[key] for key in ("clean_success", "success", "peak_force_p95_n")}
        self._job.reporter.metrics(steps, shares | losses)
        logger.info(
            "Step %d, %.0f s: %d of %d clean %s",
            steps,
            seconds,
            check["clean_count"],
            check["episodes"],
            check["causes"] or "",
        )
