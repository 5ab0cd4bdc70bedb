"""The shortcut and ReLU that end both convolutions."""

import triton
import triton.language as tl

NO_SHORTCUT, IDENTITY, PROJECTION = tl.constexpr(0), tl.constexpr(1), tl.constexpr(2)


@triton.jit
def add_shortcut(
    total: tl.tensor,  # FP32 [rows, columns]
    x_rows: tl.tensor,  # [rows, 1] pointers to the shortcut's input
    inside: tl.tensor,
    shortcut: tl.tensor,  # FP16 [INPUTS, OUTPUTS]
    column: tl.tensor,
    SHORTCUT: tl.constexpr,
    OUTPUTS: tl.constexpr,
    INPUTS: tl.constexpr,
    INPUT_TILE: tl.constexpr,
) -> tl.tensor:
    if SHORTCUT == IDENTITY:
        total += tl.load(x_rows + column, inside, 0.0).to(tl.float32)
    elif SHORTCUT == PROJECTION:
        for start in range(0, INPUTS, INPUT_TILE):
            channel = start + tl.arange(0, INPUT_TILE)
            weights = tl.load(shortcut + channel[:, None] * OUTPUTS + column)
            total = tl.dot(tl.load(x_rows + channel[None, :], inside, 0.0), weights, total)
    return total


@triton.jit
def relu(values: tl.tensor) -> tl.tensor:
    return tl.maximum(values, 0.0, propagate_nan=tl.PropagateNan.ALL)
