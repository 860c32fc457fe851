"""The dynamics-adaptive world action model (Lyu et al., 2025, section II), as the student of any skill.

Frames lie along the first axis, whatever episodes they belong to; a `History` links them in time.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from pivotcore.learning.history import History
from pivotcore.specs.configs.world_action import WorldActionSettings

STUDENT_FILE = "student.safetensors"
TRUNK_BLOCKS, FILM_BLOCKS = 3, 2


@dataclass(frozen=True)
class Layout:
    """How many values a skill has of each."""

    sight: int  # that its own encoder gives
    signals: tuple[int, ...]  # of each further modality, such as the arm or the last action
    actions: int
    state: int
    embedding: int  # the teacher's, of geometry and physics


class Prediction(NamedTuple):
    action: Tensor
    stop_logit: Tensor
    next_state: Tensor | None
    embedding: Tensor | None


class _Block(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))


class _Adaptation(nn.Module):
    """A causal 1-D CNN over the embeddings of past observations and actions."""

    def __init__(self, width: int, layers: int, embedding: int) -> None:
        super().__init__()
        channels = width // 2
        self.narrow, self.head = nn.Linear(width, channels), nn.Linear(channels, embedding)
        self.layers = nn.ModuleList(nn.Linear(2 * channels, channels) for _ in range(layers))  # of kernel size 2

    def forward(self, values: Tensor, history: History) -> Tensor:
        values = self.narrow(values)
        for number, layer in enumerate(self.layers):
            values = values + layer(torch.cat([values, history(number, values, 2**number, None)], 1)).relu()
        embedding: Tensor = self.head(values)
        return embedding


class WorldActionModel(nn.Module):
    def __init__(self, settings: WorldActionSettings, sight_encoder: nn.Module, layout: Layout) -> None:
        super().__init__()
        width, self.layout, self.sight_encoder = settings.width, layout, sight_encoder
        self.encoders = nn.ModuleList(
            nn.Sequential(nn.Linear(count, width // 2), nn.ReLU()) for count in layout.signals
        )
        self.merge = nn.Linear(layout.sight + sum(layout.signals) + len(layout.signals) * (width // 2), width)
        self.adaptation = _Adaptation(width, settings.history_layers, layout.embedding) if settings.adaptation else None
        # FiLM's scales and shifts, or else one shift, which is the same as a further input.
        self._modulations = 2 * FILM_BLOCKS if settings.film else 1
        self.decoder = (
            nn.Sequential(
                nn.Linear(layout.embedding, width // 2), nn.ReLU(), nn.Linear(width // 2, self._modulations * width)
            )
            if settings.adaptation
            else None
        )
        self.blocks = nn.ModuleList(_Block(width) for _ in range(TRUNK_BLOCKS))
        self.action_head = nn.Linear(width, layout.actions + 1)
        self.state_head = nn.Linear(width, layout.state) if settings.world_model else None

    def forward(self, sight: Tensor, signals: Tensor, history: History) -> Prediction:
        modalities = signals.split(list(self.layout.signals), dim=1)  # type: ignore[no-untyped-call]
        encoded = [encoder(own) for encoder, own in zip(self.encoders, modalities, strict=True)]
        seen = self.sight_encoder(sight)
        values, embedding = self.merge(torch.cat([seen, signals.to(seen.dtype), *encoded], 1)), None
        films: tuple[Tensor, ...] = ()
        if self.adaptation and self.decoder:
            embedding = self.adaptation(values, history)
            films = self.decoder(embedding).chunk(self._modulations, dim=1)
        if len(films) == 1:
            values, films = values + films[0], ()
        for number, block in enumerate(self.blocks):
            scale_and_shift = films[2 * number : 2 * number + 2]
            values = values + block(values)
            if scale_and_shift:
                values = torch.addcmul(scale_and_shift[1], values, 1 + scale_and_shift[0])
        with torch.autocast(values.device.type, enabled=False):
            values = values.float()
            action, next_state = self.action_head(values), self.state_head(values) if self.state_head else None
        return Prediction(action[:, :-1], action[:, -1], next_state, embedding)
