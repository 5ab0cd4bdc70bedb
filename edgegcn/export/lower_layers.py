"""Each layer of one stream as the attributes of ops. `channels` is the input's width, padded to the widest stream's."""

from typing import Any

import torch
from torch import Tensor, nn

from edgegcn.export.folding import affine, fold, fold_before, scaled, widen
from edgegcn.export.ops import MAX_POOL
from edgegcn.models.blocks import Block
from edgegcn.models.layers.attention import Attention
from edgegcn.models.layers.basic import Projection
from edgegcn.models.layers.links import ACTIONAL_WEIGHT, LinkEncoder
from edgegcn.models.layers.merged import FrameEncoder, FrameGraphConv, TemporalBlock
from edgegcn.models.layers.spatial import AdaptiveGraphConv, GraphLayer, StaticGraphConv, TanhGraphConv
from edgegcn.models.layers.temporal import BRANCHES, DILATIONS, MultiScale, TemporalExtension

Attributes = dict[str, Any]
_CLOSED = -100.0
"""A bias whose sigmoid is zero, for a gate that is switched off."""


def links(encoder: LinkEncoder, inputs: int, channels: int) -> Attributes:
    """Each perceptron's batch norm moves into the layers that read it."""
    stages = (encoder.first_nodes, encoder.first_edges, encoder.second_nodes, encoder.second_edges)
    first_nodes, first_edges, second_nodes, second_edges = stages
    from_incoming, from_nodes = second_nodes.first.weight.chunk(2, 1)
    outer = [
        *(fold_before(first_nodes.norm, weight) for weight in (*first_edges.first.weight.chunk(2, 1), from_nodes)),
        *(fold_before(second_nodes.norm, weight) for weight in second_edges.first.weight.chunk(2, 1)),
        fold_before(first_edges.norm, from_incoming),
    ]
    outer_weight, outer_bias = (torch.stack(parts) for parts in zip(*outer, strict=True))
    outer_bias[[0, 2, 3]] += torch.stack([stage.first.bias for stage in stages[1:]])
    type_weight, type_bias = fold_before(second_edges.norm, encoder.types.weight)
    return {
        "frame_step": encoder.frame_step,
        "others": encoder.others,
        "input_weight": widen(first_nodes.first.weight.T.unflatten(0, (-1, inputs)), channels, axis=1),
        "input_bias": first_nodes.first.bias,
        "hidden_weight": torch.stack([stage.second.weight.T for stage in stages]),
        "hidden_bias": torch.stack([stage.second.bias for stage in stages]),
        "outer_weight": outer_weight,
        "outer_bias": outer_bias,
        "type_weight": type_weight,
        "type_bias": type_bias + encoder.types.bias,
        "gain": torch.tensor(ACTIONAL_WEIGHT),
    }


def similarity(layer: AdaptiveGraphConv | TanhGraphConv, channels: int) -> Attributes:
    attributes: Attributes
    if isinstance(layer, AdaptiveGraphConv):
        attributes = {"activation": "softmax", "scale": layer.mask, "fixed": (layer.fixed + layer.offset) * layer.mask}
    else:
        attributes = {"activation": "tanh", "scale": layer.gain.expand_as(layer.graph), "fixed": layer.graph}
    for name, embed in (("source", layer.source), ("destination", layer.destination)):
        attributes[f"{name}_weight"] = widen(embed.weight, channels).unflatten(0, (layer.subsets, -1))
        attributes[f"{name}_bias"] = embed.bias.unflatten(0, (layer.subsets, -1))
    return attributes


def graph_conv(layer: GraphLayer, channels: int, projects: bool) -> Attributes:
    """`projects` says that another stream's shortcut is a projection, so that an identity must be one too."""
    weight, bias = fold(layer.mix.linear, layer.mix.norm)
    shortcut, shortcut_bias = _shortcut(layer.shortcut)
    if projects:
        shortcut = widen(torch.eye(len(bias)).double() if shortcut is None else shortcut, channels)
    bias, fixed = (bias + shortcut_bias)[:, None], None
    if isinstance(layer, StaticGraphConv):
        bias, fixed = bias + (layer.joint_bias() * affine(layer.mix.norm)[0]).T, layer.weighted_graph()
    weight = widen(weight.unflatten(1, (layer.subsets, -1)), channels)
    ending = {"residual": layer.shortcut is not None, "shortcut": shortcut, "relu": True}
    return {"fixed": fixed, "weight": weight, "bias": bias, "delay": 0} | ending


def extension(layer: TemporalExtension) -> Attributes:
    weight, bias = fold(layer.mix.linear, layer.mix.norm)
    weight = weight.unflatten(1, (len(layer.graph), -1))
    ending = {"residual": True, "shortcut": None, "relu": False}
    return {"fixed": layer.graph, "weight": weight, "bias": bias[:, None], "delay": 1} | ending


