"""Triton's interpreter as a device, with bounds checks. It needs no compiling, so it is quickest for one small op.

It is a process of its own because Triton chooses between compiling and interpreting when it is imported.
"""

import importlib
import multiprocessing
import os
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import torch

_allowed = []


class Interpreter:
    def __init__(self):
        self._worker = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start)

    def launch(self, call, grid, values):
        arrays = [value.numpy() if isinstance(value, torch.Tensor) else value for value in values]
        where = call.kernel.fn.__module__, call.kernel.fn.__name__
        for array, result in zip(
            arrays, self._worker.submit(_run, where, grid, arrays, call.constants).result(), strict=True
        ):
            if isinstance(array, np.ndarray):
                array[...] = result

    def close(self):
        self._worker.shutdown()


def _start():
    os.environ["TRITON_INTERPRET"] = "1"
    warnings.simplefilter("ignore")  # NumPy warns of the overflows that some tests cause.
    from triton.runtime.interpreter import InterpreterBuilder

    InterpreterBuilder.create_masked_load = _bounded(InterpreterBuilder.create_masked_load, mask_at=0)
    InterpreterBuilder.create_masked_store = _bounded(InterpreterBuilder.create_masked_store, mask_at=1)


def _bounded(access, mask_at):
    def checked(builder, pointers, *rest, **options):
        touched = pointers.data[np.broadcast_to(rest[mask_at].data, pointers.data.shape).astype(bool)]
        if touched.size:
            low, high = int(touched.min()), int(touched.max())
            assert any(start <= low and high < end for start, end in _allowed), "an access out of bounds"
        return access(builder, pointers, *rest, **options)

    return checked


def _run(where, grid, arrays, constants):
    values = [torch.from_numpy(array) if isinstance(array, np.ndarray) else array for array in arrays]
    _allowed[:] = [(v.data_ptr(), v.data_ptr() + v.nbytes) for v in values if isinstance(v, torch.Tensor)]
    getattr(importlib.import_module(where[0]), where[1])[grid](*values, **constants)
    return arrays
