"""One training step. Each stream learns from its own loss, on the same batch, unless the recipe fuses them."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from edgegcn.models.network import Model
from edgegcn.train.optimiser import Optimiser
from edgegcn.train.precision import has_bfloat16
from edgegcn.train.processes import Processes
from edgegcn.train.recipe import Recipe

Objective = Callable[[nn.Module, Recipe], nn.Module]
"""Wraps a stream's network in a module that maps (features, labels, the share of the phase done) to a loss.

A step trains that module's parameters, and the loss must use them all.
"""
_ALONE_SHARE = 0.04
"""With a fused loss, the share of the clips that one stream must classify alone."""


class Classification(nn.Module):
    """With `consistency`, the second half of a batch is a second copy of the first."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        super().__init__()
        self.network, self.recipe = network, recipe

    def forward(self, features: Tensor, labels: Tensor, progress: Tensor) -> Tensor:
        recipe = self.recipe
        if recipe.mixup:
            # Features are blended, where keypoints would blend a missing joint into a place.
            concentration = torch.full((len(labels) // recipe.copies,), float(recipe.mixup), device=labels.device)
            shares = torch.distributions.Beta(concentration, concentration, validate_args=False).sample()
            shares = shares.repeat(recipe.copies)
            features = features.lerp(features.roll(1, 0), shares.view(-1, 1, 1, 1, 1))
        logits = self.network(features).float()
        targets = (labels[:, None] == torch.arange(logits.shape[1], device=labels.device)).float()
        targets += (labels[:, None] == logits.shape[1]) / logits.shape[1]  # Unknown movement is past the last class.
        if recipe.mixup:
            targets = targets.lerp(targets.roll(1, 0), shares[:, None])
        losses = functional.cross_entropy(logits, targets, reduction="none", label_smoothing=recipe.label_smoothing)
        if recipe.distrust:
            # It grows over half of the phase, since a network that has learnt little cannot judge a label.
            losses = losses * _trust(logits.detach(), targets, recipe.distrust * (2 * progress).clamp(max=1))
        return losses.mean() + (recipe.consistency * _disagreement(logits, targets) if recipe.consistency else 0)


def _trust(logits: Tensor, targets: Tensor, distrust: Tensor) -> Tensor:
    """A weight for each clip's loss, which is low if the network finds its label unlikely. Their mean is 1."""
    believed = (logits.softmax(1) * targets).sum(1).clamp(min=1e-6)
    weights = believed / (believed + distrust)
    return weights / weights.mean()


def _disagreement(logits: Tensor, targets: Tensor) -> Tensor:
    """The copies' mean divergence from each other. A mirror or a live window may have given one another label."""
    first, second = logits.log_softmax(1).chunk(2)
    alike = torch.eq(*targets.chunk(2)).all(1)
    return (((first.exp() - second.exp()) * (first - second)).sum(1) * alike).mean() / 2


class _Fused(nn.Module):
    """Every stream as one network, whose features are theirs side by side."""

    weights: Tensor

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.networks = nn.ModuleList(model.networks)
        self.channels = [network.channels for network in model.networks]
        self.register_buffer("weights", model.fusion_weights[:, None, None], persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        streams = zip(self.networks, features.split(self.channels, -1), strict=True)
        logits = torch.stack([network(own).float() for network, own in streams])
        # Some clips are left to one stream, so that an export of fewer streams still works.
        draws = torch.rand_like(logits[..., :1])
        is_alone = torch.rand_like(draws[0]) < _ALONE_SHARE
        return (torch.where(is_alone, draws == draws.amax(0), self.weights) * logits).sum(0)


class Step:
    """One update of every stream. It never waits for a GPU, so the host prepares the next batch meanwhile."""

    def __init__(
        self, model: Model, objective: Objective, recipe: Recipe, processes: Processes, compiled: bool
    ) -> None:
        self._fuses = recipe.fused_loss and objective is Classification
        networks: list[nn.Module] = [_Fused(model)] if self._fuses else [*model.networks]
        self.objectives = nn.ModuleList(objective(network, recipe) for network in networks).to(processes.device)
        self.optimiser = Optimiser(self.objectives, recipe)
        self._features = model.features
        self._losses = [processes.sharing_gradients(module) for module in self.objectives]
        self._autocast = torch.autocast(processes.device.type, torch.bfloat16, has_bfloat16(processes.device))
        if compiled:
            for module in self._losses:
                module.compile(dynamic=False)

    def __call__(self, keypoints: Tensor, labels: Tensor, rate: float, progress: float = 1.0) -> Tensor:
        """Learn from one batch, and give each stream's loss. Only one loss's activations are held at a time."""
        done = torch.full((), progress, device=labels.device)  # A plain number would be compiled anew at each step.
        # With the frames innermost in memory, every stream's features are made as its input norm reads them.
        keypoints = keypoints.permute(1, 3, 4, 0, 2).contiguous().permute(3, 0, 4, 1, 2)
        streams, losses = self._features(keypoints), []
        for loss_of, features in zip(self._losses, [torch.cat(streams, -1)] if self._fuses else streams, strict=True):
            with self._autocast:
                loss = loss_of(features, labels, done)
            loss.backward()
            losses.append(loss.detach())
        self.optimiser.step(rate)
        return torch.stack(losses).expand(len(streams))
