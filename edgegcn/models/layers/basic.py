"""Pointwise layers."""

import math

from torch import Tensor, nn

NEARLY_OFF = 1e-6
"""A branch whose batch norm starts at this scale leaves its shortcut alone, so a deep stack trains at a high rate."""


class ChannelNorm(nn.BatchNorm1d):
    """Batch norm over the last axis."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.flatten(0, -2)).view(x.shape)

    def channels_first(self, x: Tensor) -> Tensor:
        """The same for [batch, channel, position]."""
        return super().forward(x)


class Projection(nn.Module):
    """A pointwise convolution and its batch norm."""

    def __init__(self, inputs: int, outputs: int, scale: float = 1.0) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs)
        self.norm = ChannelNorm(outputs)
        initialise(self.linear, fan_out=outputs)
        nn.init.constant_(self.norm.weight, scale)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(self.linear(x))


def initialise(layer: nn.Linear | nn.Conv2d, fan_out: int) -> None:
    assert layer.bias is not None
    nn.init.normal_(layer.weight, std=math.sqrt(2 / fan_out))
    nn.init.zeros_(layer.bias)
