"""Running one candidate on the GPU, for its result and its time."""

import os
import struct
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path

import numpy as np

from edgegcn.runtime.library import address, check, function
from edgegcn.tuning.candidates import Array

_open = function("edgegcn_timer_open", c_char_p, c_int, c_void_p)
_run = function("edgegcn_timer_run", c_void_p, c_char_p, c_size_t, c_size_t, c_char_p, c_size_t, c_void_p)
_close = function("edgegcn_timer_close", c_void_p, restype=None)


class Timer:
    """Times the plans in a sealed folder, on GPU number `device`. Close it afterwards."""

    def __init__(self, folder: Path, device: int) -> None:
        self._handle = c_void_p()
        check(_open(os.fsencode(folder), device, byref(self._handle)))

    def run(
        self, plan: str, inputs: Sequence[np.ndarray], output: Array, clips: int, persons: int
    ) -> tuple[np.ndarray, float]:
        """The last person's result, with every person given `inputs`, and the microseconds that the batch takes."""
        result, microseconds = np.full(output.shape, np.nan, output.dtype), c_double()
        buffers = b"".join(struct.pack("PN", address(array), array.nbytes) for array in (*inputs, result))
        check(_run(self._handle, plan.encode(), clips, persons, buffers, len(inputs) + 1, byref(microseconds)))
        return result.astype(np.float32), microseconds.value

    def close(self) -> None:
        _close(self._handle)
        self._handle = c_void_p()


def made_up(array: Array) -> np.ndarray:
    """Values to time a layer on. Joints differ from each other in every frame alike, as real ones do."""
    random, (streams, _, *frame) = np.random.default_rng(0), array.shape
    values = random.standard_normal(array.shape, np.float32) + random.standard_normal((streams, 1, *frame))
    return (values.clip(0) / 4).astype(array.dtype)
