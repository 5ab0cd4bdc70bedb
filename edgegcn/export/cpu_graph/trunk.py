"""Walking the ops between the features and the head."""

from typing import Any

from edgegcn.export import ops
from edgegcn.export.cpu_graph.blocks import TWINS, multi_scale
from edgegcn.export.cpu_graph.builder import Activations, Value
from edgegcn.export.cpu_graph.features import Inputs
from edgegcn.export.cpu_graph.frame_vectors import frame_vectors
from edgegcn.export.program import Program
from edgegcn.models.config import ModelConfig

CACHED_FLOATS = 600_000
"""How much the first graph convolutions may gather for the streams to run side by side. Measured with 1 MB of L2."""


def stream_groups(program: Program) -> list[range]:
    """The streams that run side by side: all of them in a small model, and one at a time in a large one."""
    config, count = program.config, len(program.config.streams)
    subsets = max((op.weight.shape[2] for op in program.ops if isinstance(op, ops.GraphConv)), default=0)
    gathered = count * subsets * config.widths[0] * config.frames * len(config.layout)
    if config.joint_width or (gathered <= CACHED_FLOATS and config.temporal != "multi-scale"):
        return [range(count)]
    return [range(stream, stream + 1) for stream in range(count)]


def last_activations(program: Program, inputs: list[Inputs]) -> Activations:
    """The last activations of one group of streams."""
    config, first = program.config, program.ops[0]
    if isinstance(first, ops.FrameVectors):
        return _walk(program, {1: frame_vectors(first, inputs, config.frames)}, len(program.ops))[len(program.ops)]

    # Streams differ in their channels until the first graph convolution, so they are joined after it.
    joined_at = 1 + next(step for step, op in enumerate(program.ops) if isinstance(op, ops.GraphConv))
    parts = [_walk(program, {0: _entered(run, config)}, joined_at) for run in inputs]
    needed = [value for value, step in program.last_uses().items() if value <= joined_at <= step]
    values = {value: _joined([part[value] for part in parts]) for value in needed}
    return _walk(program, values, len(program.ops))[len(program.ops)]


def _walk(program: Program, values: dict[int, Any], until: int) -> dict[int, Any]:
    """Add to `values` the result of each step after the last one that it holds, and before `until`."""
    while (step := max(values)) < until:
        op, inputs = program.ops[step], [values[value] for value in program.wiring[step]]
        if isinstance(op, ops.TemporalConv) and program.config.temporal == "multi-scale":
            # This op and the next two are one layer, and the last of them takes the block's shortcut.
            chain: Any = program.ops[step : step + 3]
            values[step + 3] = multi_scale(chain, *inputs, *(values[value] for value in program.wiring[step + 2][1:]))
        else:
            values[step + 1] = TWINS[type(op)](op, *inputs)
    return values


def _entered(inputs: Inputs, config: ModelConfig) -> Activations:
    value, streams, channels = inputs
    joints, count = len(config.layout), streams.stop - streams.start
    value = value.rows(count * channels, joints, config.frames).permute(0, 1, 3, 2)
    return Activations(value, streams, channels, config.frames, joints)


def _joined(parts: list[Any]) -> Activations | Value:
    """The activations or the graphs of neighbouring streams, side by side."""
    first, last = parts[0], parts[-1]
    if isinstance(first, Value):
        return first.emit.joined(parts, axis=1)
    value = first.value.emit.joined([part.value for part in parts], axis=1)
    return first._replace(value=value, streams=slice(first.streams.start, last.streams.stop))
