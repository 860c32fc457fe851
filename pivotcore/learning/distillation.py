"""Training a world action model by DAgger (Ross et al., 2011), with the three losses of the DyWA paper's equation 7.

The model learns from the frames so far while a copy of it collects the next round. They work in lockstep, so the
result depends on the seed and not on timing.
"""

import copy
import logging
import math
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from pivotcore.learning.frames import Frames, FrameStore, joined
from pivotcore.learning.history import recorded_history
from pivotcore.learning.torch_state import (
    best_device,
    fastest_type,
    load_module,
    load_optimiser,
    module_arrays,
    optimiser_arrays,
)
from pivotcore.learning.world_action import WorldActionModel
from pivotcore.runtime import learner_threads, plant_threads, random_stream
from pivotcore.specs.configs.world_action import WorldActionSettings
from pivotcore.specs.episode import Outcome
from pivotcore.specs.job import Reporter
from pivotcore.specs.stored import CHECKPOINT_FILE
from pivotcore.tensor_files import load_arrays, save_arrays
from pivotcore.trials.summary import in_words, summarise

EPISODES_AT_ONCE = 128
STAGES = 8  # of equal length; each ends with a check and a checkpoint
STOP_WEIGHT, WORLD_WEIGHT, ADAPTATION_WEIGHT = 0.3, 0.3, 0.1  # beside the action's, for losses of about equal size
LOSSES = "imitation_loss", "world_loss", "adaptation_loss"

logger = logging.getLogger(__name__)


class Lessons(Protocol):
    """What a skill supplies."""

    @property
    def action_weights(self) -> tuple[float, ...]:
        """Of each part of the action, in the imitation loss."""

    def new_model(self) -> WorldActionModel: ...

    def collect(self, model: WorldActionModel, episodes: int, student_share: float, rng: np.random.Generator) -> Frames:
        """The student's own action is taken at that share of steps, and the teacher's at the others."""

    def check(self, model: WorldActionModel, episodes: int, rng: np.random.Generator) -> list[Outcome]:
        """Of the student alone."""


@dataclass
class _Progress:
    frames: int = 0
    learned_frames: int = 0  # those that have had their share of updates
    updates: int = 0
    stages: int = 0
    seconds: float = 0.0


