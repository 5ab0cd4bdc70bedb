"""The inference ops that every model is lowered to. Each has a twin in `edgegcn.kernels` and in `cpu_graph`.

N clips of P persons make R = N * P rows. S streams run side by side, so weights lead with S.
Activations are [R, S, channel, frame, joint], which needs no transposes in ONNX.
Graphs are [R, S, subset, source joint, destination joint].
"""

from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from edgegcn.models.config import ModelConfig
from edgegcn.models.features import StreamFeatures

MAX_POOL = 0
"""In place of a dilation: the group takes each channel's largest tap, and applies only its centre weights."""


class Op(nn.Module):
    """Takes each annotated attribute by name. Tensors become FP32 buffers, and anything else is a setting."""

    FP32_CONSTANTS: tuple[str, ...] = ()
    """Those that stay FP32 in an FP16 graph."""

    def __init__(self, **attributes: Any) -> None:
        super().__init__()
        for name, value in attributes.items():
            if isinstance(value, Tensor):
                self.register_buffer(name, value.detach().float().contiguous())
            else:
                setattr(self, name, value)


class Features(Op):
    """Keypoints [N, P, T, V, C] to every stream's input, zero-padded to the widest stream's channels."""

    scale: Tensor
    """The input batch norm: [person slot, S, channel, joint]."""
    shift: Tensor

    def __init__(self, config: ModelConfig, scale: Tensor, shift: Tensor) -> None:
        super().__init__(scale=scale, shift=shift)
        self.config = config
        self.channels = scale.shape[2]
        self.streams = StreamFeatures(config)

    def forward(self, keypoints: Tensor) -> Tensor:
        persons, streams = keypoints.shape[1], []
        for stream, values in enumerate(self.streams(keypoints)):
            scale, shift = (part[:, stream, None, : values.shape[4]].mT for part in (self.scale, self.shift))
            normalised = (values * scale[:persons] + shift[:persons]).flatten(0, 1)
            streams.append(functional.pad(normalised, (0, self.channels - values.shape[4])).permute(0, 3, 1, 2))
        return torch.stack(streams, 1)


class Links(Op):
    """Activations to graphs, by two rounds of passing messages from joints to pairs of joints and back."""

    FP32_CONSTANTS = ("gain", "others")
    frame_step: int
    others: Tensor
    """[S, joint, joint, 1]: 1 for two different joints. Made in `forward`, it would tie a trace to one device."""
    input_weight: Tensor
    """[S, sampled frame, channel, width]"""
    input_bias: Tensor
    hidden_weight: Tensor
    """[S, 4, width, width]: the second layer of the first nodes, first edges, second nodes and second edges."""
    hidden_bias: Tensor
    outer_weight: Tensor
    """[S, 6, width, width]: from the first nodes to receivers, senders and the second nodes; from the second nodes
    to receivers and senders; and from the incoming messages to the second nodes."""
    outer_bias: Tensor
    type_weight: Tensor
    """[S, width, type]. Type 0 is no link, and each other type gives a graph."""
    type_bias: Tensor
    gain: Tensor
    """[S]: what each destination's sources add up to."""

    def forward(self, x: Tensor) -> Tensor:
        others = self.others[0]
        sampled = x[:, :, :, :: self.frame_step].permute(0, 1, 4, 3, 2).flatten(3)
        nodes = self._hidden(0, sampled @ self.input_weight.flatten(1, 2) + self.input_bias[:, None])
        edges = self._hidden(1, self._pairs(0, nodes)).unflatten(2, others.shape[:2])
        incoming = ((edges.float() * others).sum(3) / (len(others) - 1)).to(x.dtype)
        nodes = self._hidden(2, self._outer(2, nodes) + self._outer(5, incoming))
        logits = self._hidden(3, self._pairs(3, nodes)) @ self.type_weight + self.type_bias[:, None]
        linked = logits.float().softmax(3)[..., 1:].unflatten(2, others.shape[:2]) * others + (1 - others)
        graphs = linked / linked.sum(3, keepdim=True) * self.gain[:, None, None, None]
        return graphs.permute(0, 1, 4, 3, 2).to(x.dtype)

    def _hidden(self, layer: int, values: Tensor) -> Tensor:
        return functional.elu(functional.elu(values) @ self.hidden_weight[:, layer] + self.hidden_bias[:, layer, None])

    def _outer(self, layer: int, values: Tensor) -> Tensor:
        return values @ self.outer_weight[:, layer] + self.outer_bias[:, layer, None]

    def _pairs(self, layer: int, nodes: Tensor) -> Tensor:
        return (self._outer(layer, nodes)[:, :, :, None] + self._outer(layer + 1, nodes)[:, :, None]).flatten(2, 3)


