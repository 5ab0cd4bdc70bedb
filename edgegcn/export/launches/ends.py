"""The launches that begin and end every network."""

import math

import torch
from triton import cdiv, next_power_of_2

from edgegcn.export import ops
from edgegcn.export.launches.call import Argument, Buffer, Call
from edgegcn.export.launches.packing import MAX_SLICES, pad, padded, sizes_of, slices_of
from edgegcn.kernels import features, head
from edgegcn.models.config import MAX_ASPECT, STREAMS


def feature_calls(op: ops.Features) -> tuple[list[Call], Buffer]:
    config, layout, channels = op.config, op.config.layout, padded(op.channels)
    out = Buffer((len(config.streams), config.frames, len(layout), channels))
    sizes = sizes_of(out) | {"CHANNEL_TILE": next_power_of_2(channels)}
    frame_tile = max(1, 2048 // (sizes["JOINT_TILE"] * sizes["CHANNEL_TILE"]))
    slices, steps = slices_of(config.frames, frame_tile, 4 * MAX_SLICES)
    lines = map(layout.index, (*(layout.spine or [layout.centre] * 2), *(layout.shoulders or [layout.centre] * 2)))
    sizes |= zip(("SPINE_FROM", "SPINE_TO", "SHOULDERS_FROM", "SHOULDERS_TO"), lines, strict=True)
    sizes |= zip(("IMAGE_WIDTH", "IMAGE_HEIGHT"), config.image_size or (0, 0), strict=True)
    sizes |= {
        "STREAM_CODES": features.stream_codes([STREAMS[name] for name in config.streams]),
        "SLOTS": config.persons,
        "DIMENSIONS": config.dimensions,
        "VALUES": config.clip_format.channels,
        "NORMALISATION": features.normalisation_code(config.normalisation),
        "MAX_ASPECT": MAX_ASPECT,
        "CENTRE": layout.index(layout.centre),
        "STEPS": steps,
        "FRAME_TILE": frame_tile,
    }
    parents = pad(torch.tensor(layout.bone_parents, dtype=torch.int32), sizes["JOINT_TILE"])
    scale, shift = (pad(norm.mT, channels) for norm in (op.scale, op.shift))
    arguments: list[Argument] = ["keypoints", parents, scale, shift, out, "persons"]
    return [Call(features.features, (slices, 1, 1), arguments, sizes, warps=8)], out


def head_calls(op: ops.Head, x: Buffer) -> list[Call]:
    streams, frames, joints, channels = x.shape
    slots, classes = op.bias.shape
    row_tile, channel_tile, class_tile = 64, math.gcd(channels, 64), 16
    slices, steps = slices_of(frames * joints, row_tile, MAX_SLICES // 2)
    shares = Buffer((streams, slices, channels // channel_tile, classes), torch.float32)
    sizes = sizes_of(x) | {
        "ROWS": frames * joints,
        "CLASSES": classes,
        "SLOTS": slots,
        "SLICES": slices,
        "STEPS": steps,
        "SHARES_A_PERSON": math.prod(shares.shape[:3]),
        "ROW_TILE": row_tile,
        "CHANNEL_TILE": channel_tile,
        "CLASS_TILE": class_tile,
        "SHARE_TILE": 128,
    }
    return [
        Call(
            head.pool,
            (channels // channel_tile, slices, streams),
            [x, pad(op.weight, channels, classes), shares],
            sizes,
        ),
        Call(head.fuse, (cdiv(classes, class_tile), 1, 1), [shares, op.bias, "logits", "persons"], sizes, per="clip"),
    ]