class Distillation:
    def __init__(self, settings: WorldActionSettings, seed: int, lessons: Lessons, reporter: Reporter) -> None:
        self._settings, self._seed, self._lessons, self._reporter = settings, seed, lessons, reporter
        torch.set_num_threads(learner_threads())
        torch.manual_seed(seed)
        self._device, self._progress = best_device(), _Progress()
        self.model = lessons.new_model().to(self._device)
        self._optimiser = torch.optim.Adam(self.model.parameters(), settings.step_size, fused=True)
        self._action_weights = torch.tensor(lessons.action_weights, device=self._device)
        self._store = FrameStore(min(settings.kept_frames, 2 * settings.frames), self._device)

    def train(self, folder: Path) -> dict[str, Any]:
        """Train from the start, or from the checkpoint in the run's folder."""
        if (checkpoint := folder / CHECKPOINT_FILE).exists():
            self._restore(checkpoint)
        progress, total, resumed_at_s = self._progress, self._settings.frames, self._progress.seconds
        started_s = time.perf_counter() - resumed_at_s
        with ThreadPoolExecutor(plant_threads()) as self._threads:
            while progress.frames < total:
                collecting = self._start_round()
                losses = self._learn()
                self._store.add(frames := joined([batch.result() for batch in collecting]))
                progress.frames += len(frames.step)
                self._reporter.progress(min(progress.frames, total - 1), total)
                if progress.stages < (stages := progress.frames * STAGES // total) < STAGES:
                    self._check(losses)
                    progress.stages, progress.seconds = stages, time.perf_counter() - started_s
                    self._save(checkpoint)
            figures = self._check(self._learn())
        self._reporter.progress(total, total)
        return {"resumed_at_s": resumed_at_s, "frames": progress.frames, "updates": progress.updates, **figures}

    def _start_round(self) -> list[Future[Frames]]:
        settings, frames, model = self._settings, self._progress.frames, copy.deepcopy(self.model)
        share = min(1.0, self._progress.learned_frames / settings.frames / settings.takeover_share)
        return [
            self._threads.submit(self._lessons.collect, model, count, share, rng)
            for count, rng in self._batches(settings.round_episodes, "student episodes", frames)
        ]

    def _batches(self, episodes: int, purpose: str, frames: int) -> list[tuple[int, np.random.Generator]]:
        firsts = range(0, episodes, EPISODES_AT_ONCE)
        return [(min(EPISODES_AT_ONCE, episodes - at), random_stream(self._seed, purpose, frames, at)) for at in firsts]

    def _learn(self) -> dict[str, float]:
        """From all frames that are kept, for as long as the newest have earned."""
        settings, progress = self._settings, self._progress
        length = min(2 * 2**settings.history_layers, settings.batch_frames)
        stretches, rng = settings.batch_frames // length, random_stream(self._seed, "student order", progress.frames)
        updates = math.ceil((progress.frames - progress.learned_frames) * settings.reuse / (stretches * length))
        total = torch.zeros(len(LOSSES), device=self._device)
        for frames in np.linspace(progress.learned_frames, progress.frames, updates, endpoint=False):
            done = frames / max(settings.frames, progress.frames)
            share = min(1, 0.05 + done / 0.02, 0.01 + (1 - done) / 0.6)
            self._optimiser.param_groups[0]["lr"] = settings.step_size * float(share)
            total += self._update(*self._store.sample(stretches, length, rng))
        progress.learned_frames, progress.updates = progress.frames, progress.updates + updates
        return {name: loss / updates for name, loss in zip(LOSSES, total.tolist(), strict=True) if loss}

    def _update(self, steps: Tensor, sight: Tensor, signals: Tensor, *labels: Tensor) -> Tensor:
        action, stop, next_state, embedding = (label.float() for label in labels)
        with torch.autocast(self._device.type, torch.bfloat16, enabled=fastest_type() == torch.bfloat16):
            predicted = self.model(sight.float(), signals.float(), recorded_history(steps))
        # Huber's loss takes one of a teacher's two ways round an object, where squares would take their mean.
        misses = nn.functional.smooth_l1_loss(predicted.action, action, reduction="none", beta=0.1)
        stop_loss = nn.functional.binary_cross_entropy_with_logits(predicted.stop_logit, stop)
        imitation = (misses @ self._action_weights).mean() / self._action_weights.sum() + STOP_WEIGHT * stop_loss
        world, adaptation = (
            imitation.new_zeros(()) if own is None else nn.functional.smooth_l1_loss(own.float(), wanted, beta=0.3)
            for own, wanted in ((predicted.next_state, next_state), (predicted.embedding, embedding))
        )
        self._optimiser.zero_grad()
        torch.autograd.backward(imitation + WORLD_WEIGHT * world + ADAPTATION_WEIGHT * adaptation)
        nn.utils.clip_grad_norm_(self.model.parameters(), 1.0, foreach=True)
        self._optimiser.step()
        return torch.stack([imitation, world, adaptation]).detach()

    def _check(self, losses: dict[str, float]) -> dict[str, Any]:
        frames = self._progress.frames
        batches = self._batches(self._settings.check_episodes, "student check", frames)
        outcomes = self._threads.map(lambda batch: self._lessons.check(self.model, *batch), batches)
        figures = summarise([outcome for batch in outcomes for outcome in batch])
        self._reporter.metrics(frames, {key: figures[key] for key in ("clean_success", "success")} | losses)
        logger.info("Frame %d: %s", frames, in_words(figures))
        return figures

    def _save(self, path: Path) -> None:
        arrays = module_arrays(self.model) | optimiser_arrays(self._optimiser, "adam") | self._store.arrays()
        save_arrays(path, arrays, asdict(self._progress))

    def _restore(self, path: Path) -> None:
        arrays, details = load_arrays(path)
        load_module(self.model, arrays)
        load_optimiser(self._optimiser, arrays, "adam")
        self._store.restore(arrays)
        self._progress = _Progress(**details)
        logger.info("Resuming from frame %d", self._progress.frames)
