"""The student's network, after Appendix C.2 of the pivoting paper: a CNN per frame, a TCN over time, and two heads."""

import torch
from torch import Tensor, nn

from pivotcore.learning.history import History
from pivotcore.specs.configs.student import StudentConfig
from pivotcore.trials.interfaces import CONTACTS, POSE, PROPERTIES

SIGNAL_COUNT = 12
FORCE_SIGNALS = slice(4, 7)  # in `student.signals_of`
IMAGE_FEATURES = 128
VARYING, INVARIANT = (*POSE, *CONTACTS), PROPERTIES
ESTIMATES = (*VARYING, *INVARIANT)


def small_cnn() -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(1, 16, 4, stride=4),
        nn.ReLU(),
        nn.Conv2d(16, 32, 2, stride=2),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(32 * 4 * 4, IMAGE_FEATURES),
    )


def _paper_cnn() -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs, stride in ((1, 16, 2), (16, 32, 2), (32, 64, 1)):
        layers += [nn.Conv2d(inputs, outputs, 3, stride, padding=1), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(8), nn.Flatten(), nn.Linear(64 * 8 * 8, IMAGE_FEATURES))


class Estimator(nn.Module):
    """Frames lie along the first axis, whatever episodes they belong to; a `History` links them in time."""

    signal_mean: Tensor
    signal_spread: Tensor
    estimate_mean: Tensor
    estimate_spread: Tensor

    def __init__(self, config: StudentConfig) -> None:
        super().__init__()
        width, self._config = config.channels, config
        self.cnn = small_cnn() if config.view == "plane" else _paper_cnn()
        self.merge = nn.Linear(IMAGE_FEATURES + SIGNAL_COUNT, width)
        self.tcn = nn.ModuleList(nn.Linear(2 * width, width) for _ in config.dilations)  # causal, of kernel size 2
        self.varying_head = nn.Linear(width, len(VARYING))
        self.invariant_head = nn.Linear(width, len(INVARIANT))
        for name, count in (("signal", SIGNAL_COUNT), ("estimate", len(ESTIMATES))):
            self.register_buffer(f"{name}_mean", torch.zeros(count))
            self.register_buffer(f"{name}_spread", torch.ones(count))

    def forward(self, masks: Tensor, signals: Tensor, history: History) -> Tensor:
        """The estimates, each less its mean and divided by its spread."""
        config, scaled = self._config, (signals - self.signal_mean) / self.signal_spread
        if not config.force:
            scaled[:, FORCE_SIGNALS] = 0
        values = self._encode(masks if config.vision else torch.zeros_like(masks), scaled)
        # What each layer would hold after a history of nothing but zeros.
        fill = self._encode(masks[:1] * 0, scaled[:1] * 0) if config.history_start == "zeros" else None
        for number, (layer, dilation) in enumerate(zip(self.tcn, config.dilations, strict=True)):
            values = values + layer(torch.cat([values, history(number, values, dilation, fill)], 1)).relu()
            if fill is not None:
                fill = fill + layer(torch.cat([fill, fill], 1)).relu()
        with torch.autocast(values.device.type, enabled=False):
            return torch.cat([self.varying_head(values.float()), self.invariant_head(values.float())], 1)

    def _encode(self, masks: Tensor, scaled_signals: Tensor) -> Tensor:
        image = self.cnn(masks[:, None] / 255).relu()
        merged: Tensor = self.merge(torch.cat([image, scaled_signals.to(image.dtype)], 1))
        return merged
