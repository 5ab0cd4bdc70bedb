"""The launch plan: all that a host needs to run the fused kernels with the CUDA driver alone."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Kernel:
    name: str
    cubin: str
    ptx: str
    threads: int
    shared_bytes: int
    types: tuple[str, ...]
    constants: dict[str, int]
    """With `types`, what it was compiled for. Hosts need neither; they are for profilers and tests."""


@dataclass(frozen=True)
class Argument:
    kind: Literal["keypoints", "logits", "scratch", "weights", "persons", "null"]
    """`persons` is a 32-bit count of the persons in each clip. The rest are device pointers."""
    value: int = 0
    """For `scratch`, which buffer. For `weights`, the offset in bytes."""


@dataclass(frozen=True)
class Launch:
    kernel: int
    grid: tuple[int, ...]
    per: Literal["person", "clip"]
    """What the grid's last axis is multiplied by: the batch's number of persons, or of clips."""
    arguments: tuple[Argument, ...]

    def blocks(self, clips: int, persons: int) -> tuple[int, int, int]:
        x, y, z = self.grid
        return x, y, z * clips * (persons if self.per == "person" else 1)


@dataclass(frozen=True)
class Plan:
    weights: str
    scratch: tuple[int, ...]
    """Each scratch buffer's bytes for one person."""
    kernels: tuple[Kernel, ...]
    launches: tuple[Launch, ...]
