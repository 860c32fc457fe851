"""What links frames in time, for causal convolutions that are trained on recordings and run step by step."""

from typing import Protocol

import torch
from torch import Tensor


class History(Protocol):
    def __call__(self, layer: int, values: Tensor, dilation: int, fill: Tensor | None, /) -> Tensor:
        """A layer's inputs of `dilation` steps earlier. Before the start they are `fill`, or else the first ones."""


def recorded_history(steps: Tensor) -> History:
    """For whole episodes laid end to end; `steps` is each frame's number in its own. Looking back past the start
    finds the first frame, which is the same as filling the history with the first observation."""
    frames = torch.arange(len(steps), device=steps.device)

    def earlier(layer: int, values: Tensor, dilation: int, fill: Tensor | None) -> Tensor:
        found = values.index_select(0, frames - steps.clamp(max=dilation))
        return found if fill is None else torch.where(steps[:, None] < dilation, fill, found)

    return earlier


class RunningHistory:
    """For episodes that run side by side, one step per call."""

    def __init__(self) -> None:
        self._pasts: dict[int, list[Tensor]] = {}

    def __call__(self, layer: int, values: Tensor, dilation: int, fill: Tensor | None) -> Tensor:
        past = self._pasts.setdefault(layer, [values if fill is None else fill.expand_as(values)] * dilation)
        past.append(values)
        return past.pop(0)

    def keep(self, rows: Tensor) -> None:
        """The other episodes have ended."""
        self._pasts = {layer: [values[rows] for values in past] for layer, past in self._pasts.items()}
