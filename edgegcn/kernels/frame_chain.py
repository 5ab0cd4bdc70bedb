"""All of `lite` after its graph convolutions: the merging of joints, every temporal block, and the pooling.

Each of these is too small to be worth a launch, so one block takes a stream of one person through them all. A layer
leaves its result in global memory, where it stays in cache, and a barrier lets the block's other warps read it.
"""

import triton
import triton.language as tl

from edgegcn.kernels.epilogue import relu
from edgegcn.kernels.head import store_share


def strided_blocks(strides: list[int]) -> int:
    """The kernel's STRIDED: a bit for each block whose stride is 2."""
    assert set(strides) <= {1, 2}
    return sum((stride - 1) << block for block, stride in enumerate(strides))


@triton.constexpr_function
def _frames_after(frames: int, strided: int, blocks: int) -> int:
    return -(-frames >> (strided % (1 << blocks)).bit_count())


@triton.constexpr_function
def _frame_tile(frames: int, most: int) -> int:
    return min(most, max(8, 1 << (frames - 1).bit_length()))


@triton.jit
def frame_chain(
    x: tl.tensor,  # FP16 [person, STREAMS, FRAMES, INPUTS]
    merge_weight: tl.tensor,  # FP16 [STREAMS, CHANNELS, INPUTS]
    weight: tl.tensor,  # FP16 [STREAMS, BLOCKS, CHANNELS, TAPS * CHANNELS]
    bias: tl.tensor,  # FP32 [STREAMS, 1 + BLOCKS, CHANNELS], the merge's first
    classifier: tl.tensor,  # FP32 [STREAMS, CHANNELS, CLASSES]
    layers: tl.tensor,  # FP16 [person, STREAMS, 1 + BLOCKS, FRAMES, CHANNELS]
    shares: tl.tensor,  # FP32 [person, STREAMS, channel tile, CLASSES]
    STREAMS: tl.constexpr,
    FRAMES: tl.constexpr,
    INPUTS: tl.constexpr,
    CHANNELS: tl.constexpr,
    BLOCKS: tl.constexpr,
    STRIDED: tl.constexpr,
    TAPS: tl.constexpr,
    CLASSES: tl.constexpr,
    FRAME_TILE: tl.constexpr,
    INPUT_TILE: tl.constexpr,
    OUTPUT_TILE: tl.constexpr,
    CHANNEL_TILE: tl.constexpr,
    CLASS_TILE: tl.constexpr,
) -> None:
    pair = tl.program_id(2).to(tl.int64)
    stream = tl.program_id(2) % STREAMS
    y = layers + pair * ((1 + BLOCKS) * FRAMES * CHANNELS)
    bias += stream * ((1 + BLOCKS) * CHANNELS)
    _layer(
        x + pair * (FRAMES * INPUTS), merge_weight + stream * (CHANNELS * INPUTS), bias, y,
        FRAMES, INPUTS, CHANNELS, 1, 1, False, FRAME_TILE, INPUT_TILE, OUTPUT_TILE,
    )  # fmt: skip
    for block in tl.static_range(BLOCKS):
        _layer(
            y, weight + (stream * BLOCKS + block) * (CHANNELS * TAPS * CHANNELS), bias + (1 + block) * CHANNELS,
            y + FRAMES * CHANNELS, _frames_after(FRAMES, STRIDED, block), CHANNELS, CHANNELS,
            TAPS, 1 + (STRIDED >> block) % 2, True, FRAME_TILE, INPUT_TILE, OUTPUT_TILE,
        )  # fmt: skip
        y += FRAMES * CHANNELS
    ROWS: tl.constexpr = _frames_after(FRAMES, STRIDED, BLOCKS)
    ROW_TILE: tl.constexpr = _frame_tile(ROWS, 64)
    classifier += stream * (CHANNELS * CLASSES)
    shares += pair * (CHANNELS // CHANNEL_TILE * CLASSES)
    for tile in range(CHANNELS // CHANNEL_TILE):
        store_share(
            y, classifier, shares, tile, 0,
            ROWS, CHANNELS, CLASSES, (ROWS + ROW_TILE - 1) // ROW_TILE, ROW_TILE, CHANNEL_TILE, CLASS_TILE,
        )  # fmt: skip


@triton.jit
def _layer(
    x: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    y: tl.tensor,
    FRAMES: tl.constexpr,
    INPUTS: tl.constexpr,
    OUTPUTS: tl.constexpr,
    TAPS: tl.constexpr,
    STRIDE: tl.constexpr,
    RESIDUAL: tl.constexpr,
    MOST_FRAMES: tl.constexpr,
    INPUT_TILE: tl.constexpr,
    OUTPUT_TILE: tl.constexpr,
) -> None:
    """A convolution over frames. One output frame's taps lie end to end in x, so it is a plain matrix product.

    Frames are the product's columns, of which the tensor cores take 8 at a time, where they take rows by 16.
    """
    FRAMES_OUT: tl.constexpr = (FRAMES + STRIDE - 1) // STRIDE
    FRAME_TILE: tl.constexpr = _frame_tile(FRAMES_OUT, MOST_FRAMES)
    DEPTH: tl.constexpr = TAPS * INPUTS
    for first_frame in range(0, FRAMES_OUT, FRAME_TILE):
        frame = first_frame + tl.arange(0, FRAME_TILE)[None, :]
        for first_output in range(0, OUTPUTS, OUTPUT_TILE):
            output = first_output + tl.arange(0, OUTPUT_TILE)[:, None]
            total = tl.zeros((OUTPUT_TILE, FRAME_TILE), tl.float32)
            for start in range(0, DEPTH, INPUT_TILE):
                inner = start + tl.arange(0, INPUT_TILE)
                at = (frame * STRIDE - TAPS // 2) * INPUTS + inner[:, None]
                values = tl.load(x + at, (at >= 0) & (at < FRAMES * INPUTS) & (inner[:, None] < DEPTH), 0.0)
                weights = tl.load(weight + output * DEPTH + inner[None, :], inner[None, :] < DEPTH, 0.0)
                total = tl.dot(weights, values, total)
            if RESIDUAL:
                total += tl.load(x + frame * (STRIDE * INPUTS) + output, frame < FRAMES_OUT, 0.0).to(tl.float32)
            total = relu(total + tl.load(bias + output))
            tl.store(y + frame * OUTPUTS + output, total.to(tl.float16), frame < FRAMES_OUT)
    tl.debug_barrier()
