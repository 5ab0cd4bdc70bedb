"""Plain ONNX exports of a model: what a user would get without our lowering."""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from edgegcn.export.onnx_graph import OPSET
from edgegcn.export.quiet import quiet
from edgegcn.models.blocks import Block
from edgegcn.models.layers.basic import Projection
from edgegcn.models.layers.spatial import SimilarityLayer
from edgegcn.models.network import Model, StreamNetwork


def plain_forms(model: Model) -> dict[str, Model]:
    """The model as it was trained and, for `lite` and the 2s-AGCN family, as it would usually be written."""
    config, forms = model.config, {"trained": model}
    extras = config.attention or config.temporal_extension or config.temporal != "convolution"
    if config.joint_width:
        forms["Linear"] = _rewritten(model, ChannelsLast)
    elif config.graph in ("adaptive", "tanh") and not extras:
        forms["Conv2d"] = _rewritten(model, ChannelsFirst)
    return forms


def _rewritten(model: Model, form: Callable[[StreamNetwork], nn.Module]) -> Model:
    rewritten = copy.deepcopy(model)
    for name, network in zip(model.config.streams, model.networks, strict=True):
        rewritten.streams[name] = form(network).eval()
    return rewritten


def export_plain(model: Model, batch: int, out: Path) -> None:
    """For one batch size, so that every shape is a constant. With `dynamo`, the graph is no faster."""
    wanted = model.config.clip_format
    example = torch.zeros(batch, *wanted.shape(wanted.persons))
    torch.onnx.register_custom_op_symbolic("aten::mT", _transposed, OPSET)
    with quiet(), torch.no_grad():
        torch.onnx.export(model, (example,), out, input_names=["keypoints"], opset_version=OPSET, dynamo=False)


def _transposed(graph: Any, value: Any) -> Any:
    """The exporter lacks `Tensor.mT`."""
    *leading, rows, columns = range(value.type().dim())
    return graph.op("Transpose", value, perm_i=[*leading, columns, rows])


def _normalised(norm: nn.BatchNorm1d, features: Tensor) -> Tensor:
    """[person, frame, joint, channel]"""
    clips, persons, frames, joints, channels = features.shape
    x = norm(features.transpose(1, 2).reshape(clips, -1, norm.num_features))
    return x.view(clips, frames, persons, joints, channels).transpose(1, 2).flatten(0, 1)


class ChannelsLast(StreamNetwork):
    """A stream of `lite` on [person, joint, frame, channel], with `Linear` for every layer of its encoder."""

    def __init__(self, network: StreamNetwork) -> None:
        nn.Module.__init__(self)
        self.input_norm, self.encoder = network.input_norm, network.encoder
        self.blocks, self.classifier = network.blocks, network.classifier

    def pooled(self, features: Tensor) -> Tensor:
        assert self.encoder is not None
        x = self.encoder.embed(_normalised(self.input_norm, features).transpose(1, 2)).relu()
        for layer in self.encoder.convolutions:
            gathered = (layer.graph.T @ x.flatten(2)).view(x.shape)
            x = (x + layer.norm(layer.own(x) + layer.neighbours(gathered))).relu()
        x = self.encoder.merge(x.transpose(1, 2).flatten(2)).relu()[:, None]
        for block in self.blocks:
            x = block(x)
        return x.mean((1, 2)).view(*features.shape[:2], -1)


class ChannelsFirst(StreamNetwork):
    """A stream's network on [person, channel, frame, joint], with `Conv2d` for every layer."""

    def __init__(self, network: StreamNetwork) -> None:
        nn.Module.__init__(self)
        self.input_norm, self.classifier = network.input_norm, network.classifier
        self.blocks = nn.Sequential(*map(_Block, network.blocks))

    def forward(self, features: Tensor) -> Tensor:
        x = self.blocks(_normalised(self.input_norm, features).permute(0, 3, 1, 2).contiguous())
        return self.classifier(x.mean((2, 3)).view(*features.shape[:2], -1).mean(1))


class _Block(nn.Module):
    def __init__(self, block: Block) -> None:
        super().__init__()
        self.spatial = spatial = block.spatial
        assert isinstance(spatial, SimilarityLayer)
        self.source, self.destination = _conv(spatial.source), _conv(spatial.destination)
        self.mix, self.down = _projection(spatial.mix), _projection(spatial.shortcut)
        self.temporal = nn.Sequential(_conv(block.temporal, block.stride), _norm(block.temporal_norm))
        self.shortcut = _projection(block.shortcut, block.stride)

    def forward(self, x: Tensor) -> Tensor:
        (rows, channels, frames, joints), subsets = x.shape, self.spatial.subsets
        source, destination = (embed(x).view(rows, subsets, -1, joints) for embed in (self.source, self.destination))
        graphs = self.spatial.graphs(source.transpose(2, 3) @ destination / source.shape[2])
        gathered = (x.reshape(rows, 1, channels * frames, joints) @ graphs).view(rows, -1, frames, joints)
        z = self.temporal((self.mix(gathered) + self.down(x)).relu())
        return (z if self.shortcut is None else z + self.shortcut(x)).relu()


def _projection(layer: nn.Module | None, stride: int = 1) -> nn.Module | None:
    return nn.Sequential(_conv(layer.linear, stride), _norm(layer.norm)) if isinstance(layer, Projection) else layer


def _conv(layer: nn.Linear | nn.Conv2d, stride: int = 1) -> nn.Conv2d:
    weight = layer.weight.view(*layer.weight.shape[:2], -1, 1)
    outputs, inputs, taps, _ = weight.shape
    conv = nn.Conv2d(inputs, outputs, (taps, 1), (stride, 1), (taps // 2, 0))
    conv.load_state_dict({"weight": weight, "bias": layer.bias})
    return conv


def _norm(layer: nn.BatchNorm1d) -> nn.BatchNorm2d:
    norm = nn.BatchNorm2d(layer.num_features, layer.eps)
    norm.load_state_dict(layer.state_dict())
    return norm