def frame_vectors(encoder: FrameEncoder, channels: int) -> Attributes:
    embed_weight, embed_bias = fold(encoder.embed.linear, encoder.embed.norm)
    merge_weight, merge_bias = fold(encoder.merge.linear, encoder.merge.norm)
    layers = [_frame_graph_conv(layer) for layer in encoder.convolutions if isinstance(layer, FrameGraphConv)]
    return {name: torch.stack([layer[name] for layer in layers]) for name in layers[0]} | {
        "embed_weight": widen(embed_weight, channels),
        "embed_bias": embed_bias,
        "merge_weight": merge_weight.unflatten(1, (-1, len(embed_bias))),
        "merge_bias": merge_bias,
    }


def _frame_graph_conv(layer: FrameGraphConv) -> Attributes:
    own, bias = fold(layer.own, layer.norm)
    others = layer.neighbours.weight * affine(layer.norm)[0][:, None]
    return {"graph": layer.graph, "own_weight": own + torch.eye(len(own)), "others_weight": others, "bias": bias}


def temporal_block(block: TemporalBlock) -> Attributes:
    weight, bias = fold(block.temporal, block.temporal_norm)
    return _temporal_conv(weight[None, :, :, 0], bias, block.stride) | {"shortcut_stride": block.stride}


def gates(layer: Attention, channels: int) -> Attributes:
    attributes = {}
    for name, scorer in (("joint", layer.spatial), ("frame", layer.temporal)):
        attributes[f"{name}_weight"] = torch.zeros(channels, 1) if scorer is None else scorer.weight[0]
        attributes[f"{name}_bias"] = torch.tensor(_CLOSED) if scorer is None or scorer.bias is None else scorer.bias[0]
    for name, linear, shape in (("squeeze", layer.squeeze, (1, channels)), ("excite", layer.excite, (channels, 1))):
        attributes[f"{name}_weight"] = torch.zeros(shape) if linear is None else linear.weight
        attributes[f"{name}_bias"] = torch.full(shape[:1], _CLOSED) if linear is None else linear.bias
    return attributes


def temporal_convs(block: Block) -> list[Attributes]:
    """A chain of convolutions. The last takes the block's shortcut."""
    if isinstance(block.temporal, MultiScale):
        chain = _multi_scale(block.temporal, block.temporal_norm)
    else:
        weight, bias = fold(block.temporal, block.temporal_norm)
        chain = [_temporal_conv(weight[None, :, :, 0], bias, block.stride)]
    shortcut, shortcut_bias = _shortcut(block.shortcut)
    chain[-1] |= {"shortcut": shortcut, "shortcut_stride": block.stride, "bias": chain[-1]["bias"] + shortcut_bias}
    return chain


def _multi_scale(layer: MultiScale, last_norm: nn.BatchNorm1d) -> list[Attributes]:
    """Into the branches, along them as the groups of one convolution, and out. Each is padded to the same width."""
    width = -(-layer.widths[0] // 16) * 16

    def spread(tensor: Tensor, axis: int = 0) -> Tensor:
        return torch.cat([widen(branch, width, axis) for branch in tensor.split(layer.widths, axis)], axis)

    norms = list(zip(*(part.split(layer.widths) for part in affine(layer.joined_norm)), strict=True))
    # The pointwise branch takes its batch norm and ReLU at once, and then only has frames skipped.
    into = zip(fold(layer.narrow.linear, layer.narrow.norm), scaled(layer.pointwise, *norms[-1]), strict=True)
    into_weight, into_bias = (spread(torch.cat(parts)) for parts in into)
    along, biases = torch.zeros(BRANCHES, width, width, 3).double(), []
    for branch, convolution in enumerate(layer.convolutions):
        weight, bias = scaled(convolution, *norms[branch])
        along[branch, : len(bias), : len(bias)] = weight[:, :, 0]
        biases.append(bias)
    pooled_scale, pooled_shift = norms[-2]
    along[-2, :, :, 1], along[-1, :, :, 1] = widen(pooled_scale, width).diag(), torch.eye(width)
    along_bias = spread(torch.cat([*biases, pooled_shift, torch.zeros_like(pooled_shift)]))
    out_weight, out_bias = fold(layer.transform, last_norm)
    return [
        _temporal_conv(into_weight[None, :, :, None], into_bias),
        _temporal_conv(along, along_bias, layer.stride, (*DILATIONS, MAX_POOL, 1)) | {"widths": tuple(layer.widths)},
        _temporal_conv(spread(out_weight, 1)[None, :, :, None], out_bias),
    ]


def _temporal_conv(weight: Tensor, bias: Tensor, stride: int = 1, dilations: tuple[int, ...] = (1,)) -> Attributes:
    return {
        "weight": weight,
        "bias": bias,
        "stride": stride,
        "dilations": dilations,
        "shortcut": None,
        "shortcut_stride": 1,
    }


def _shortcut(layer: nn.Module | None) -> tuple[Tensor | None, Tensor | float]:
    return fold(layer.linear, layer.norm) if isinstance(layer, Projection) else (None, 0.0)
