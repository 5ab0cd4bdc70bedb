"""The launches of `lite`, each of which takes in several ops."""

import math
from collections.abc import Sequence

import torch
from triton import cdiv, next_power_of_2

from edgegcn.export import ops
from edgegcn.export.launches.call import Argument, Buffer, Call
from edgegcn.export.launches.ends import feature_inputs
from edgegcn.export.launches.packing import half, pad, padded, tile_for
from edgegcn.kernels.frame_chain import frame_chain, strided_blocks
from edgegcn.kernels.frame_graphs import frame_graphs
from edgegcn.kernels.tiles import Tile
from edgegcn.models.config import ModelConfig


def keypoints_of(config: ModelConfig) -> Buffer:
    """The shape and type of one person's keypoints. Launches name them as "keypoints", since the host places them."""
    return Buffer(config.clip_format.shape(1), torch.float32)


def frame_graph_calls(
    features: ops.Features, op: ops.FrameVectors, tiles: Sequence[Tile], _keypoints: Buffer
) -> tuple[list[Call], Buffer]:
    """From the keypoints to the activations that `op` is about to merge."""
    arguments, sizes = feature_inputs(features)
    tile, side, width = tiles[0], sizes["JOINT_TILE"], tile_for(op.bias.shape[2])
    frame_tile = max(1, tile.rows // width)
    out = Buffer((sizes["STREAMS"], sizes["FRAMES"], sizes["JOINTS"], width))
    arguments += [
        half(op.embed_weight.mT, sizes["CHANNELS"], width),
        half(op.graph, side, side),
        half(torch.stack([op.own_weight.mT, op.others_weight.mT], 2), width, width),
        pad(torch.cat([op.embed_bias[:, None], op.bias], 1), width),
    ]
    sizes |= {"WIDTH": width, "LAYERS": op.graph.shape[1], "FRAME_TILE": frame_tile}
    grid = (cdiv(sizes["FRAMES"], frame_tile), sizes["STREAMS"], 1)
    return [Call(frame_graphs, grid, [*arguments, out, "persons"], sizes).tiled(tile)], out


def frame_chain_calls(
    op: ops.FrameVectors, blocks: Sequence[ops.TemporalConv], head: ops.Head, tiles: Sequence[Tile], x: Buffer
) -> tuple[list[Call], Buffer]:
    """From those activations to each stream's shares of the logits."""
    streams, frames, joints, width = x.shape
    tile, channels, classes = tiles[0], padded(op.merge_bias.shape[1]), head.bias.shape[1]
    channel_tile = math.gcd(channels, 64)
    shares = Buffer((streams, channels // channel_tile, classes), torch.float32)
    weight = torch.cat([block.weight.mT for block in blocks], 1)  # [S, block, output, tap, input]
    taps = weight.shape[3]
    arguments: list[Argument] = [
        x,
        half(op.merge_weight, channels, joints, width),
        half(weight, channels, taps, channels),
        pad(torch.stack([op.merge_bias, *(block.bias for block in blocks)], 1), channels),
        pad(head.weight, channels, classes),
        Buffer((streams, 1 + len(blocks), frames, channels)),
        shares,
    ]
    sizes = {
        "STREAMS": streams,
        "FRAMES": frames,
        "INPUTS": joints * width,
        "CHANNELS": channels,
        "BLOCKS": len(blocks),
        "STRIDED": strided_blocks([block.stride for block in blocks]),
        "TAPS": taps,
        "CLASSES": classes,
        "FRAME_TILE": tile.rows,
        "INPUT_TILE": tile.inputs,
        "OUTPUT_TILE": math.gcd(channels, tile.outputs),
        "CHANNEL_TILE": channel_tile,
        "CLASS_TILE": min(64, next_power_of_2(classes)),
    }
    return [Call(frame_chain, (1, 1, streams), arguments, sizes).tiled(tile)], shares
