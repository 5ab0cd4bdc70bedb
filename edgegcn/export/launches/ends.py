"""The launches that begin and end every network."""

import math

import torch
from triton import cdiv, next_power_of_2

from edgegcn.export import ops
from edgegcn.export.launches.call import Argument, Buffer, Call
from edgegcn.export.launches.packing import MAX_SLICES, pad, padded, sizes_of, slices_of
from edgegcn.kernels import features, head
from edgegcn.kernels.normalisation import normalisation_code
from edgegcn.models.config import MAX_ASPECT, STREAMS

_CLASS_TILE = 16


def feature_calls(op: ops.Features) -> tuple[list[Call], Buffer]:
    """The launch that writes every stream's input, and its output."""
    arguments, sizes = feature_inputs(op)
    out = Buffer((sizes["STREAMS"], sizes["FRAMES"], sizes["JOINTS"], sizes["CHANNELS"]))
    if sizes["CHANNELS"] > features.NARROW.value:
        widths = map(op.config.channels, op.config.streams)
        out.narrow_streams = sum(1 << stream for stream, width in enumerate(widths) if width <= features.NARROW.value)
    channel_tile = next_power_of_2(sizes["CHANNELS"])
    frame_tile = max(1, 4096 // (sizes["JOINT_TILE"] * channel_tile))
    slices, steps = slices_of(sizes["FRAMES"], frame_tile, MAX_SLICES, least_steps=2)
    sizes |= {"STEPS": steps, "FRAME_TILE": frame_tile, "CHANNEL_TILE": channel_tile}
    sizes["FRAME_STEP"] = op.config.frame_step
    return [Call(features.features, (slices, sizes["STREAMS"], 1), [*arguments, out, "persons"], sizes, warps=8)], out


def feature_inputs(op: ops.Features) -> tuple[list[Argument], dict[str, int]]:
    """The first arguments and the constants of any kernel that computes features."""
    config, layout, channels = op.config, op.config.layout, padded(op.channels)
    sizes = sizes_of(Buffer((len(config.streams), config.frames, len(layout), channels)))
    lines = map(layout.index, (*(layout.spine or [layout.centre] * 2), *(layout.shoulders or [layout.centre] * 2)))
    sizes |= zip(("SPINE_FROM", "SPINE_TO", "SHOULDERS_FROM", "SHOULDERS_TO"), lines, strict=True)
    sizes |= zip(("IMAGE_WIDTH", "IMAGE_HEIGHT"), config.image_size or (0, 0), strict=True)
    sizes |= {
        "STREAM_CODES": features.stream_codes([STREAMS[name] for name in config.streams]),
        "SLOTS": config.persons,
        "DIMENSIONS": config.dimensions,
        "VALUES": config.clip_format.channels,
        "NORMALISATION": normalisation_code(config.normalisation),
        "MAX_ASPECT": MAX_ASPECT,
        "CENTRE": layout.index(layout.centre),
    }
    parents = pad(torch.tensor(layout.bone_parents, dtype=torch.int32), sizes["JOINT_TILE"])
    return ["keypoints", parents, pad(op.scale.mT, channels), pad(op.shift.mT, channels)], sizes


def head_calls(op: ops.Head, x: Buffer) -> list[Call]:
    """The launches from the last activations to the logits."""
    streams, frames, joints, channels = x.shape
    classes, row_tile, channel_tile = op.bias.shape[1], 64, math.gcd(channels, 64)
    slices, steps = slices_of(frames * joints, row_tile, MAX_SLICES // 2)
    shares = Buffer((streams, slices, channels // channel_tile, classes), torch.float32)
    sizes = sizes_of(x) | {
        "ROWS": frames * joints,
        "CLASSES": classes,
        "SLICES": slices,
        "STEPS": steps,
        "ROW_TILE": row_tile,
        "CHANNEL_TILE": channel_tile,
        "CLASS_TILE": _CLASS_TILE,
    }
    grid = (channels // channel_tile, slices, streams)
    return [Call(head.pool, grid, [x, pad(op.weight, channels, classes), shares], sizes), fuse_call(op, shares)]


def fuse_call(op: ops.Head, shares: Buffer) -> Call:
    """The launch that adds up a clip's shares of the logits. `shares` has the classes on its last axis."""
    slots, classes = op.bias.shape
    count = math.prod(shares.shape[:-1])
    sizes = {
        "SLOTS": slots,
        "SHARES_A_PERSON": count,
        "CLASSES": classes,
        "SHARE_TILE": min(128, next_power_of_2(slots * count)),
        "CLASS_TILE": _CLASS_TILE,
    }
    return Call(
        head.fuse, (cdiv(classes, _CLASS_TILE), 1, 1), [shares, op.bias, "logits", "persons"], sizes, per="clip"
    )
