"""Fitting the fusion weights and the softmax temperature on validation logits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch.nn import functional

from edgegcn.evaluate.scores import Labels
from edgegcn.skeleton.clips import Floats

# The spreads of normal priors on the logarithms. Validation sets are small, and one subject's clips are alike:
# without priors, a set with no errors would drive the temperature to zero, and chance would pick the streams.
_TEMPERATURE_SPREAD, _WEIGHT_SPREAD = 0.5, 0.15


@dataclass(frozen=True)
class Fusion:
    weights: tuple[float, ...]
    """Already divided by the temperature, so that no back end needs to know of it."""
    temperature: float

    def untempered(self) -> "Fusion":
        """The same ratios, at the scale that training gave the logits."""
        return Fusion(tuple(weight * self.temperature for weight in self.weights), 1.0)


def fit_fusion(logits: Floats, labels: Labels, start: Sequence[float], keep_ratios: bool = False) -> Fusion:
    """Minimise the cross-entropy of the weighted sum of `logits` [stream, clip, class], starting from `start`."""
    streams, targets = torch.from_numpy(logits).double(), torch.from_numpy(labels)
    prior = torch.tensor(start, dtype=torch.float64)
    changes = torch.zeros(1 + len(prior), dtype=torch.float64, requires_grad=True)
    search = torch.optim.LBFGS([changes], max_iter=100, line_search_fn="strong_wolfe")

    def weights() -> torch.Tensor:
        own = changes[1:] - changes[1:].mean()
        return prior * (_TEMPERATURE_SPREAD * changes[0] + (0 if keep_ratios else _WEIGHT_SPREAD) * own).exp()

    def cost() -> torch.Tensor:
        search.zero_grad()
        fused = torch.tensordot(weights(), streams, 1)
        total = functional.cross_entropy(fused, targets, reduction="sum") + changes.square().sum() / 2
        total.backward()
        return total

    search.step(cost)
    fitted = tuple(weights().tolist())
    return Fusion(fitted, math.fsum(map(abs, start)) / (math.fsum(map(abs, fitted)) or 1))
