"""Lowering a model to ops: stack the streams' layers, wire them together, and fold in the empty person slots."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from edgegcn.export import lower_layers
from edgegcn.export.folding import affine, widen
from edgegcn.export.ops import Features, FrameVectors, Gates, GraphConv, Head, Links, Op, Similarity, TemporalConv
from edgegcn.export.program import Program, Step
from edgegcn.models.blocks import Block
from edgegcn.models.layers.basic import Projection
from edgegcn.models.layers.spatial import AdaptiveGraphConv, TanhGraphConv
from edgegcn.models.network import Model


@torch.no_grad()
def lower(model: Model) -> Program:
    """The program of ops that gives `model`'s logits, with its batch norms folded and its streams side by side."""
    features = _features(model)
    trunk = _merged_trunk if model.config.joint_width else _block_trunk
    program = Program(features, trunk(model, features.channels), _head(model)).eval()
    _add_empty_slots(program, model)
    return program


def _merged_trunk(model: Model, channels: int) -> list[Step]:
    """The steps of `lite`: one vector a frame, and then convolutions over frames."""
    steps: list[Step] = []
    encoders = (lower_layers.frame_vectors(network.encoder, channels) for network in model.networks if network.encoder)
    x = _append(steps, FrameVectors, encoders, 0)
    for blocks in zip(*(network.blocks for network in model.networks), strict=True):
        x = _append(steps, TemporalConv, map(lower_layers.temporal_block, blocks), x, x)
    return steps


def _block_trunk(model: Model, channels: int) -> list[Step]:
    """The steps of a model whose blocks keep the joints apart."""
    config = model.config
    steps: list[Step] = []
    encoders = (
        lower_layers.links(network.links, config.channels(stream), channels)
        for stream, network in zip(config.streams, model.networks, strict=True)
        if network.links is not None
    )
    x, links = 0, _append(steps, Links, encoders, 0)
    for index, (inputs, outputs) in enumerate(zip((channels, *config.widths), config.widths, strict=False)):
        x = _append_block(steps, [network.block(index) for network in model.networks], x, links, inputs, outputs)
    return steps


def _features(model: Model) -> Features:
    config = model.config
    widest = max(map(config.channels, config.streams))

    def by_slot(part: Tensor, stream: str) -> Tensor:
        slots = part.view(-1, len(config.layout), config.channels(stream)).expand(config.persons, -1, -1)
        return widen(slots, widest).mT

    scale, shift = (
        torch.stack(list(map(by_slot, parts, config.streams)), 1)
        for parts in zip(*(affine(network.input_norm) for network in model.networks), strict=True)
    )
    return Features(config, scale, shift)


def _append_block(steps: list[Step], blocks: Sequence[Block], x: int, links: int, inputs: int, outputs: int) -> int:
    """`blocks` holds each stream's block at one depth."""
    spatial = [block.spatial for block in blocks]
    similar = [layer for layer in spatial if isinstance(layer, AdaptiveGraphConv | TanhGraphConv)]
    graphs = (
        _append(steps, Similarity, (lower_layers.similarity(layer, inputs) for layer in similar), x)
        if similar
        else links
    )
    projects = any(isinstance(layer.shortcut, Projection) for layer in spatial)
    convolutions = (lower_layers.graph_conv(layer, inputs, projects) for layer in spatial)
    y = _append(steps, GraphConv, convolutions, *([x, graphs] if graphs else [x]))
    y = _append(steps, Gates, (lower_layers.gates(block.attention, outputs) for block in blocks if block.attention), y)
    y = _append(steps, GraphConv, (lower_layers.extension(block.extension) for block in blocks if block.extension), y)
    *chain, last = zip(*map(lower_layers.temporal_convs, blocks), strict=True)
    for convolution in chain:
        y = _append(steps, TemporalConv, convolution, y)
    return _append(steps, TemporalConv, last, *([y] if blocks[0].shortcut is None else [y, x]))


def _append(steps: list[Step], op: type[Op], streams: Iterable[lower_layers.Attributes], *inputs: int) -> int:
    """Stack the streams into one op, and return its value. Where the model lacks the layer, return the input."""
    rows = list(streams)
    if not rows:
        return inputs[0]
    stacked = {
        name: torch.stack([row[name] for row in rows]) if isinstance(value, Tensor) else value
        for name, value in rows[0].items()
    }
    steps.append(Step(op(**stacked), inputs))
    return len(steps)


def _head(model: Model) -> Head:
    persons, shares = model.config.persons, model.fusion_weights
    weight = torch.stack([network.classifier.weight.T for network in model.networks])
    bias = shares @ torch.stack([network.classifier.bias for network in model.networks])
    return Head(weight=weight * shares[:, None, None] / persons, bias=bias.repeat(persons, 1))


def _add_empty_slots(program: Program, model: Model) -> None:
    """An empty slot has all-zero features whoever else is there, so what it adds to the logits is constant.

    The model itself computes it: zeros can be so far from training that any other order of rounding shows.
    """
    persons = program.config.persons
    if persons > 1:
        inputs = zip(model.networks, model.features(program.example(1)), strict=True)
        pooled = torch.cat([network.pooled(features)[0, 1:] for network, features in inputs], 1)
        empty = pooled @ program.head.weight.flatten(0, 1)
        for present in range(1, persons):
            program.head.bias[present - 1] += empty[present - 1 :].sum(0)
