"""The recipes' optimisers."""

from typing import Any

import torch
from torch import nn

from edgegcn.train.muon import Muon
from edgegcn.train.recipe import Recipe

_MOMENTUM = 0.9
_NARROWEST_FOR_MUON = 16


class Optimiser:
    """Nesterov SGD; or Muon for the hidden layers' matrices, with AdamW for everything else."""

    def __init__(self, module: nn.Module, recipe: Recipe) -> None:
        named = {name: parameter for name, parameter in module.named_parameters() if parameter.requires_grad}
        self.parameters, decay = list(named.values()), recipe.weight_decay
        self._parts: list[torch.optim.Optimizer]
        if recipe.optimiser == "sgd":
            self._parts = [torch.optim.SGD(self.parameters, 0, _MOMENTUM, weight_decay=decay, nesterov=True)]
            return
        decayed, others, matrices = [], [], []
        for name, parameter in named.items():
            if parameter.ndim < 2 or not name.endswith("weight"):
                others.append(parameter)
            elif "classifier" in name or min(parameter.flatten(1).shape) < _NARROWEST_FOR_MUON:
                decayed.append(parameter)
            else:
                matrices.append(parameter)
        groups = [{"params": decayed, "weight_decay": decay}, {"params": others, "weight_decay": 0.0}]
        self._parts = [torch.optim.AdamW(groups, fused=True)]
        if matrices:
            self._parts.append(Muon(matrices, decay, _MOMENTUM))

    def step(self, rate: float) -> None:
        """Apply the gradients, and clear them."""
        for part in self._parts:
            for group in part.param_groups:
                group["lr"] = rate
            part.step()
        for parameter in self.parameters:
            parameter.grad = None

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)
