"""Pooling, classification and the fusion of streams and persons. The twin of `ops.Head`."""

import triton
import triton.language as tl


@triton.jit
def pool(
    x: tl.tensor,
    weight: tl.tensor,  # FP32 [STREAMS, CHANNELS, CLASSES]
    shares: tl.tensor,  # FP32 [person, STREAMS, SLICES, channel tile, CLASSES]
    STREAMS: tl.constexpr,
    ROWS: tl.constexpr,
    CHANNELS: tl.constexpr,
    CLASSES: tl.constexpr,
    SLICES: tl.constexpr,
    STEPS: tl.constexpr,
    ROW_TILE: tl.constexpr,
    CHANNEL_TILE: tl.constexpr,
    CLASS_TILE: tl.constexpr,
) -> None:
    tile, part, pair = tl.program_id(0), tl.program_id(1), tl.program_id(2)
    x += pair.to(tl.int64) * (ROWS * CHANNELS)
    weight += pair % STREAMS * (CHANNELS * CLASSES)
    shares += (pair.to(tl.int64) * SLICES + part) * (CHANNELS // CHANNEL_TILE * CLASSES)
    store_share(x, weight, shares, tile, part, ROWS, CHANNELS, CLASSES, STEPS, ROW_TILE, CHANNEL_TILE, CLASS_TILE)


@triton.jit
def store_share(
    x: tl.tensor,
    weight: tl.tensor,
    shares: tl.tensor,
    tile: tl.tensor,
    part: tl.tensor,
    ROWS: tl.constexpr,
    CHANNELS: tl.constexpr,
    CLASSES: tl.constexpr,
    STEPS: tl.constexpr,
    ROW_TILE: tl.constexpr,
    CHANNEL_TILE: tl.constexpr,
    CLASS_TILE: tl.constexpr,
) -> None:
    """What one slice of a stream's rows, in one tile of channels, adds to the logits."""
    channel = tile * CHANNEL_TILE + tl.arange(0, CHANNEL_TILE)
    total = tl.zeros((ROW_TILE, CHANNEL_TILE), tl.float32)
    for step in range(STEPS):
        row = (part * STEPS + step) * ROW_TILE + tl.arange(0, ROW_TILE)[:, None]
        total += tl.load(x + row * CHANNELS + channel[None, :], row < ROWS, 0.0).to(tl.float32)
    mean = tl.sum(total, 0)[:, None] * (1.0 / ROWS)
    shares += tile * CLASSES
    for start in range(0, CLASSES, CLASS_TILE):
        label = start + tl.arange(0, CLASS_TILE)
        at = channel[:, None] * CLASSES + label[None, :]
        weights = tl.load(weight + at, label[None, :] < CLASSES, 0.0)
        tl.store(shares + label, tl.sum(mean * weights, 0), label < CLASSES)


@triton.jit
def fuse(
    shares: tl.tensor,
    bias: tl.tensor,  # FP32 [persons - 1, CLASSES]
    logits: tl.tensor,  # FP32 [clip, CLASSES]
    persons: tl.tensor,
    SLOTS: tl.constexpr,
    SHARES_A_PERSON: tl.constexpr,
    CLASSES: tl.constexpr,
    SHARE_TILE: tl.constexpr,
    CLASS_TILE: tl.constexpr,
) -> None:
    """Sum one clip's shares."""
    clip = tl.program_id(2).to(tl.int64)
    count = persons * SHARES_A_PERSON
    label = tl.program_id(0) * CLASS_TILE + tl.arange(0, CLASS_TILE)
    shares += clip * count * CLASSES
    total = tl.zeros((SHARE_TILE, CLASS_TILE), tl.float32)
    for start in range(0, SLOTS * SHARES_A_PERSON, SHARE_TILE):
        share = start + tl.arange(0, SHARE_TILE)[:, None]
        total += tl.load(shares + share * CLASSES + label[None, :], (share < count) & (label[None, :] < CLASSES), 0.0)
    constant = tl.load(bias + (persons - 1) * CLASSES + label, label < CLASSES, 0.0)
    tl.store(logits + clip * CLASSES + label, tl.sum(total, 0) + constant, label < CLASSES)
