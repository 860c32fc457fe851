"""Supervised training of the estimator (equation 5 of the pivoting paper), in rounds that add the student's own
episodes (DAgger; Ross et al., 2011)."""

import logging
import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch

from pivotcore.learning.collection import collect
from pivotcore.learning.estimator import ESTIMATES, Estimator
from pivotcore.learning.history import recorded_history
from pivotcore.learning.policy import Policy
from pivotcore.learning.recordings import Recording, in_batches, pack, unpack
from pivotcore.learning.student import Student
from pivotcore.learning.torch_state import (
    best_device,
    fastest_type,
    load_module,
    load_optimiser,
    module_arrays,
    optimiser_arrays,
)
from pivotcore.perception.views import View
from pivotcore.runtime import core_count, learner_threads, random_stream
from pivotcore.specs.configs.student import StudentConfig
from pivotcore.specs.job import Job
from pivotcore.specs.stored import CHECKPOINT_FILE
from pivotcore.tensor_files import Arrays, load_arrays, save_arrays
from pivotcore.trials.summary import in_words, summarise

VALIDATION_SHARE = 0.05
COLLECTING_PASSES = 10  # collecting episodes takes about as long as this many passes over them
MOST_PIXELS_AT_ONCE = 10**5  # per step of a batch of episodes, which is held uncompressed until it ends
# The policy steers by the angle and the length, and stops by `standing`. Every other estimate has a weight of 1.
LOSS_WEIGHTS = {"angle_rad": 30.0, "y_m": 10.0, "z_m": 3.0, "length_m": 2.0, "standing": 2.0}
FRAME_MULTIPLE = 32  # batches are padded to few sizes, as torch compiles its CPU kernels anew for each
SMALLEST_SPREAD = 1e-3  # of a quantity that the task does not vary

logger = logging.getLogger(__name__)


