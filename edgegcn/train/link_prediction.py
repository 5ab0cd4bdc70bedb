"""The decoder that teaches the link encoder, by predicting each next frame: equations 4 and 5 of Xu et al."""

import torch
from torch import Tensor, nn

from edgegcn.models.layers.links import LINK_TYPES, LinkEncoder, on_pairs
from edgegcn.models.network import StreamNetwork
from edgegcn.train.recipe import Recipe

PRIOR = (0.95, 0.025, 0.025)
"""How often a pair of joints has no link, and each type of link."""
VARIANCE = 5e-3
"""Of the prediction, for inputs of unit variance."""


class LinkDecoder(nn.Module):
    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.nodes = nn.ModuleList(nn.Linear(channels, width) for _ in range(LINK_TYPES))
        self.edges = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(LINK_TYPES))
        self.memory = nn.GRU(width + channels, width, batch_first=True)
        self.displacement = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, channels))

    def messages(self, x: Tensor, links: Tensor) -> Tensor:
        """From x [person, joint, frame, channel] and links [person, receiver, sender, type] to equation 5's p."""
        incoming = []
        for kind, (node, edge) in enumerate(zip(self.nodes, self.edges, strict=True)):
            assert isinstance(edge, nn.Linear)
            pairs = on_pairs(edge, node(x).tanh().transpose(1, 2)).tanh()
            incoming.append(torch.einsum("nrs,ntrsw->nrtw", links[..., kind], pairs))
        return torch.cat([torch.stack(incoming).sum(0), x], -1)

    def forward(self, x: Tensor, links: Tensor) -> Tensor:
        """Each frame's prediction of the next."""
        states, _ = self.memory(self.messages(x, links).flatten(0, 1))
        return x + self.displacement(states).view(x.shape)


def link_loss(encoder: LinkEncoder, decoder: LinkDecoder, x: Tensor) -> Tensor:
    """The prediction's squared error plus the links' divergence from the prior, for each joint."""
    logits, sampled = encoder.logits(x), x[:, :, :: encoder.frame_step]
    predicted = decoder(sampled[:, :, :-1], encoder.links(logits))
    error = (predicted - sampled[:, :, 1:]).square().sum() / (2 * VARIANCE)
    ratio = logits.log_softmax(-1) - logits.new_tensor(PRIOR).log()
    return (error + (logits.softmax(-1) * ratio * encoder.others).sum()) / (x.shape[0] * x.shape[1])


class LinkPrediction(nn.Module):
    """The objective of the phase before classification. The decoder is dropped when it ends."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        super().__init__()
        assert isinstance(network, StreamNetwork) and network.links is not None
        self.encoder = network.links
        self.decoder = LinkDecoder(network.channels, network.links.types.in_features)
        self._normalised = network.normalised

    def forward(self, features: Tensor, labels: Tensor, progress: Tensor) -> Tensor:
        with torch.no_grad():
            x = self._normalised(features)
        # For each value, so that the recipe's rate suits any clip length and stream.
        return link_loss(self.encoder, self.decoder, x) * VARIANCE / x[0, 0, :: self.encoder.frame_step].numel()
