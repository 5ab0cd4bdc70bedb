"""The most that this machine's CPU or GPU can compute and move in a second."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from edgegcn.runtime.gpu import Gpu
from edgegcn.runtime.options import load_cpu_library

_TENSOR_FLOPS_A_CLOCK = {80: 2048, 86: 1024, 87: 2048, 89: 1024, 90: 4096, 100: 8192, 120: 1024}
"""Dense FP16, for one multiprocessor. GeForce cards reach half of this when they sum in FP32."""
_COPIED_BYTES = 128 << 20
_PRODUCT = Path(__file__).with_name("product.onnx")
"""One node: y = MatMul(x, x), for a square FP32 x."""
_MATRIX_SIDE = 1024
_TRIALS = 10


@dataclass(frozen=True)
class Peak:
    flops_per_second: float | None
    """None for a GPU whose rate we do not know."""
    bytes_per_second: float
    method: str


def gpu_peak(gpu: Gpu) -> Peak:
    rate, multiprocessors = _TENSOR_FLOPS_A_CLOCK.get(gpu.sm), gpu.attribute("MULTIPROCESSOR_COUNT")
    hertz = 1000 * gpu.attribute("CLOCK_RATE")
    flops = rate * multiprocessors * hertz if rate else None
    method = f"FP16 on {multiprocessors} multiprocessors at {hertz / 1e6:.0f} MHz"
    if gpu.attribute("INTEGRATED"):  # A Jetson's driver does not report the clock of the memory that it shares.
        return Peak(flops, 2 * _COPIED_BYTES / gpu.copy_seconds(_COPIED_BYTES), f"{method}, and a measured copy")
    transfers = 2 * 1000 * gpu.attribute("MEMORY_CLOCK_RATE")
    return Peak(flops, transfers * gpu.attribute("GLOBAL_MEMORY_BUS_WIDTH") / 8, f"{method}, and the memory bus")


def cpu_peak(threads: int | None) -> Peak:
    cores = psutil.cpu_count(logical=False) or 1
    threads = threads or cores
    source, target = np.ones((2, threads, _COPIED_BYTES // threads), np.uint8)
    with ThreadPoolExecutor(threads) as pool:
        moved = 2 * source.nbytes / _least_seconds(lambda: list(pool.map(np.copyto, target, source)))
    method = f"a measured FP32 matrix product and copy, on {threads} thread{'s' * (threads > 1)}"
    return Peak(min(threads, cores) * _core_flops(), moved, method)


def _core_flops() -> float:
    """In ONNX Runtime, because NumPy's BLAS takes narrower vectors on processors that it does not know."""
    load_cpu_library("onnxruntime")  # This raises an error where the import would abort the process.
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(_PRODUCT, settings, ["CPUExecutionProvider"])
    matrix = np.random.default_rng(0).random((_MATRIX_SIDE, _MATRIX_SIDE), np.float32)
    return 2 * _MATRIX_SIDE**3 / _least_seconds(lambda: session.run(None, {"x": matrix}))


def _least_seconds(job: Callable[[], object]) -> float:
    marks = [time.perf_counter()]
    for _ in range(_TRIALS):
        job()
        marks.append(time.perf_counter())
    return float(np.diff(marks).min())
