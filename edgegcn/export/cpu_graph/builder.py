"""Writing ONNX nodes. Only the numbers of clips and persons are unknown at export."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import onnx_ir as ir
import torch
from torch import Tensor

Operand: TypeAlias = "Value | Tensor | np.ndarray | list[int] | float"


class Builder:
    """Call it with an operator's name, inputs and attributes. Inputs that are not values become constants."""

    def __init__(self) -> None:
        self.nodes: list[ir.Node] = []
        self.constants: dict[object, ir.Value] = {}

    def __call__(self, operator: str, *inputs: "Operand | None", **attributes: Any) -> "Value":
        node = ir.node(operator, [self._input(operand) for operand in inputs if operand is not None], attributes)
        node.name = node.outputs[0].name = f"{operator}_{len(self.nodes)}"
        self.nodes.append(node)
        return Value(self, node.outputs[0])

    def constant(self, tensor: Tensor) -> "Value":
        return Value(self, self._input(tensor))

    def joined(self, parts: Sequence["Value"], axis: int) -> "Value":
        return self("Concat", *parts, axis=axis) if len(parts) > 1 else parts[0]

    def _input(self, operand: Operand) -> ir.Value:
        if isinstance(operand, Value):
            return operand.onnx
        tensor = torch.as_tensor(operand)
        array = (tensor.float() if tensor.is_floating_point() else tensor).contiguous().numpy()
        key = array.dtype, array.shape, array.tobytes()
        if key not in self.constants:
            self.constants[key] = ir.val(f"constant_{len(self.constants)}", const_value=ir.tensor(array))
        return self.constants[key]


@dataclass(frozen=True)
class Value:
    """A tensor in the graph. Its operators and methods add nodes, and reductions keep their axes."""

    emit: Builder
    onnx: ir.Value

    def __add__(self, other: Operand) -> "Value":
        return self.emit("Add", self, other)

    def __sub__(self, other: Operand) -> "Value":
        return self.emit("Sub", self, other)

    def __mul__(self, other: Operand) -> "Value":
        return self.emit("Mul", self, other)

    def __truediv__(self, other: Operand) -> "Value":
        return self.emit("Div", self, other)

    def __matmul__(self, other: Operand) -> "Value":
        return self.emit("MatMul", self, other)

    def __rmatmul__(self, other: Tensor) -> "Value":
        return self.emit("MatMul", other, self)

    def __gt__(self, other: Operand) -> "Value":
        return self.emit("Greater", self, other)

    def apply(self, operator: str, *others: "Operand | None", **attributes: Any) -> "Value":
        return self.emit(operator, self, *others, **attributes)

    def relu(self) -> "Value":
        return self.apply("Relu")

    def to_float(self) -> "Value":
        return self.apply("Cast", to=ir.DataType.FLOAT)

    def sum(self, *axes: int) -> "Value":
        return self.apply("ReduceSum", list(axes))

    def mean(self, *axes: int) -> "Value":
        return self.apply("ReduceMean", list(axes))

    def amax(self, *axes: int) -> "Value":
        return self.apply("ReduceMax", list(axes))

    def amin(self, *axes: int) -> "Value":
        return self.apply("ReduceMin", list(axes))

    def permute(self, *axes: int) -> "Value":
        return self.apply("Transpose", perm=list(axes))

    def narrow(self, axis: int, start: int, stop: int) -> "Value":
        return self.apply("Slice", [start], [stop], [axis])

    def take(self, axis: int, indices: Operand) -> "Value":
        return self.apply("Gather", indices, axis=axis)

    def rows(self, *shape: int) -> "Value":
        """Reshaped to [R, *shape], with a row for each person of each clip."""
        reshaped = self.apply("Reshape", [-1, *shape])
        # ONNX Runtime fuses an addition into a convolution only if it can see that both have the same rows.
        reshaped.onnx.shape, reshaped.onnx.dtype = ir.Shape(["rows", *shape]), ir.DataType.FLOAT
        return reshaped


class Activations(NamedTuple):
    """Some of the streams, side by side: [R, stream * channel, frame, joint]."""

    value: Value
    streams: slice
    channels: int
    """In each stream."""
    frames: int
    joints: int

    @property
    def stream_count(self) -> int:
        return self.streams.stop - self.streams.start
