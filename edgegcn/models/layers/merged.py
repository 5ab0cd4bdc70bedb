"""The layers of `lite`, which merges a frame's joints into one vector before it mixes frames.

The encoder works on [joint, channel, every frame of the batch]. A CPU trains that about twice as fast as a layout
whose last axis is the few channels.
"""

from torch import Tensor, nn

from edgegcn.models.layers.basic import ChannelNorm, Projection
from edgegcn.models.layers.graphs import spatial_graph
from edgegcn.models.layers.temporal import FrameConv
from edgegcn.skeleton.layout import Layout

GRAPH_CONVOLUTIONS = 2


class FrameGraphConv(nn.Module):
    """relu(x + norm(own(x) + neighbours(x gathered over a learned graph))), within each frame."""

    def __init__(self, width: int, layout: Layout) -> None:
        super().__init__()
        self.graph = nn.Parameter(spatial_graph(layout)[1:].mean(0))  # [source joint, destination joint]
        self.own = nn.Linear(width, width)
        self.neighbours = nn.Linear(width, width, bias=False)
        self.norm = ChannelNorm(width)

    def forward(self, x: Tensor) -> Tensor:
        gathered = (self.graph.T @ x.flatten(1)).view(x.shape)
        mixed = _pointwise(self.own, x).baddbmm(self.neighbours.weight.expand(len(x), -1, -1), gathered)
        return self.norm.channels_first(mixed).add_(x).relu_()


class FrameEncoder(nn.Module):
    """From [person, joint, frame, channel] to [person, 1, frame, outputs]. No frame depends on another."""

    def __init__(self, layout: Layout, channels: int, width: int, outputs: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.embed = Projection(channels, width)
        self.convolutions = nn.ModuleList(FrameGraphConv(width, layout) for _ in range(GRAPH_CONVOLUTIONS))
        self.dropout = nn.Dropout(dropout)
        self.merge = Projection(len(layout) * width, outputs)

    @property
    def graphs(self) -> list[Tensor]:
        return [layer.graph for layer in self.convolutions if isinstance(layer, FrameGraphConv)]

    def forward(self, x: Tensor) -> Tensor:
        persons, _, frames, _ = x.shape
        x = _pointwise(self.embed.linear, x.permute(1, 3, 0, 2).flatten(2))
        x = self.embed.norm.channels_first(x).relu_()
        for convolution in self.convolutions:
            x = convolution(x)
        vectors = self.merge.norm.channels_first(_pointwise(self.merge.linear, x.flatten(0, 1)[None])).relu_()
        return self.dropout(vectors[0].T.contiguous()).view(persons, 1, frames, -1)


class TemporalBlock(nn.Module):
    """relu(x + norm(convolution over frames)), where the shortcut keeps every `stride`th frame."""

    def __init__(self, width: int, taps: int, stride: int) -> None:
        super().__init__()
        self.stride = stride
        self.temporal = FrameConv(width, taps, stride)
        self.temporal_norm = ChannelNorm(width)

    def forward(self, x: Tensor, links: None = None) -> Tensor:
        return (x[:, :, :: self.stride] + self.temporal_norm(self.temporal(x))).relu_()


def _pointwise(linear: nn.Linear, x: Tensor) -> Tensor:
    return linear.bias[:, None].baddbmm(linear.weight.expand(len(x), -1, -1), x)
