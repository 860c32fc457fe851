"""The episodes that a student learns from."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pivotcore.specs.episode import Outcome
from pivotcore.tensor_files import Arrays
from pivotcore.trials.interfaces import Floats, Masks


@dataclass
class Recording:
    """One episode, with a row per step."""

    packed_masks: bytes  # by zlib: masks are mostly empty, and whole images would not fit in memory
    signals: Floats
    truth: Floats  # columns ESTIMATES
    outcome: Outcome | None = None  # checkpoints leave it out

    def masks(self, shape: tuple[int, int]) -> Masks:
        return np.frombuffer(zlib.decompress(self.packed_masks), np.uint8).reshape(-1, *shape)


def in_batches(recordings: Sequence[Recording], frames: int) -> Iterator[list[Recording]]:
    """Whole episodes, so that each frame is encoded once for all the histories that hold it."""
    batch, count = [], 0
    for recording in recordings:
        batch.append(recording)
        count += len(recording.truth)
        if count >= frames:
            yield batch
            batch, count = [], 0
    if batch:
        yield batch


def pack(recordings: Sequence[Recording], prefix: str) -> Arrays:
    return {
        f"{prefix}.masks": np.frombuffer(b"".join(recording.packed_masks for recording in recordings), np.uint8),
        f"{prefix}.signals": np.concatenate([recording.signals for recording in recordings]),
        f"{prefix}.truth": np.concatenate([recording.truth for recording in recordings]),
        f"{prefix}.ends": np.cumsum([(len(one.packed_masks), len(one.truth)) for one in recordings], axis=0),
    }


def unpack(arrays: Arrays, prefix: str) -> list[Recording]:
    byte_ends, frame_ends = arrays[f"{prefix}.ends"][:-1].T
    masks = (part.tobytes() for part in np.split(arrays[f"{prefix}.masks"], byte_ends))
    signals, truth = (np.split(arrays[f"{prefix}.{name}"], frame_ends) for name in ("signals", "truth"))
    return [Recording(*parts) for parts in zip(masks, signals, truth, strict=True)]
