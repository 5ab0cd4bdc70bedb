"""The program as one flat graph of standard ONNX operators, in the form that CPU runtimes run fastest.

Every op has a twin here that writes its nodes directly. A traced graph would have several times as many nodes, and
would take seconds to export.
"""

import math

import onnx_ir as ir
import torch

from edgegcn.export import ops
from edgegcn.export.cpu_graph.builder import Builder, Value
from edgegcn.export.cpu_graph.features import stream_inputs
from edgegcn.export.cpu_graph.trunk import last_activations, stream_groups
from edgegcn.export.onnx_graph import OPSET
from edgegcn.export.program import Program

_IR_VERSION = 8
"""The oldest that has our operator set."""


@torch.no_grad()
def cpu_graph(program: Program) -> ir.Model:
    """From `keypoints` [batch, persons, T, V, C] to `logits` [batch, classes]. Empty slots may be left out."""
    config, emit = program.config, Builder()
    slots, *person = config.clip_format.shape(config.persons)
    source = ir.val("keypoints", ir.DataType.FLOAT, ["batch", "persons" if slots > 1 else 1, *person])
    keypoints = Value(emit, source)
    groups = list(stream_inputs(program.features, keypoints, stream_groups(program)))
    pooled = [last_activations(program, inputs).value.apply("GlobalAveragePool") for inputs in groups]
    scores = _head(program.head, emit.joined(pooled, axis=1), keypoints)
    logits = (scores + _zero_from([inputs.value for group in groups for inputs in group])).onnx
    logits.name, logits.dtype, logits.shape = "logits", ir.DataType.FLOAT, ir.Shape(["batch", len(config.labels)])
    constants = list(emit.constants.values())
    graph = ir.Graph(
        [source], [logits], nodes=emit.nodes, initializers=constants, opset_imports={"": OPSET}, name="edgegcn"
    )
    return ir.Model(graph, ir_version=_IR_VERSION, producer_name="edgegcn")


def _head(op: ops.Head, pooled: Value, keypoints: Value) -> Value:
    weight, emit = op.weight.flatten(0, 1), pooled.emit
    if len(op.bias) == 1:
        return pooled.rows(len(weight)) @ weight + op.bias[0]
    by_person = pooled.apply("Reshape", emit("Concat", keypoints.apply("Shape", end=2), [len(weight)], axis=0))
    bias = emit("Gather", op.bias, keypoints.apply("Shape", start=1, end=2) - [1])
    return by_person.apply("ReduceSum", [1], keepdims=0) @ weight + bias


def _zero_from(features: list[Value]) -> Value:
    """A zero that depends on all the features, so that they stay in FP32 when OpenVINO runs the rest in BF16.

    It spares whatever reaches the output without passing a convolution or a matrix product. BF16 would round a
    coordinate to under three digits, which is more than most joints move in a frame.
    """
    corners = [value.apply("Slice", [0] * 5, [1] * 5) for value in features]
    return (sum(corners[1:], corners[0]) > math.inf).to_float().apply("Reshape", [1])
