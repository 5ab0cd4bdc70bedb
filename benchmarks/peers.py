"""The CPU runtimes that we are compared with."""

import sys
from importlib import import_module
from types import ModuleType


def import_openvino() -> ModuleType:
    """OpenVINO's Python package, which reports usage when it is imported unless its telemetry cannot be."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    return import_module("openvino")
