"""The twins of the ops that a block is made of.

Each layer is one grouped convolution, into which a runtime fuses the bias, the shortcut and the ReLU.
Graphs are [R, stream, subset, source joint, destination joint].
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from edgegcn.export import ops
from edgegcn.export.cpu_graph.builder import Activations, Value
from edgegcn.export.folding import widen


def _links(op: ops.Links, x: Activations) -> Value:
    own, count, joints = x.streams, x.stream_count, x.joints
    others, weight = op.others[0], op.input_weight[own, :, : x.channels]
    width, types = op.type_weight.shape[1:]

    def hidden(layer: int, values: Value) -> Value:
        return (values.apply("Elu") @ op.hidden_weight[own, layer] + op.hidden_bias[own, layer, None]).apply("Elu")

    def outer(layer: int, values: Value) -> Value:
        return values @ op.outer_weight[own, layer] + op.outer_bias[own, layer, None]

    def pairs(layer: int, nodes: Value) -> Value:
        receivers, senders = outer(layer, nodes), outer(layer + 1, nodes)
        both = receivers.rows(count, joints, 1, width) + senders.rows(count, 1, joints, width)
        return both.rows(count, joints * joints, width)

    sampled = x.value.take(2, torch.arange(0, x.frames, op.frame_step)).rows(count, weight[0, ..., 0].numel(), joints)
    nodes = hidden(0, sampled.permute(0, 1, 3, 2) @ weight.transpose(1, 2).flatten(1, 2) + op.input_bias[own, None])
    edges = hidden(1, pairs(0, nodes)).rows(count, joints, joints, width)
    incoming = (others.mT / (joints - 1) @ edges).rows(count, joints, width)
    nodes = hidden(2, outer(2, nodes) + outer(5, incoming))
    logits = hidden(3, pairs(3, nodes)) @ op.type_weight[own] + op.type_bias[own, None]
    by_type = logits.rows(count, joints, joints, types).permute(0, 1, 4, 3, 2).apply("Softmax", axis=2)
    linked = by_type.narrow(2, 1, types) * others[..., 0] + (1 - others[..., 0])
    return linked / linked.sum(3) * op.gain[own, None, None, None]


def _similarity(op: ops.Similarity, x: Activations) -> Value:
    def with_bias(weight: Tensor, bias: Tensor) -> Tensor:
        return torch.cat([weight[x.streams, ..., : x.channels], bias[x.streams, ..., None]], 3).double()

    def embedded(by: Tensor, biased: bool) -> Value:
        rows = by.flatten(1, 2)
        values = _conv(x.value, rows[..., :-1], rows[..., -1] if biased else None)
        return values.rows(*by.shape[:2], by.shape[2] * x.frames, x.joints)

    source = with_bias(op.source_weight, op.source_bias)
    streams, subsets, embedding, inputs = source.shape
    destination = with_bias(op.destination_weight, op.destination_bias) / (embedding * x.frames)
    # The sources' bias adds the same to every source, which a softmax over them ignores.
    biased = op.activation == "tanh"
    if inputs < embedding:  # The input itself is then the shorter embedding.
        kept = inputs if biased else inputs - 1
        destination = source.mT[:, :, :kept] @ destination
        source = torch.eye(kept, inputs).expand(streams, subsets, -1, -1)
    products = embedded(source, biased).permute(0, 1, 2, 4, 3) @ embedded(destination, True)
    activated = products.apply("Tanh") if op.activation == "tanh" else products.apply("Softmax", axis=3)
    return activated * op.scale[x.streams] + op.fixed[x.streams]


def _graph_conv(op: ops.GraphConv, x: Activations, graphs: Value | None = None) -> Activations:
    weight, bias = op.weight[x.streams, ..., : x.channels], op.bias[x.streams]
    _, outputs, subsets, _ = weight.shape
    if op.fixed is not None:
        fixed = widen(op.fixed[x.streams], subsets, axis=1)[None]
        own = None if graphs is None else graphs.apply("Pad", [0, 0, op.fixed.shape[1]] + [0] * 7)
        graphs = x.value.emit.constant(fixed) if own is None else own + fixed
    assert graphs is not None
    earlier = x.value.apply("Pad", [0, 0, op.delay, 0, 0, 0, -op.delay, 0]) if op.delay else x.value
    gathered, weight = _gathered(x._replace(value=earlier), graphs, subsets), weight.flatten(2)
    by_joint = bias.shape[2] > 1
    y = _conv(gathered, weight) + bias.flatten(0, 1)[:, None] if by_joint else _conv(gathered, weight, bias)
    y = y + _projected(x, op.shortcut) if op.residual else y
    return x._replace(value=y.relu() if op.relu else y, channels=outputs)


def _gathered(x: Activations, graphs: Value, subsets: int) -> Value:
    """`x` aggregated over each subset: [R, stream * subset * channel, frame, joint]."""
    if x.stream_count > 1:
        gathered = x.value.rows(x.stream_count, 1, x.channels * x.frames, x.joints) @ graphs
        return gathered.rows(x.stream_count * subsets * x.channels, x.frames, x.joints)
    # OpenVINO convolves with the channels last, and drops these transposes. It sees through the first only in 3D.
    poses = x.value.rows(x.channels, x.frames * x.joints).permute(0, 2, 1).rows(x.frames, x.joints, x.channels)
    gathered = graphs.permute(0, 1, 4, 2, 3).apply("Reshape", [-1, 1, x.joints * subsets, x.joints]) @ poses
    return gathered.rows(x.frames, x.joints, subsets * x.channels).permute(0, 3, 1, 2)


def _gates(op: ops.Gates, y: Activations) -> Activations:
    def gate(means: Value, weight: Tensor, bias: Tensor, pads: tuple[int, int] = (0, 0)) -> Value:
        return _conv(means, weight[y.streams], bias[y.streams], pads=pads * 2).apply("Sigmoid") + 1.0

    def by_channel(by_stream: Value) -> Value:
        streams = torch.arange(y.stream_count).repeat_interleave(y.channels)
        return by_stream.take(1, streams) if y.stream_count > 1 else by_stream

    joint_weight, frame_weight = op.joint_weight[:, None, :, None], op.frame_weight[:, None]
    poses = y.value * by_channel(gate(y.value.mean(2), joint_weight, op.joint_bias, (0, joint_weight.shape[-1] // 2)))
    means = poses.mean(3)
    frames = by_channel(gate(means, frame_weight, op.frame_bias, (frame_weight.shape[-1] // 2, 0)))
    hidden = _conv((means * frames).mean(2), op.squeeze_weight[y.streams], op.squeeze_bias[y.streams]).relu()
    return y._replace(value=poses * (frames * gate(hidden, op.excite_weight, op.excite_bias)))


def _temporal_conv(op: ops.TemporalConv, y: Activations, x: Activations | None = None) -> Activations:
    weight, bias = op.weight[y.streams, 0], op.bias[y.streams]
    _, outputs, _, taps = weight.shape
    if x is y and op.shortcut is None:  # The shortcut is then part of the middle tap.
        weight, x = weight + torch.eye(outputs)[..., None] * (torch.arange(taps) == taps // 2), None
    if y.joints == 1:  # Its frames lie along the last axis, which is the one that runtimes vectorise.
        z = _conv(y.value, weight[..., None, :], bias, strides=[1, op.stride], pads=[0, taps // 2] * 2)
    else:
        z = _conv(y.value, weight, bias, strides=[op.stride, 1], pads=[taps // 2, 0] * 2)
    return _finished(op, y._replace(value=z, channels=outputs, frames=math.ceil(y.frames / op.stride)), x)


def multi_scale(chain: Sequence[ops.TemporalConv], y: Activations, x: Activations | None = None) -> Activations:
    """The convolutions into ST-GCN++'s branches, along them and out, less the padding that the kernels need."""
    assert y.stream_count == 1
    into, along, out = chain
    padded, frames = along.weight.shape[2], math.ceil(y.frames / along.stride)
    real = torch.cat([torch.arange(width) + group * padded for group, width in enumerate(along.widths)])
    inside = _conv(y.value, into.weight[y.streams, 0, real], into.bias[y.streams, real]).relu()
    branches, start = [], 0
    for group, (width, dilation) in enumerate(zip(along.widths, along.dilations, strict=True)):
        weight = along.weight[y.streams, group, :width, :width]
        bias = along.bias[y.streams, group * padded :][:, :width]
        branches.append(_branch(inside.narrow(1, start, start + width), weight, bias, along.stride, dilation))
        start += width
    joined = y.value.emit.joined(branches, axis=1).relu()
    z = _conv(joined, out.weight[y.streams, 0][:, :, real], out.bias[y.streams])
    return _finished(out, y._replace(value=z, frames=frames), x)


