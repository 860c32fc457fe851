"""Steps of a student's episodes with its teacher's labels, and a store of the latest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pivotcore.tensor_files import Arrays
from pivotcore.trials.interfaces import Flags, Floats, Masks, Rows


class Frames(NamedTuple):
    """A row per step, with whole episodes laid end to end."""

    step: Rows  # in its own episode
    sight: Floats | Masks
    signals: Floats
    action: Floats
    stop: Flags
    next_state: Floats
    embedding: Floats


def joined(parts: Sequence[Frames]) -> Frames:
    return Frames(*map(np.concatenate, zip(*parts, strict=True)))


class FrameStore:
    def __init__(self, capacity: int, device: torch.device) -> None:
        self._capacity, self._device, self.added = capacity, device, 0
        self._columns: list[Tensor] = []

    def add(self, frames: Frames) -> None:
        """Numbers are kept in half precision."""
        new = [torch.from_numpy(own[-self._capacity :]).to(self._device) for own in frames]
        new = [own.half() if own.is_floating_point() else own for own in new]
        self._columns = self._columns or [own.new_zeros(self._capacity, *own.shape[1:]) for own in new]
        places = (self.added + torch.arange(len(new[0]), device=self._device)) % self._capacity
        for column, own in zip(self._columns, new, strict=True):
            column[places] = own
        self.added += len(places)

    def sample(self, stretches: int, length: int, rng: np.random.Generator) -> list[Tensor]:
        """Stretches of consecutive frames, in the order of `Frames`. A history starts anew with each stretch."""
        held, along = min(self.added, self._capacity), torch.arange(length, device=self._device)
        firsts = torch.from_numpy(rng.integers(held, size=(stretches, 1))).to(self._device)
        rows = ((firsts + along) % held).ravel()
        steps, *others = (column.index_select(0, rows) for column in self._columns)
        return [torch.minimum(steps, along.repeat(stretches)), *others]

    def arrays(self) -> Arrays:
        held = {name: own[: self.added].cpu().numpy() for name, own in zip(Frames._fields, self._columns, strict=True)}
        return {f"frames.{name}": own for name, own in (held | {"added": np.array(self.added)}).items()}

    def restore(self, arrays: Arrays) -> None:
        self.add(Frames(*(arrays[f"frames.{name}"] for name in Frames._fields)))
        self.added = int(arrays["frames.added"])
