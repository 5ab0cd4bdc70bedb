"""The temporal convolution. The twin of `ops.TemporalConv`."""

import triton
import triton.language as tl

from edgegcn.kernels.epilogue import add_shortcut, relu


def dilation_codes(dilations: tuple[int, ...]) -> int:
    """Pack each group's dilation into the kernel's DILATION_CODES, four bits a group."""
    assert len(dilations) < 8 and max(dilations) < 16
    return sum(dilation << 4 * group for group, dilation in enumerate(dilations))


@triton.jit
def temporal_conv(
    y: tl.tensor,
    x: tl.tensor,
    weight: tl.tensor,  # FP16 [STREAMS, GROUPS, TAPS, CHANNELS / GROUPS, OUTPUTS]
    shortcut: tl.tensor,
    bias: tl.tensor,  # FP32 [STREAMS, GROUPS * OUTPUTS]
    z: tl.tensor,
    STREAMS: tl.constexpr,
    FRAMES: tl.constexpr,
    JOINTS: tl.constexpr,
    CHANNELS: tl.constexpr,
    GROUPS: tl.constexpr,
    OUTPUTS: tl.constexpr,
    TAPS: tl.constexpr,
    STRIDE: tl.constexpr,
    DILATION_CODES: tl.constexpr,
    POOLED_GROUP: tl.constexpr,
    SHORTCUT: tl.constexpr,
    SHORTCUT_FRAMES: tl.constexpr,
    SHORTCUT_STRIDE: tl.constexpr,
    SHORTCUT_INPUTS: tl.constexpr,
    PHASES: tl.constexpr,
    ROW_TILE: tl.constexpr,
    INPUT_TILE: tl.constexpr,
    OUTPUT_TILE: tl.constexpr,
    SHORTCUT_TILE: tl.constexpr,
) -> None:
    """One implicit matrix product, with a row for each (frame, joint) and all taps along the inner axis.

    With PHASES above 1, a row stands for that many successive frames, side by side. Their taps overlap, so one
    read of y serves them all, for the price of a few zero weights.
    """
    ROWS_IN: tl.constexpr = FRAMES * JOINTS
    ROWS_OUT: tl.constexpr = (FRAMES + STRIDE - 1) // STRIDE * JOINTS
    INPUTS: tl.constexpr = CHANNELS // GROUPS
    TILES_A_TAP: tl.constexpr = INPUTS // INPUT_TILE
    pair = tl.program_id(2)
    stream = pair % STREAMS
    group = tl.program_id(0) // (OUTPUTS // OUTPUT_TILE) if GROUPS > 1 else 0
    reach = (DILATION_CODES >> 4 * group) % 16 * JOINTS
    row = tl.program_id(1) * ROW_TILE + tl.arange(0, ROW_TILE)[:, None]
    column = tl.program_id(0) * OUTPUT_TILE + tl.arange(0, OUTPUT_TILE)[None, :]
    centre = row // JOINTS * (PHASES * STRIDE * JOINTS) + row % JOINTS
    inner = tl.arange(0, INPUT_TILE)
    y += pair.to(tl.int64) * (ROWS_IN * CHANNELS) + group * INPUTS
    wide = tl.arange(0, PHASES * OUTPUT_TILE)[None, :]
    lag = wide // OUTPUT_TILE * STRIDE
    weight += (stream * GROUPS + group) * (TAPS * INPUTS * OUTPUTS) + tl.program_id(0) * OUTPUT_TILE - group * OUTPUTS
    columns = weight + wide % OUTPUT_TILE - lag * (INPUTS * OUTPUTS)
    total = tl.zeros((ROW_TILE, PHASES * OUTPUT_TILE), tl.float32)
    if POOLED_GROUP >= 0 and group == POOLED_GROUP:
        for start in range(0, INPUTS, INPUT_TILE):
            largest = tl.load(y + centre * CHANNELS + start + inner[None, :], centre < ROWS_IN, 0.0)
            for tap in tl.static_range(TAPS):
                near = centre + (tap - TAPS // 2) * JOINTS
                exists = (near >= 0) & (near < ROWS_IN)
                values = tl.load(y + near * CHANNELS + start + inner[None, :], exists, float("-inf"))
                largest = tl.maximum(largest, values, propagate_nan=tl.PropagateNan.ALL)
            total = tl.dot(largest, tl.load(columns + (TAPS // 2 * INPUTS + start + inner[:, None]) * OUTPUTS), total)
    else:
        for step in range((TAPS + (PHASES - 1) * STRIDE) * TILES_A_TAP):
            tapped = centre + (step // TILES_A_TAP - TAPS // 2) * reach
            channel = step % TILES_A_TAP * INPUT_TILE + inner[None, :]
            tile = tl.load(y + tapped * CHANNELS + channel, (tapped >= 0) & (tapped < ROWS_IN), 0.0)
            at = columns + (step * INPUT_TILE + inner[:, None]) * OUTPUTS
            own_tap = step // TILES_A_TAP - lag
            weights = tl.load(at, (own_tap >= 0) & (own_tap < TAPS), 0.0) if PHASES > 1 else tl.load(at)
            total = tl.dot(tile, weights, total)
    if PHASES > 1:
        total = tl.permute(tl.reshape(total, (ROW_TILE, PHASES, OUTPUT_TILE)), 1, 0, 2)
        total = tl.reshape(total, (PHASES * ROW_TILE, OUTPUT_TILE))
        tall = tl.arange(0, PHASES * ROW_TILE)[:, None]
        row = tl.program_id(1) * ROW_TILE + tall % ROW_TILE
        row = (row // JOINTS * PHASES + tall // ROW_TILE) * JOINTS + row % JOINTS
    inside = row < ROWS_OUT
    x += pair.to(tl.int64) * (SHORTCUT_FRAMES * JOINTS * SHORTCUT_INPUTS)
    x_rows = x + (row // JOINTS * (SHORTCUT_STRIDE * JOINTS) + row % JOINTS) * SHORTCUT_INPUTS
    WIDTH: tl.constexpr = GROUPS * OUTPUTS
    shortcut += stream * (SHORTCUT_INPUTS * WIDTH)
    total = add_shortcut(total, x_rows, inside, shortcut, column, SHORTCUT, WIDTH, SHORTCUT_INPUTS, SHORTCUT_TILE)
    total = relu(total + tl.load(bias + stream * WIDTH + column))
    tl.store(z + pair.to(tl.int64) * (ROWS_OUT * WIDTH) + row * WIDTH + column, total.to(tl.float16), inside)
