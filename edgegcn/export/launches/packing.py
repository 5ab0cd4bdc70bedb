"""Padding and splitting sizes and weights to suit the kernels."""

import torch
from torch import Tensor
from torch.nn import functional
from triton import cdiv, next_power_of_2

from edgegcn.errors import VerificationError
from edgegcn.export.launches.call import Buffer
from edgegcn.kernels import epilogue

MAX_SLICES = 16
"""How far a sum over frames is spread across blocks. It ignores the batch size, so the bits do too."""
UNREAD = torch.zeros(1, dtype=torch.float16)
"""For an argument that a variant of a kernel has no use for."""


def sizes_of(x: Buffer) -> dict[str, int]:
    streams, frames, joints, channels = x.shape
    return {
        "STREAMS": streams,
        "FRAMES": frames,
        "JOINTS": joints,
        "CHANNELS": channels,
        "NARROW_STREAMS": x.narrow_streams,
        "JOINT_TILE": tile_for(joints),
    }


def padded(channels: int) -> int:
    return 16 * cdiv(channels, 16)


def tile_for(size: int) -> int:
    """The smallest tile that holds all of `size` and suits a matrix product."""
    return max(16, next_power_of_2(size))


def slices_of(length: int, tile: int, most: int, least_steps: int = 1) -> tuple[int, int]:
    """Split `length` into at most `most` slices of whole tiles: (slices, tiles in each)."""
    steps = cdiv(length, tile * min(most, cdiv(length, tile * least_steps)))
    return cdiv(length, tile * steps), steps


def pad(tensor: Tensor, *sizes: int) -> Tensor:
    """Append zeros, so that the last axes have these sizes."""
    missing = [size - had for size, had in zip(reversed(sizes), reversed(tensor.shape), strict=False)]
    return functional.pad(tensor, [side for amount in missing for side in (0, amount)]).contiguous()


def half(weight: Tensor, *sizes: int) -> Tensor:
    if not weight.half().isfinite().all():
        raise VerificationError(f"a weight of {weight.abs().max():g} does not fit FP16: export for --target cpu")
    return pad(weight, *sizes).half()


def shortcut_of(weight: Tensor | None, x: Buffer | None, outputs: int) -> tuple[int, Tensor]:
    """The epilogue's SHORTCUT and its weights."""
    if x is None or weight is None:
        return (epilogue.NO_SHORTCUT if x is None else epilogue.IDENTITY).value, UNREAD
    return epilogue.PROJECTION.value, half(weight.mT, x.shape[3], outputs)