class Similarity(Op):
    """Activations to graphs: activation(the mean product of two embeddings) * scale + fixed."""

    FP32_CONSTANTS = ("scale", "fixed")
    activation: Literal["softmax", "tanh"]
    """The softmax is over sources."""
    source_weight: Tensor
    """[S, subset, embedding, channel]"""
    source_bias: Tensor
    destination_weight: Tensor
    destination_bias: Tensor
    scale: Tensor
    """[S, subset, source joint, destination joint]"""
    fixed: Tensor

    def forward(self, x: Tensor) -> Tensor:
        source = self._embed(x, self.source_weight, self.source_bias)
        destination = self._embed(x, self.destination_weight, self.destination_bias)
        # Thousands of terms: this sum overflows FP16 on real clips.
        similarity = source.float().transpose(-1, -2) @ destination.float() / source.shape[3]
        activated = similarity.tanh() if self.activation == "tanh" else similarity.softmax(-2)
        return (activated * self.scale + self.fixed).to(x.dtype)

    @staticmethod
    def _embed(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        streams, subsets, embedding, _ = weight.shape
        embedded = weight.flatten(1, 2) @ x.flatten(3) + bias.flatten(1)[..., None]
        return embedded.view(-1, streams, subsets, embedding * x.shape[3], x.shape[4])


class GraphConv(Op):
    """The sum over subsets of weight @ (x aggregated over that subset's graph), plus a bias and a shortcut."""

    fixed: Tensor | None
    """The graphs that every person shares: [S, subset, source, destination]. A person's own follow them."""
    weight: Tensor
    """[S, output, subset, input]"""
    bias: Tensor
    """[S, output, 1 or joint]"""
    residual: bool
    shortcut: Tensor | None
    """[S, output, input], or None for the identity."""
    delay: int
    """How many frames earlier the aggregated x is. Before the first frame it is zero."""
    relu: bool

    def forward(self, x: Tensor, graphs: Tensor | None = None) -> Tensor:
        streams, outputs, subsets, inputs = self.weight.shape
        frames, joints = x.shape[3:]
        earlier = functional.pad(x, (0, 0, self.delay, 0))[:, :, :, :frames] if self.delay else x
        rows = earlier.reshape(-1, streams, 1, inputs * frames, joints)
        parts = [rows @ part for part in (self.fixed, graphs) if part is not None]
        gathered = parts[0] if len(parts) == 1 else torch.cat(parts, 2)
        y = self.weight.flatten(2) @ gathered.reshape(-1, streams, subsets * inputs, frames * joints)
        y = y.view(-1, streams, outputs, frames, joints) + self.bias[:, :, None]
        y = y + _project(x, self.shortcut) if self.residual else y
        return y.relu() if self.relu else y


class FrameVectors(Op):
    """Each frame's joints to one vector: embed them, convolve over a graph in each layer, and merge them.

    Every step ends in a ReLU. The result has a single joint: [R, S, vector, frame, 1].
    """

    embed_weight: Tensor
    """[S, width, channel]"""
    embed_bias: Tensor
    graph: Tensor
    """[S, layer, source, destination]"""
    own_weight: Tensor
    """[S, layer, output, input], with the identity shortcut added in."""
    others_weight: Tensor
    """[S, layer, output, input], for what the graph gathers."""
    bias: Tensor
    """[S, layer, output]"""
    merge_weight: Tensor
    """[S, vector, joint, width]"""
    merge_bias: Tensor

    def forward(self, x: Tensor) -> Tensor:
        x = (_project(x, self.embed_weight) + self.embed_bias[..., None, None]).relu()
        for layer in range(self.graph.shape[1]):
            gathered = (x.flatten(2, 3) @ self.graph[:, layer]).unflatten(2, x.shape[2:4])
            mixed = _project(x, self.own_weight[:, layer]) + _project(gathered, self.others_weight[:, layer])
            x = (mixed + self.bias[:, layer, :, None, None]).relu()
        frames = x.permute(0, 1, 4, 2, 3).flatten(2, 3)
        return (self.merge_weight.flatten(2) @ frames + self.merge_bias[..., None]).relu()[..., None]


class Gates(Op):
    """Scale by 1 + sigmoid(score) along joints, then frames, then channels, each scored on the result so far."""

    FP32_CONSTANTS = (
        *("joint_weight", "joint_bias", "frame_weight", "frame_bias"),
        *("squeeze_weight", "squeeze_bias", "excite_weight", "excite_bias"),
    )
    joint_weight: Tensor
    """[S, channel, tap], over the mean of the frames."""
    joint_bias: Tensor
    frame_weight: Tensor
    """[S, channel, tap], over the mean of the joints."""
    frame_bias: Tensor
    squeeze_weight: Tensor
    """[S, hidden, channel]"""
    squeeze_bias: Tensor
    excite_weight: Tensor
    """[S, channel, hidden]"""
    excite_bias: Tensor

    def forward(self, y: Tensor) -> Tensor:
        joints = self._gate(y.float().mean(3), self.joint_weight, self.joint_bias)[:, :, None, None]
        means = (y.float() @ joints.transpose(-1, -2))[..., 0] / y.shape[4]
        frames = self._gate(means, self.frame_weight, self.frame_bias)[:, :, None]
        hidden = (self.squeeze_weight @ (means * frames).mean(3, keepdim=True) + self.squeeze_bias[..., None]).relu()
        channels = 1 + (self.excite_weight @ hidden + self.excite_bias[..., None]).sigmoid()
        return y * joints.to(y.dtype) * (frames * channels)[..., None].to(y.dtype)

    @staticmethod
    def _gate(means: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        streams, _, taps = weight.shape
        return 1 + functional.conv1d(means.flatten(1, 2), weight, bias, padding=taps // 2, groups=streams).sigmoid()


class TemporalConv(Op):
    """relu(zero-padded convolution of y over frames + shortcut(x) + bias). Without x there is no shortcut."""

    weight: Tensor
    """[S, group, output, input, tap]"""
    bias: Tensor
    """[S, group * output]"""
    stride: int
    dilations: tuple[int, ...]
    """One a group."""
    widths: tuple[int, ...] = ()
    """Where there are several groups, how many channels of each are not padding."""
    shortcut: Tensor | None
    """[S, group * output, input], or None for the identity."""
    shortcut_stride: int

    def forward(self, y: Tensor, x: Tensor | None = None) -> Tensor:
        groups = len(self.dilations)
        parts = [self._group(index, part) for index, part in enumerate(y.chunk(groups, 2) if groups > 1 else [y])]
        z = parts[0] if groups == 1 else torch.cat(parts, 2)
        if x is not None:
            z = z + _project(x if self.shortcut_stride == 1 else x[:, :, :, :: self.shortcut_stride], self.shortcut)
        return z.relu()

    def _group(self, index: int, y: Tensor) -> Tensor:
        streams, groups, outputs, _, taps = self.weight.shape
        kernel = self.weight[:, index].flatten(0, 1)[..., None]
        bias = self.bias.view(streams, groups, outputs)[:, index].flatten()
        y, stride, dilation, reach = y.flatten(1, 2), (self.stride, 1), self.dilations[index], int(taps) // 2
        if dilation == MAX_POOL:
            y = functional.max_pool2d(y, (2 * reach + 1, 1), stride, (reach, 0))
            z = functional.conv2d(y, kernel[:, :, reach : reach + 1], bias, groups=streams)
        else:
            z = functional.conv2d(y, kernel, bias, stride, (reach * dilation, 0), (dilation, 1), streams)
        return z.unflatten(1, (streams, outputs))


class Head(Op):
    """Pool over frames and joints, classify, and sum over streams and persons, all in FP32."""

    weight: Tensor
    """[S, channel, class], with the fusion weights and the mean over person slots folded in."""
    bias: Tensor
    """[persons present - 1, class], with the constant that the empty slots give folded in."""

    def forward(self, x: Tensor, persons: int) -> Tensor:
        by_person = x.float().flatten(3).mean(3).flatten(1) @ self.weight.flatten(0, 1)
        # Never index from the end: TensorRT leaves a negative index on a dynamic axis undefined.
        return by_person.view(-1, persons, self.bias.shape[1]).sum(1) + self.bias[persons - 1]


def _project(x: Tensor, weight: Tensor | None) -> Tensor:
    return x if weight is None else (weight @ x.flatten(3)).unflatten(3, x.shape[3:])
