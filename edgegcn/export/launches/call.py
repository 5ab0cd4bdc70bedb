"""One kernel launch, before its memory has been placed."""

import math
import operator
from dataclasses import dataclass
from typing import Literal

import torch
import triton
from torch import Tensor

from edgegcn.kernels.tiles import Tile


@dataclass(eq=False)
class Buffer:
    """Device memory that a launch writes and later ones read. `shape` is one person's part."""

    shape: tuple[int, ...]
    dtype: torch.dtype = torch.float16
    narrow_streams: int = 0
    """A bit for each stream that has only zeros after its first 16 channels, which kernels need not read."""

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


Argument = Buffer | Tensor | Literal["keypoints", "logits", "persons"]


@dataclass
class Call:
    kernel: triton.JITFunction
    grid: tuple[int, int, int]
    """The last axis is multiplied by the number of persons or clips in the batch, as `per` says."""
    arguments: list[Argument]
    constants: dict[str, int]
    """An op's kernels can share one table of sizes: each keeps those that it declares."""
    warps: int = 4
    stages: int = 1
    per: Literal["person", "clip"] = "person"

    def __post_init__(self) -> None:
        names = self.kernel.arg_names[len(self.arguments) :]
        self.constants = {name: int(operator.index(self.constants[name])) for name in names}

    def tiled(self, tile: Tile) -> "Call":
        self.warps, self.stages = tile.warps, tile.stages
        return self
