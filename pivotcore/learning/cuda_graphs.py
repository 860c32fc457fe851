"""Small networks keep a GPU waiting for Python. A recorded graph of an update's kernels starts them all at once."""

from collections.abc import Callable, Hashable, Sequence

import torch
from torch import Tensor

EAGER_CALLS = 3  # before recording, so that libraries and optimisers have made their buffers


class Graphs:
    def __init__(self) -> None:
        self._calls: dict[Hashable, int] = {}
        self._recorded: dict[Hashable, tuple[torch.cuda.CUDAGraph, list[Tensor], Tensor]] = {}

    def call(self, key: Hashable, function: Callable[..., Tensor], inputs: Sequence[Tensor]) -> Tensor:
        """`function(*inputs)`. Calls with the same key must launch the same kernels, and change only tensors."""
        self._calls[key] = self._calls.get(key, 0) + 1
        if not inputs[0].is_cuda or self._calls[key] <= EAGER_CALLS:
            return function(*inputs)
        if key not in self._recorded:
            graph, slots = torch.cuda.CUDAGraph(), [given.clone() for given in inputs]
            with torch.cuda.graph(graph, capture_error_mode="thread_local"):
                self._recorded[key] = graph, slots, function(*slots)
        graph, slots, result = self._recorded[key]
        torch._foreach_copy_(slots, list(inputs))
        graph.replay()
        return result.clone()
