"""The hardware and versions that a measurement was taken with."""

import contextlib
import os
import platform
import re
from importlib import metadata
from pathlib import Path
from typing import Any

from edgegcn import __version__
from edgegcn.errors import BackendError
from edgegcn.runtime.gpu import Gpu

_PACKAGES = (
    *("numpy", "onnxruntime", "openvino"),
    *("torch", "triton", "tensorrt", "tensorrt-rtx", "torch-tensorrt"),
)


def hardware(device: int = 0) -> dict[str, Any]:
    found: dict[str, Any] = {
        "cpu": _cpu_name(),
        "cores": os.cpu_count(),
        "system": platform.platform(),
        "gpu": None,
    }
    with contextlib.suppress(BackendError):
        gpu = Gpu(device)
        found["gpu"] = {"name": gpu.name, "sm": gpu.sm, "driver": gpu.driver}
    return found


def versions() -> dict[str, str]:
    found = {"edgegcn": __version__, "python": platform.python_version()}
    for package in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found


def _cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return name[1] if name else platform.machine()
