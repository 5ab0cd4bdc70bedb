"""Measuring each back end in a process of its own, so that its load time and memory are its own."""

import logging
import multiprocessing
import signal
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean
from typing import Any

import psutil
from tqdm import tqdm

from edgegcn import records
from edgegcn.bench import machine
from edgegcn.bench.peaks import Peak, cpu_peak, gpu_peak
from edgegcn.bench.roofline import Roofline, recorded_work, roofline
from edgegcn.bench.timing import Timing, time_call
from edgegcn.errors import BackendError, InputError
from edgegcn.runtime.agreement import Agreement, compare
from edgegcn.runtime.backends import BACKENDS
from edgegcn.runtime.bundle import Bundle
from edgegcn.runtime.gpu import Gpu
from edgegcn.runtime.options import InputOptions, Options
from edgegcn.runtime.recognizer import Recognizer, from_backend, open_bundle
from edgegcn.skeleton.clips import Floats, resample

EAGER = "pytorch"
_log = logging.getLogger("edgegcn")
_END_QUIETLY = signal.SIGINT, signal.SIG_DFL
"""A terminal sends Ctrl-C to the worker too."""


@dataclass(frozen=True)
class Measured:
    backend: str
    device: str
    precision: str
    load_ms: float
    host_mb: float
    """The whole process's resident memory, after the first batch size."""
    gpu_mb: float
    agreement: Agreement
    timings: list[Timing]
    peak: Peak | None
    rooflines: list[Roofline]
    """One for each timing, or none if the bundle does not record its work."""


@dataclass(frozen=True)
class Benchmark:
    hardware: dict[str, Any]
    versions: dict[str, str]
    clip_shape: tuple[int, ...]
    results: list[Measured]
    skipped: dict[str, str]

    def require_agreement(self) -> None:
        """The baseline is exempt: on a GPU, PyTorch's default convolutions round to TF32."""
        for result in self.results:
            if result.backend != EAGER:
                result.agreement.require(f"{result.backend} on {result.device}")


def benchmark(
    path: Path,
    backends: Sequence[str] = (),
    batches: Sequence[int] = (1, 4, 16),
    seconds: float = 1.0,
    persons: int | None = None,
    options: Options | None = None,
    clips: Sequence[Floats] = (),
) -> Benchmark:
    """Time `predict` from NumPy to NumPy, on `clips` or else on the bundle's generated ones."""
    for name in backends:
        records.require_known("back end", name, (*BACKENDS, EAGER))
    if min(batches) < 1 or not 0 <= seconds < float("inf"):
        raise InputError(f"expected batch sizes of 1 or more and a finite time, got {list(batches)} and {seconds} s")
    options = options or Options()
    if not clips:
        bundle = Bundle(path)
        clips = raw_clips(bundle, persons)
        if bundle.manifest.stages:
            _log.warning("the time of early exit depends on the clips, and these are generated: pass --clips")
    results, skipped, cpu = [], {}, None
    for name in tqdm(backends or (*BACKENDS, EAGER), "timing", leave=False, unit="back end", disable=None):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), signal.signal, _END_QUIETLY) as process:
            try:
                result = process.submit(_measure, path, name, clips, batches, seconds, options, cpu).result()
                results.append(result)
                cpu = result.peak if _on_cpu(result.device) else cpu
            except BackendError as error:
                skipped[name] = str(error)
            except BrokenProcessPool:
                skipped[name] = "its process died, perhaps out of memory: try smaller batches"
    return Benchmark(machine.hardware(options.device), machine.versions(), clips[0].shape, results, skipped)


def raw_clips(bundle: Bundle, persons: int | None = None) -> list[Floats]:
    """The bundle's generated clips, at a length that is not the model's, so that fitting is timed too."""
    wanted = bundle.manifest.clip
    persons = wanted.persons if persons is None else persons
    if not 1 <= persons <= wanted.persons:
        raise InputError(f"expected 1 to {wanted.persons} persons, got {persons}")
    frames = 2 * wanted.frames if wanted.fit == "resample" else max(1, wanted.frames // 3)
    return [resample(clip, frames) for clip in bundle.check_clips()[0] if len(clip) == persons]


def _measure(
    path: Path,
    name: str,
    clips: Sequence[Floats],
    batches: Sequence[int],
    seconds: float,
    options: Options,
    cpu: Peak | None,
) -> Measured:
    """`cpu` is the CPU's peak, if an earlier back end has measured it."""
    start = time.perf_counter()
    bundle = Bundle(path)
    recognizer, device_bytes = _open(
        name, bundle, replace(options, max_batch=max(batches)) if name in ("fused", "tensorrt") else options
    )
    load_ms = 1000 * (time.perf_counter() - start)
    timer = _Timer(recognizer)
    runs = []
    for batch in batches:
        runs.append(timer.run(clips, batch, seconds))
        if len(runs) == 1:
            host_mb = psutil.Process().memory_info().rss / 1e6
    peak, rooflines = None, []
    if work := recorded_work(bundle, recognizer):
        peak = (cpu or cpu_peak(options.threads)) if _on_cpu(recognizer.device) else gpu_peak(Gpu(options.device))
        rooflines = [roofline(work, streams or len(work), persons, timing, peak) for timing, persons, streams in runs]
    check_clips, expected = bundle.check_clips()
    return Measured(
        name,
        recognizer.device,
        recognizer.precision,
        load_ms,
        host_mb,
        device_bytes() / 1e6,
        compare(recognizer.logits(check_clips), expected, recognizer.precision),
        [timing for timing, _, _ in runs],
        peak,
        rooflines,
    )


@dataclass
class _Timer:
    recognizer: Recognizer
    clips: int = 0

    def run(self, clips: Sequence[Floats], batch: int, seconds: float) -> tuple[Timing, float, float]:
        """Take the clips in turn. Gives the timing, a batch's mean persons, and with early exit a clip's streams."""
        turns = cycle(clips)

        def predict() -> None:
            self.recognizer.predict(list(islice(turns, batch)))
            self.clips += batch

        earlier_clips, earlier_streams = self.clips, self._streams()
        timing = time_call(predict, batch, seconds)
        streams = (self._streams() - earlier_streams) / (self.clips - earlier_clips)
        return timing, batch * fmean(len(self.recognizer.fit(clip)) for clip in clips), streams

    def _streams(self) -> int:
        return round(self.clips * (self.recognizer.streams_a_clip or 0))


def _on_cpu(device: str) -> bool:
    return device.endswith("CPU")


def _open(name: str, bundle: Bundle, options: Options) -> tuple[Recognizer, Callable[[], int]]:
    """The recognizer, and a function that gives the GPU memory that it has taken so far."""
    # Generated clips are in the model's own axes and units, and are not always like people.
    inputs = InputOptions(check_input=False, scale=1, axes="xyz"[: bundle.manifest.clip.dimensions])
    if name != EAGER:
        recognizer = open_bundle(bundle.folder.path, name, options, inputs, replay=False)
        return recognizer, lambda: recognizer.device_bytes
    if not (find_spec("torch") and find_spec("safetensors")):
        raise BackendError("it needs the train extra, which brings PyTorch")
    from edgegcn.bench.eager import EagerBackend

    eager = EagerBackend(bundle, options)
    return from_backend(bundle.manifest, eager, inputs), lambda: eager.device_bytes
