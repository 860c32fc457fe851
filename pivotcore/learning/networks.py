"""The perceptrons of actors and critics."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from pivotcore.learning.torch_state import fastest_type, module_arrays
from pivotcore.tensor_files import Arrays


class Networks(nn.Module):
    """Perceptrons of one shape, run as one batched product. The first axis of inputs and outputs is the member."""

    def __init__(self, members: int, sizes: Sequence[int]) -> None:
        super().__init__()
        shapes = list(pairwise(sizes))
        self.weights = nn.ParameterList(torch.empty(members, n, m).uniform_(-1, 1) / math.sqrt(n) for n, m in shapes)
        self.biases = nn.ParameterList(torch.zeros(members, 1, m) for _, m in shapes)
        self._hidden_type = fastest_type()
        self._layers = list(zip(self.weights, self.biases, strict=True))

    def forward(self, values: Tensor) -> Tensor:
        values = values.to(self._hidden_type).expand(len(self._layers[0][0]), -1, -1)
        for weight, bias in self._layers[:-1]:
            values = torch.baddbmm(bias.to(self._hidden_type), values, weight.to(self._hidden_type)).relu_()
        weight, bias = self._layers[-1]
        return torch.baddbmm(bias, values.float(), weight)  # values near each other must stay apart

    def first_member(self) -> Arrays:
        return {name: value[0].copy() for name, value in module_arrays(self).items()}
