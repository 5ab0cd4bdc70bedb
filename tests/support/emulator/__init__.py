"""Runs the PTX that Triton emits for sm_80 to sm_90, in NumPy, with no GPU.

It checks every access for bounds and alignment, finds races between the warps of a block, and counts the work done.
It says nothing about the machine code that is assembled from the PTX, or about time.
"""

import math

import numpy as np

from tests.support.emulator import arithmetic, tensor_cores, transfers
from tests.support.emulator.blocks import Blocks, Counts
from tests.support.emulator.memory import Fault, GlobalMemory
from tests.support.emulator.ptx import parse

__all__ = ["Counts", "Fault", "GlobalMemory", "launch", "parse"]

_HANDLERS = arithmetic.HANDLERS | transfers.HANDLERS | tensor_cores.HANDLERS
_THREADS_AT_ONCE = 16384
"""Enough to hide NumPy's cost a call, and few enough that a large kernel's registers fit in memory."""


def launch(kernel, grid, shared_bytes, arguments, memory):
    """Run a parsed kernel on `memory`, with an integer for each parameter. Returns its `Counts`, or raises `Fault`."""
    counts, total = Counts(), math.prod(grid)
    groups = np.array_split(np.arange(total), math.ceil(total * kernel.threads / _THREADS_AT_ONCE))
    with np.errstate(all="ignore"):
        for indices in groups:
            unfinished = [Blocks(kernel, grid, indices, shared_bytes, arguments, memory, counts)]
            while unfinished:
                unfinished += unfinished.pop().run(_HANDLERS)
    return counts
