"""From a program to the kernel launches that compute it, with its weights packed as the kernels read them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

from torch import nn

from edgegcn.export import ops
from edgegcn.export.launches import ends, gates, graph, links, merged, temporal
from edgegcn.export.launches.call import Buffer, Call
from edgegcn.export.program import Program
from edgegcn.kernels.tiles import Tile, Tiles

Launched = tuple[list[Call], Buffer]
"""Some launches, and the buffer that holds their result."""
_UNTILED: dict[type, Callable[..., Launched]] = {
    ops.Features: ends.feature_calls,
    ops.Links: links.link_calls,
    ops.Gates: gates.gate_calls,
}
_TILED: dict[type, tuple[str, Callable[..., Launched]]] = {
    ops.Similarity: ("similarity", graph.similarity_calls),
    ops.GraphConv: ("graph_conv", graph.graph_conv_calls),
    ops.TemporalConv: ("temporal_conv", temporal.temporal_conv_calls),
}


@dataclass(frozen=True)
class Layer:
    """A part of a program that has a choice of tiles."""

    kernel: str
    launcher: Callable[..., Launched]
    """Takes the tiles to choose from, and then the inputs."""
    inputs: Sequence[Buffer]
    weight_shape: Sequence[int]
    """For one stream."""
    stride: int = 1

    @property
    def name(self) -> str:
        """The key of a tuned tile. Layers that share it do like work."""
        *inputs, weights = ("x".join(map(str, shape)) for shape in (*(x.shape for x in self.inputs), self.weight_shape))
        return f"{self.kernel} {' '.join(inputs)} by {weights}" + (f" stride {self.stride}" if self.stride > 1 else "")

    @property
    def cost(self) -> int:
        """Roughly in proportion to its arithmetic."""
        return math.prod(self.weight_shape) * self.inputs[0].shape[1]

    def calls(self, tiles: Tiles, tile: Tile | None = None) -> Launched:
        """With `tile`, or else with the table's own choice."""
        tile = tile or tiles.tuned.get(self.name)
        return self.launcher([tile] if tile else tiles.defaults_for(self.kernel), *self.inputs)


def op_calls(op: nn.Module, tiles: Tiles, *inputs: Buffer) -> Launched:
    """One op's launches, given the buffers that hold its inputs."""
    layer = _layer_of(op, inputs)
    return layer.calls(tiles) if layer else _UNTILED[type(op)](op, *inputs)


def program_calls(program: Program, tiles: Tiles) -> list[Call]:
    """Every launch, from the keypoints to the logits."""
    return [call for _, calls in _parts(program, tiles) for call in calls]


def program_layers(program: Program, tiles: Tiles) -> list[Layer]:
    """The parts that can be tuned, in order."""
    return [layer for layer, _ in _parts(program, tiles) if layer]


def _parts(program: Program, tiles: Tiles) -> Iterator[tuple[Layer | None, list[Call]]]:
    if isinstance(program.ops[0], ops.FrameVectors):
        yield from _merged_parts(program, tiles)
        return
    values: list[Buffer] = []
    for op, wires in zip((program.features, *program.ops), ((), *program.wiring), strict=True):
        inputs = [values[wire] for wire in wires]
        calls, output = op_calls(op, tiles, *inputs)
        values.append(output)
        yield _layer_of(op, inputs), calls
    yield None, ends.head_calls(program.head, values[-1])


def _merged_parts(program: Program, tiles: Tiles) -> Iterator[tuple[Layer | None, list[Call]]]:
    vectors, blocks = cast(ops.FrameVectors, program.ops[0]), cast(list[ops.TemporalConv], list(program.ops[1:]))
    launcher = partial(merged.frame_graph_calls, program.features, vectors)
    graphs = Layer("frame_graphs", launcher, [merged.keypoints_of(program.config)], vectors.own_weight.shape[1:])
    calls, joints = graphs.calls(tiles)
    yield graphs, calls
    launcher = partial(merged.frame_chain_calls, vectors, blocks, program.head)
    chain = Layer("frame_chain", launcher, [joints], (len(blocks), *blocks[0].weight.shape[2:]))
    calls, shares = chain.calls(tiles)
    yield chain, calls
    yield None, [ends.fuse_call(program.head, shares)]


def _layer_of(op: nn.Module, inputs: Sequence[Buffer]) -> Layer | None:
    if type(op) not in _TILED:
        return None
    kernel, launcher = _TILED[type(op)]
    weight = op.get_buffer("source_weight" if isinstance(op, ops.Similarity) else "weight")
    stride = op.stride if isinstance(op, ops.TemporalConv) else 1
    return Layer(kernel, partial(launcher, op), inputs, weight.shape[1:], stride)