class StudentTraining:
    def __init__(self, job: Job[StudentConfig], policy: Policy) -> None:
        self._job, self._config, self._device = job, job.config, best_device()
        torch.set_num_threads(learner_threads())
        torch.manual_seed(job.config.seed)
        self._estimator = Estimator(job.config).to(self._device)
        self.student = Student(policy, job.config, View.for_task(job.config.view, policy.task), self._estimator)
        self._optimiser = torch.optim.Adam(self._estimator.parameters(), job.config.learning_rate, fused=True)
        self._plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(self._optimiser)
        weights = torch.tensor([LOSS_WEIGHTS.get(name, 1.0) for name in ESTIMATES], device=self._device)
        self._loss_weights = weights / weights.sum()
        self._training: list[Recording] = []
        self._validation: list[Recording] = []
        self._updates, self._started_s, self._resumed_at_s = 0, time.perf_counter(), 0.0
        self._threads = ThreadPoolExecutor(core_count())  # MuJoCo, OpenCV and torch release the interpreter's lock

    def train(self) -> dict[str, Any]:
        """Train from the start, or from the checkpoint in the run's folder."""
        config, checkpoint = self._config, self._job.folder / CHECKPOINT_FILE
        # A round's epochs cost more as the episodes add up.
        work = np.cumsum([[COLLECTING_PASSES] + [number + 1] * config.epochs for number in range(config.rounds)])
        first_part = self._restore(*load_arrays(checkpoint)) if checkpoint.exists() else 0
        saved_s = time.perf_counter()
        for part in range(first_part, len(work)):
            number, epoch = divmod(part, 1 + config.epochs)
            if epoch == 0:
                self._add_episodes(number)
            else:
                self._train_epoch(number, epoch - 1)
            if time.perf_counter() - saved_s >= config.checkpoint_every_s:
                self._save(checkpoint, part + 1)
                saved_s = time.perf_counter()
            self._job.reporter.progress(int(work[part]), int(work[-1]) + 1)
        unseen = self._collect(config.check_episodes, "check", "student", False)
        self._job.reporter.progress(int(work[-1]) + 1, int(work[-1]) + 1)
        return {
            "resumed_at_s": self._resumed_at_s,
            "training_episodes": config.episodes * config.rounds,
            "frames": sum(len(recording.truth) for recording in self._training),
            **self._report_success(unseen, "in unseen worlds"),
            "errors": self._errors(unseen),
        }

    def _add_episodes(self, number: int) -> None:
        recordings = self._collect(self._config.episodes, f"round {number}", "student" if number else "teacher", True)
        held_out = math.ceil(VALIDATION_SHARE * len(recordings))
        self._validation += recordings[:held_out]
        self._training += recordings[held_out:]
        if number == 0:
            self._fit_scales()
        else:
            self._report_success(recordings, "with pushes added")

    def _save(self, path: Path, parts_done: int) -> None:
        arrays = module_arrays(self._estimator) | optimiser_arrays(self._optimiser, "adam")
        arrays |= pack(self._training, "training") | pack(self._validation, "validation")
        schedule = {"plateau": self._plateau.state_dict(), "rate": self._optimiser.param_groups[0]["lr"]}
        seconds = self._resumed_at_s + time.perf_counter() - self._started_s
        save_arrays(path, arrays, {"parts_done": parts_done, "updates": self._updates, "seconds": seconds, **schedule})

    def _restore(self, arrays: Arrays, details: dict[str, Any]) -> int:
        load_module(self._estimator, arrays)
        load_optimiser(self._optimiser, arrays, "adam")
        self._training, self._validation = unpack(arrays, "training"), unpack(arrays, "validation")
        self._plateau.load_state_dict(details["plateau"])
        self._optimiser.param_groups[0]["lr"], self._updates = details["rate"], details["updates"]
        self._resumed_at_s = details["seconds"]
        logger.info("Resuming from update %d", self._updates)
        return int(details["parts_done"])

    def _collect(self, count: int, purpose: str, driver: str, disturbed: bool) -> list[Recording]:
        at_once = max(1, MOST_PIXELS_AT_ONCE // math.prod(self.student.view.input_shape))
        batches = np.array_split(np.arange(count), min(count, 2 * math.ceil(count / at_once / 2)))

        def collect_batch(batch: Sequence[int]) -> list[Recording]:
            rng = random_stream(self._config.seed, f"student {purpose}", batch[0])
            return collect(self.student, len(batch), rng, driver, disturbed)

        return [recording for batch in self._threads.map(collect_batch, batches) for recording in batch]

    def _fit_scales(self) -> None:
        estimator = self._estimator
        for mean, spread, rows in (
            (estimator.signal_mean, estimator.signal_spread, [recording.signals for recording in self._training]),
            (estimator.estimate_mean, estimator.estimate_spread, [recording.truth for recording in self._training]),
        ):
            values = torch.from_numpy(np.concatenate(rows))
            mean.copy_(values.mean(0))
            spread.copy_(values.std(0).clamp(min=SMALLEST_SPREAD))
        contacts = slice(ESTIMATES.index("on_table"), ESTIMATES.index("standing") + 1)
        estimator.estimate_spread[contacts] = 0.5  # by its own spread, a rare contact would swamp the loss

    def _train_epoch(self, number: int, epoch: int) -> None:
        config = self._config
        order = random_stream(config.seed, "student order", number, epoch).permutation(len(self._training))
        batches = list(in_batches([self._training[index] for index in order], config.batch_size))
        losses = []
        for index, batch in enumerate(batches):
            if config.schedule == "cosine":
                done = (epoch + index / len(batches)) / config.epochs
                rate = config.learning_rate * min(1, 0.05 + done / 0.03) * (1 + math.cos(math.pi * done)) / 2
                self._optimiser.param_groups[0]["lr"] = rate
            losses.append(self._update(batch))
        self._updates += len(batches)
        validation_loss = float(self._mean_squared_errors(self._validation) @ self._loss_weights)
        if config.schedule == "plateau":
            self._plateau.step(validation_loss)
        curves = {"training_loss": float(np.mean(losses)), "validation_loss": validation_loss}
        self._job.reporter.metrics(self._updates, curves)

    def _update(self, batch: list[Recording]) -> float:
        """Each half of the batch has a thread of its own, which fills the cores that `learner_threads` leaves."""
        parameters, frames = list(self._estimator.parameters()), sum(len(recording.truth) for recording in batch)

        def gradients(half: list[Recording]) -> list[torch.Tensor]:
            loss = self._squared_errors(half).sum(0) @ self._loss_weights / frames
            return [loss.detach(), *torch.autograd.grad(loss, parameters)]

        first, *others = self._threads.map(gradients, [half for half in (batch[::2], batch[1::2]) if half])
        for other in others:
            torch._foreach_add_(first, other)
        for parameter, gradient in zip(parameters, first[1:], strict=True):
            parameter.grad = gradient.contiguous()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
        self._optimiser.step()
        return float(first[0])

    def _squared_errors(self, batch: Sequence[Recording]) -> torch.Tensor:
        """Of each frame and estimate, in units of that estimate's spread."""
        count = sum(len(recording.truth) for recording in batch)
        frames = np.arange(math.ceil(count / FRAME_MULTIPLE) * FRAME_MULTIPLE) % count
        masks, signals, truth, steps = (
            torch.from_numpy(np.concatenate(parts)[frames]).to(self._device)
            for parts in (
                [recording.masks(self.student.view.input_shape) for recording in batch],
                [recording.signals for recording in batch],
                [recording.truth for recording in batch],
                [np.arange(len(recording.truth)) for recording in batch],
            )
        )
        with torch.autocast(self._device.type, torch.bfloat16, enabled=fastest_type() == torch.bfloat16):
            scores: torch.Tensor = self._estimator(masks, signals, recorded_history(steps))
        return (scores - (truth - self._estimator.estimate_mean) / self._estimator.estimate_spread)[:count].square()

    @torch.no_grad()
    def _mean_squared_errors(self, recordings: Sequence[Recording]) -> torch.Tensor:
        return torch.cat([self._squared_errors(part) for part in in_batches(recordings, self._config.batch_size)]).mean(
            0
        )

    def _errors(self, recordings: Sequence[Recording]) -> dict[str, dict[str, float]]:
        """Root mean square errors in each estimate's own unit, beside those of always guessing the training mean."""
        errors = (self._mean_squared_errors(recordings).sqrt() * self._estimator.estimate_spread).tolist()
        mean = np.concatenate([recording.truth for recording in self._training]).mean(axis=0, dtype=float)
        guessing = np.sqrt(np.square(np.concatenate([recording.truth for recording in recordings]) - mean).mean(axis=0))
        return {
            name: {"error": round(error, 5), "guessing_mean": round(guess, 5)}
            for name, error, guess in zip(ESTIMATES, errors, guessing.tolist(), strict=True)
        }

    def _report_success(self, recordings: Sequence[Recording], how: str) -> dict[str, Any]:
        figures = summarise([recording.outcome for recording in recordings if recording.outcome])
        logger.info("Student %s: %s", how, in_words(figures))
        self._job.reporter.metrics(self._updates, {"clean_success": figures["clean_success"]})
        return figures
