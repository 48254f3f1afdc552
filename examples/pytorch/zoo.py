"""Small PyTorch models of several kinds, with their example inputs."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn


@dataclass
class Example:
    model: nn.Module
    input: Tensor
    # The model takes any batch up to that of `input`.
    dynamic_batch: bool = False


class Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


def conv(inputs: int, outputs: int, size: int, groups: int = 1) -> nn.Module:
    norm = nn.BatchNorm2d(outputs)
    # Fresh statistics would make the normalization do nothing.
    norm.running_mean, norm.running_var = torch.randn(outputs), torch.rand(outputs) + 1
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, padding=size // 2, groups=groups),
        norm,
        nn.ReLU6(),
    )


def convnet() -> Example:
    model = nn.Sequential(
        conv(3, 16, 3),
        nn.MaxPool2d(3, stride=2, padding=1),
        Residual(conv(16, 64, 1), conv(64, 64, 3, groups=64), conv(64, 16, 1)),
        conv(16, 32, 3),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(32, 10),
    )
    return Example(model, torch.randn(4, 3, 32, 32))


def dynamic_batch() -> Example:
    example = convnet()
    example.dynamic_batch = True
    return example


def transformer() -> Example:
    layer = nn.TransformerEncoderLayer(64, 4, 256, activation="gelu", batch_first=True)
    model = nn.Sequential(
        nn.Embedding(100, 64), nn.TransformerEncoder(layer, 2), nn.Linear(64, 100)
    )
    return Example(model, torch.randint(100, (2, 32)))


class Recurrent(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(16, 32, batch_first=True, bidirectional=True)
        self.gru = nn.GRU(64, 32, batch_first=True)
        self.classes = nn.Linear(32, 5)

    def forward(self, x: Tensor) -> Tensor:
        steps, _ = self.gru(self.lstm(x)[0])
        return self.classes(steps[:, -1]).log_softmax(-1)


def recurrent() -> Example:
    return Example(Recurrent(), torch.randn(2, 8, 16))


class Nucleus(nn.Linear):
    """Sorts and scans: gives the likeliest tokens' shares, up to 90% in all."""

    def forward(self, x: Tensor) -> Tensor:
        shares = super().forward(x).softmax(-1).topk(16).values
        return shares.masked_fill(shares.cumsum(-1) - shares > 0.9, 0)


def sampler() -> Example:
    return Example(Nucleus(32, 100), 6 * torch.randn(4, 32))


EXAMPLES: dict[str, Callable[[], Example]] = {
    example.__name__: example
    for example in (convnet, dynamic_batch, transformer, recurrent, sampler)
}
