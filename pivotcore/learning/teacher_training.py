"""A teacher's training loop. The plant steps and the checks run on threads beside the updates, in lockstep, so the
result depends on the seed and not on timing."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import torch

from pivotcore.learning.interfaces import Course, Design, Learner
from pivotcore.runtime import learner_threads, random_stream
from pivotcore.specs.configs.reinforcement import ReinforcementConfig
from pivotcore.specs.job import Job
from pivotcore.specs.skills import AnyTask
from pivotcore.specs.stored import CHECKPOINT_FILE
from pivotcore.tensor_files import Arrays, load_arrays, save_arrays
from pivotcore.trials.summary import in_words

GOOD_SHARE = 0.9

logger = logging.getLogger(__name__)


@dataclass
class Progress:
    steps: int = 0
    seconds: float = 0.0
    seconds_to_90: float | None = None
    steps_to_90: int | None = None
    checks: list[dict[str, Any]] = field(default_factory=list)


class TeacherTraining:
    def __init__(
        self,
        job: Job[ReinforcementConfig, AnyTask],
        course: Course,
        algorithm: Callable[[ReinforcementConfig, Design], Learner],
        design: Design,
    ) -> None:
        self._job, self._config, self._course = job, job.config, course
        torch.set_num_threads(learner_threads())
        torch.manual_seed(job.config.seed)
        self._learner = algorithm(job.config, design)
        self.progress, self._resumed_at_s = Progress(), 0.0
        self._check: tuple[int, float, dict[str, float], Future[dict[str, Any]]] | None = None

    def train(self) -> Arrays:
        """Train from the start, or from the checkpoint in the run's folder, and return the last actor."""
        checkpoint = self._job.folder / CHECKPOINT_FILE
        if checkpoint.exists():
            self._restore(*load_arrays(checkpoint))
            logger.info("Resuming from step %d", self.progress.steps)
        self._started_s = time.perf_counter() - self.progress.seconds
        with ThreadPoolExecutor(2) as self._threads:
            while self.progress.steps < self._config.total_steps:
                self._train_stretch()
                self.progress.seconds = time.perf_counter() - self._started_s
                if self.progress.steps < self._config.total_steps:
                    arrays, details = self._learner.state()
                    save_arrays(checkpoint, arrays, {"progress": asdict(self.progress), **details})
        return self._learner.actor_weights()

    def summary(self) -> dict[str, Any]:
        progress = self.progress
        return {
            "steps": progress.steps,
            "seconds_to_90": progress.seconds_to_90,
            "steps_to_90": progress.steps_to_90,
            "resumed_at_s": self._resumed_at_s,
            **progress.checks[-1],
        }

    def _restore(self, arrays: Arrays, details: dict[str, Any]) -> None:
        self._learner.restore(arrays, details)
        self.progress = Progress(**details["progress"])
        self._resumed_at_s = self.progress.seconds

    def _train_stretch(self) -> None:
        """Train to the next checkpoint. Episodes and random streams start anew from the seed and the step count, so a
        resumed run continues exactly as an unbroken one."""
        config, progress, learner = self._config, self.progress, self._learner
        rng = random_stream(config.seed, "teacher updates", progress.steps)
        torch.manual_seed(rng.integers(2**63))
        learner.begin(rng)
        environment, end_step = self._course.environment(progress.steps)
        last_step = min(progress.steps + config.checkpoint_every_steps, end_step)
        observation = environment.reset(random_stream(config.seed, "teacher episodes", progress.steps))
        losses: dict[str, float] = {}
        while progress.steps < last_step:
            action = learner.explore(observation, progress.steps)
            stepping = self._threads.submit(environment.step, action)
            losses |= learner.learn(self._course.imitation(progress.steps))
            step = stepping.result()
            learner.record(observation, action, step)
            observation = step.observation
            progress.steps += environment.count
            self._job.reporter.progress(min(progress.steps, config.total_steps), config.total_steps)
            if config.is_check_due(progress.steps, environment.count) or progress.steps >= config.total_steps:
                if environment.finished_returns:
                    losses["episode_return"] = float(np.mean(environment.finished_returns))
                    environment.finished_returns.clear()
                self._start_check(dict(losses))
            elif self._check and self._check[-1].done():
                self._finish_check()
        self._finish_check()

    def _start_check(self, losses: dict[str, float]) -> None:
        seconds, steps = time.perf_counter() - self._started_s, self.progress.steps
        self._finish_check()
        running = self._threads.submit(self._course.check, self._learner.actor_weights(), steps)
        self._check = steps, seconds, losses, running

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
        logger.info("Step %d, %.0f s: %s", steps, seconds, in_words(check))
