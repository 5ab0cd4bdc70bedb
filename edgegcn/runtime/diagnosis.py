"""Which back ends and extras this machine has, and how to get the others."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from edgegcn.errors import BackendError, UnavailableError
from edgegcn.runtime.backends.tensorrt_build import find_library
from edgegcn.runtime.gpu import Gpu


@dataclass(frozen=True)
class Finding:
    part: str
    ready: bool
    detail: str
    remedy: str = ""


def diagnose() -> list[Finding]:
    driver = "Use an NVIDIA GPU with a driver for CUDA 12.6 or later (on a Jetson, JetPack 6.1 or later)."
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
        "onnxruntime": (lambda: _installed("onnxruntime"), "pip install onnxruntime"),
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
    return f"export with --target sm_{gpu.sm}"


def _installed(*packages: str) -> str:
    try:
        return ", ".join(f"{package} {metadata.version(package)}" for package in packages)
    except metadata.PackageNotFoundError as error:
        raise UnavailableError(f"{error.name} is not installed") from None
