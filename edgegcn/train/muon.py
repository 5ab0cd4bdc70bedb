"""Muon (Jordan et al., 2024), with Nesterov momentum and steps scaled to the size of AdamW's.

PyTorch's own takes one matrix at a time, and always in BF16, which is very slow on a CPU that must emulate it.
"""

import math
from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from edgegcn.train.precision import has_bfloat16

_POLYNOMIAL = 3.4445, -4.7750, 2.0315
_ITERATIONS = 5
_ADAMW_STEP_SIZE = 0.2


class Muon(torch.optim.Optimizer):
    """A parameter is a matrix with a row for each output. Those of one shape are orthogonalised together."""

    def __init__(self, parameters: Iterable[nn.Parameter], weight_decay: float, momentum: float) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay, "momentum": momentum})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        rate, momentum = group["lr"], group["momentum"]
        by_shape = defaultdict(list)
        for parameter in group["params"]:
            if parameter.grad is not None:
                by_shape[parameter.shape].append(parameter)
        for alike in by_shape.values():
            gradients = [parameter.grad.flatten(1) for parameter in alike]
            for parameter, gradient in zip(alike, gradients, strict=True):
                if not self.state[parameter]:
                    self.state[parameter]["momentum_buffer"] = torch.zeros_like(gradient)
            averages = [self.state[parameter]["momentum_buffer"] for parameter in alike]
            torch._foreach_lerp_(averages, gradients, 1 - momentum)
            updates = _orthogonalised(torch.stack(gradients).lerp_(torch.stack(averages), momentum))
            size = _ADAMW_STEP_SIZE * math.sqrt(max(updates.shape[1:]))
            torch._foreach_mul_(alike, 1 - rate * group["weight_decay"])
            torch._foreach_add_(alike, updates.reshape(-1, *alike[0].shape).unbind(), alpha=-rate * size)


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Newton-Schulz iterations, which bring each matrix's singular values near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    x = x.bfloat16() if has_bfloat16(x.device) else x
    linear, cubic, quintic = _POLYNOMIAL
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x.to(matrices.dtype)
