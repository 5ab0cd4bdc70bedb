"""Which back ends and extras this machine has, and how to get the others."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from edgegcn.errors import BackendError, UnavailableError
from edgegcn.runtime.backends.tensorrt_build import find_library
from edgegcn.runtime.gpu import Gpu
from edgegcn.runtime.options import load_cpu_library

_DRIVER_NEEDED = {100: (12, 8), 120: (12, 8), 103: (12, 9), 121: (12, 9), 110: (13, 0)}
"""The oldest CUDA that loads the kernels of each architecture that is newer than JetPack 6's."""


@dataclass(frozen=True)
class Finding:
    part: str
    ready: bool
    detail: str
    remedy: str = ""


def diagnose() -> list[Finding]:
    """Try each back end and extra, and return whether it is ready, with the remedy if it is not."""
    driver = (
        "Use an NVIDIA GPU with a driver for CUDA 12.6 or later, and 12.8 for an RTX 50 (on a Jetson, JetPack 6.1)."
    )
    if Path("/etc/nv_tegra_release").exists():
        tensorrt = "sudo apt install python3-libnvinfer, and make the venv with --system-site-packages."
    else:
        tensorrt = "With an NVIDIA GPU: pip install tensorrt, or on an RTX card pip install tensorrt-rtx."
    probes: dict[str, tuple[Callable[[], str], str]] = {
        "fused": (_fused, driver),
        "tensorrt": (lambda: find_library(Gpu().sm).name, tensorrt),
        "torch-tensorrt": (
            lambda: f"{_installed('torch-tensorrt')} on {Gpu().name}",
            "With an NVIDIA GPU: pip install '.[torch-tensorrt]'",
        ),
        "onnxruntime": (lambda: load_cpu_library("onnxruntime"), "If it is missing: pip install onnxruntime"),
        "openvino": (_openvino, "pip install '.[openvino]'"),
        "torchscript": (lambda: _installed("torch"), "pip install torch"),
        "train, import": (lambda: _installed("torch", "safetensors"), "pip install '.[train]'"),
        "export": (
            lambda: _installed("torch", "safetensors", "onnx", "onnxscript", "triton"),
            "pip install '.[export]'",
        ),
    }
    findings = []
    for part, (probe, remedy) in probes.items():
        try:
            findings.append(Finding(part, True, probe()))
        except BackendError as error:
            findings.append(Finding(part, False, str(error), remedy))
    return findings


def _fused() -> str:
    gpu = Gpu()
    if gpu.sm < 80:
        raise UnavailableError(f"{gpu.name} is sm_{gpu.sm}, and the kernels need sm_80 or later")
    needed = _DRIVER_NEEDED.get(gpu.sm, (12, 0))
    if tuple(map(int, gpu.driver.removeprefix("CUDA ").split("."))) < needed:
        raise UnavailableError(f"sm_{gpu.sm} needs a driver for CUDA {needed[0]}.{needed[1]}, and this is {gpu.driver}")
    return f"export with --target sm_{gpu.sm}"


def _openvino() -> str:
    _installed("openvino")
    return load_cpu_library("openvino")


def _installed(*packages: str) -> str:
    try:
        return ", ".join(f"{package} {metadata.version(package)}" for package in packages)
    except metadata.PackageNotFoundError as error:
        raise UnavailableError(f"{error.name} is not installed") from None