def _branch(value: Value, weight: Tensor, bias: Tensor, stride: int, dilation: int) -> Value:
    reach, strides = weight.shape[-1] // 2, [stride, 1]
    if dilation == ops.MAX_POOL:
        value = value.apply("MaxPool", kernel_shape=[2 * reach + 1, 1], strides=strides, pads=[reach, 0] * 2)
        return _conv(value, weight[..., reach], bias)
    if not weight[..., :reach].any() and not weight[..., reach + 1 :].any():
        return _conv(value, weight[..., reach], bias, strides=strides)
    return _conv(value, weight, bias, strides=strides, dilations=[dilation, 1], pads=[reach * dilation, 0] * 2)


def _finished(op: ops.TemporalConv, z: Activations, x: Activations | None) -> Activations:
    """With the shortcut from `x`, if there is one, and the ReLU."""
    value = z.value if x is None else z.value + _projected(x, op.shortcut, op.shortcut_stride)
    return z._replace(value=value.relu())


def _projected(x: Activations, weight: Tensor | None, stride: int = 1) -> Value:
    return x.value if weight is None else _conv(x.value, weight[x.streams, :, : x.channels], strides=[stride, 1])


def _conv(value: Value, weight: Tensor, bias: Tensor | None = None, **window: Any) -> Value:
    """`weight` is [stream, output, input], and then any taps along the third axis, and along the fourth."""
    kernel = weight.flatten(0, 1)[(..., *[None] * (5 - weight.ndim))]
    return value.apply("Conv", kernel, None if bias is None else bias.flatten(), group=len(weight), **window)


TWINS: dict[type, Callable[..., Activations | Value]] = {
    ops.Links: _links,
    ops.Similarity: _similarity,
    ops.GraphConv: _graph_conv,
    ops.Gates: _gates,
    ops.TemporalConv: _temporal_conv,
}
