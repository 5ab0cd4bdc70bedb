"""What we are compared with on a CPU: plain ONNX exports, in ONNX Runtime and OpenVINO, run in every usual way."""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import numpy as np
import onnxruntime

from edgegcn.skeleton.clips import ClipFormat, Floats, fill_slots, fit_clip

Run = Callable[[Floats], Floats]


def import_openvino() -> ModuleType:
    """OpenVINO's Python package, which reports usage when it is imported unless its telemetry cannot be."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    return import_module("openvino")


def runtimes() -> list[str]:
    """Those that this machine has, each with its precision."""
    if not find_spec("openvino"):
        print("OpenVINO is not installed, so ONNX Runtime is the only peer", file=sys.stderr)
        return ["ONNX Runtime FP32"]
    has_bf16 = "BF16" in import_openvino().Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    return ["ONNX Runtime FP32", "OpenVINO FP32", *["OpenVINO BF16"] * has_bf16]


@dataclass(frozen=True)
class Peer:
    """One way to run a plain export: `copies` sessions side by side, each with `threads` and `batch` clips a run."""

    runtime: str
    form: str
    folder: Path
    wanted: ClipFormat
    batch: int = 1
    threads: int = 1
    copies: int = 1

    def __str__(self) -> str:
        threads = f"{self.copies} sessions" if self.copies > 1 else f"{self.threads} thread{'s' * (self.threads > 1)}"
        return f"{self.runtime}, {self.form}, batch {self.batch}, {threads}"

    @property
    def file(self) -> Path:
        return self.folder / f"{self.form}-{self.batch}.onnx"

    def logits(self, clips: Sequence[Floats]) -> Floats:
        """From raw clips, with no input check. There must be a whole number of runs for each copy."""
        if self.copies == 1:
            return self._through(self._sessions[0], clips)
        share = len(clips) // self.copies
        parts = [clips[start : start + share] for start in range(0, len(clips), share)]
        return np.concatenate(list(self._pool.map(self._through, self._sessions, parts)))

    def _through(self, run: Run, clips: Sequence[Floats]) -> Floats:
        fitted = np.stack([fill_slots(fit_clip(clip, self.wanted), self.wanted.persons) for clip in clips])
        return np.concatenate([run(fitted[start : start + self.batch]) for start in range(0, len(clips), self.batch)])

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.copies)

    @cached_property
    def _sessions(self) -> list[Run]:
        return [self._openvino() if "OpenVINO" in self.runtime else self._onnxruntime() for _ in range(self.copies)]

    def _onnxruntime(self) -> Run:
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = self.threads
        session = onnxruntime.InferenceSession(self.file, settings, ["CPUExecutionProvider"])
        return lambda fitted: session.run(None, {"keypoints": fitted})[0]

    def _openvino(self) -> Run:
        settings = {
            "INFERENCE_PRECISION_HINT": "bf16" if "BF16" in self.runtime else "f32",
            "INFERENCE_NUM_THREADS": self.threads,
            "ENABLE_CPU_PINNING": False,  # Or every copy is pinned to the same core.
        }
        request = import_openvino().compile_model(self.file, "CPU", settings).create_infer_request()
        source, result = request.get_input_tensor().data, request.get_output_tensor().data

        def run(fitted: Floats) -> Floats:
            source[:] = fitted
            request.infer(share_outputs=True)
            return result.copy()

        return run
