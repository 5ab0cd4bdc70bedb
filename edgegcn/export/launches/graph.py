"""The launches that make graphs from similarity, and that convolve over graphs."""

import math
from collections.abc import Sequence

import torch
from triton import cdiv

from edgegcn.export import ops
from edgegcn.export.launches.call import Argument, Buffer, Call
from edgegcn.export.launches.packing import (
    MAX_SLICES,
    UNREAD,
    half,
    pad,
    padded,
    shortcut_of,
    sizes_of,
    slices_of,
    tile_for,
)
from edgegcn.kernels.graph_conv import graph_conv
from edgegcn.kernels.similarity import adjacency, similarity
from edgegcn.kernels.tiles import Tile


def similarity_calls(op: ops.Similarity, tiles: Sequence[Tile], x: Buffer) -> tuple[list[Call], Buffer]:
    streams, frames, joints, channels = x.shape
    _, subsets, embedding, _ = op.source_weight.shape
    tile, side, width = tiles[0], tile_for(joints), padded(embedding)
    frame_tile, subset_tile = max(1, tile.rows // side), math.gcd(subsets, tile.subsets)
    slices, steps = slices_of(frames, frame_tile, MAX_SLICES, tile.steps)
    shares = Buffer((streams, subsets, slices, side, side), torch.float32)
    graphs = Buffer((streams, subsets, side, side))
    sizes = sizes_of(x) | {
        "SUBSETS": subsets,
        "EMBEDDING": width,
        "TERMS": embedding * frames,
        "TANH": op.activation == "tanh",
        "SLICES": slices,
        "STEPS": steps,
        "SUBSET_TILE": subset_tile,
        "FRAME_TILE": frame_tile,
        "CHANNEL_TILE": math.gcd(channels, tile.inputs),
        "EMBEDDING_TILE": math.gcd(width, tile.outputs),
        "DESTINATION_TILE": 16,
    }
    weight = half(torch.stack([op.source_weight.mT, op.destination_weight.mT], 3), channels, 2, width)
    bias = pad(torch.stack([op.source_bias, op.destination_bias], 2), width)
    priors = pad(torch.stack([op.scale, op.fixed], 2), side, side)
    grid = (subsets // subset_tile, slices, streams)
    calls = [Call(similarity, grid, [x, weight, bias, priors, shares if slices > 1 else graphs], sizes).tiled(tile)]
    if slices > 1:
        calls.append(Call(adjacency, (side // 16, subsets, streams), [shares, priors, graphs], sizes))
    return calls, graphs


def graph_conv_calls(
    op: ops.GraphConv, tiles: Sequence[Tile], x: Buffer, graphs: Buffer | None = None
) -> tuple[list[Call], Buffer]:
    streams, frames, joints, inputs = x.shape
    side, outputs = tile_for(joints), padded(op.weight.shape[1])
    tile = next((tile for tile in tiles if _aggregating_saves_work(tile, joints, inputs)), tiles[-1])
    destinations = min(tile.joints or side, side)
    frame_tile, output_tile = max(1, tile.rows // destinations), math.gcd(outputs, tile.outputs)
    y = Buffer((streams, frames, joints, outputs))
    kind, shortcut = shortcut_of(op.shortcut, x if op.residual else None, outputs)
    sizes = sizes_of(x) | {
        "FIXED_SUBSETS": 0 if op.fixed is None else op.fixed.shape[1],
        "OWN_SUBSETS": 0 if graphs is None else graphs.shape[1],
        "OUTPUTS": outputs,
        "DELAY": op.delay,
        "SHORTCUT": kind,
        "BIAS_JOINTS": op.bias.shape[2],
        "RELU": op.relu,
        "FRAME_TILE": frame_tile,
        "DESTINATION_TILE": destinations if tile.joints else 0,
        "INPUT_TILE": math.gcd(inputs, tile.inputs),
        "OUTPUT_TILE": output_tile,
    }
    fixed = UNREAD if op.fixed is None else half(op.fixed.mT, side, side)
    weight = half(op.weight.permute(0, 2, 3, 1), inputs, outputs)
    arguments: list[Argument] = [x, fixed, graphs or UNREAD, weight, shortcut, pad(op.bias.mT, outputs), y]
    grid = (outputs // output_tile * cdiv(joints, destinations), cdiv(frames, frame_tile), streams)
    return [Call(graph_conv, grid, arguments, sizes).tiled(tile)], y


def _aggregating_saves_work(tile: Tile, joints: int, inputs: int) -> bool:
    """Whether the tile aggregates before it projects, and so pads fewer joints or aggregates no more channels."""
    side = tile_for(joints)
    return bool(tile.joints) and (padded(joints) < side or (tile.joints == side and inputs <= tile.outputs))
