"""The options of `edgegcn.load`, and their form in the C interface."""

import ctypes
import os
from collections.abc import Sequence
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_size_t, c_void_p
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from edgegcn.errors import InputError
from edgegcn.runtime.library import LOG, check, function

_LARGEST_INT = 2**31 - 1
_cpu_library = function("edgegcn_cpu_library", c_char_p, c_void_p, c_void_p)


@dataclass(frozen=True)
class Options:
    """How a back end uses the machine. See `edgegcn.load`."""

    device: int = 0
    threads: int | None = None
    max_batch: int | None = None
    spin: bool = False

    def __post_init__(self) -> None:
        for name, least in (("device", 0), ("threads", 1), ("max_batch", 1)):
            if (value := getattr(self, name)) is not None and value < least:
                raise InputError(f"expected {name} of {least} or more, got {value}")


@dataclass(frozen=True)
class InputOptions:
    """What happens to keypoints before the network. See `edgegcn.load`."""

    check_input: bool = True
    scale: float | Sequence[float] | None = None
    axes: str | None = None

    def factors(self) -> tuple[float, ...]:
        """The scale as a list, which is empty if there is none."""
        factors = np.atleast_1d([] if self.scale is None else self.scale)
        if factors.dtype.kind not in "fiu" or factors.ndim > 1:
            raise InputError(f"expected a scale that is a number, or one an axis; got {self.scale!r}")
        return tuple(map(float, factors))


class COptions(ctypes.Structure):
    """`edgegcn_options`"""

    _fields_ = (
        ("backend", c_char_p),
        ("device", c_int),
        ("threads", c_int),
        ("max_batch", c_int),
        ("log", type(LOG)),
        ("log_context", c_void_p),
        ("spin", c_int),
        ("axes", c_char_p),
        ("scale", POINTER(c_double)),
        ("scale_count", c_size_t),
        ("skip_input_check", c_int),
        ("onnxruntime_library", c_char_p),
        ("openvino_library", c_char_p),
        ("plugins", c_void_p),
        ("plugin_count", c_size_t),
        ("tensorrt", c_void_p),
        ("checksums", c_char_p),
        ("skip_replay", c_int),
    )

    def __init__(self, options: Options, inputs: InputOptions) -> None:
        super().__init__(log=LOG, spin=options.spin, skip_input_check=not inputs.check_input)
        for name in ("device", "threads", "max_batch"):
            setattr(self, name, min(getattr(options, name) or 0, _LARGEST_INT))
        if inputs.axes is not None:
            self.axes = str(inputs.axes).encode(errors="replace")
        if factors := inputs.factors():
            self.scale, self.scale_count = (c_double * len(factors))(*factors), len(factors)
        self.onnxruntime_library = packaged_library("onnxruntime", "capi/libonnxruntime.so*")
        self.openvino_library = packaged_library("openvino", "libs/libopenvino_c.so*")


def load_cpu_library(backend: str) -> str:
    """Load the library of `onnxruntime` or `openvino`, and return its name and version. Raises `BackendError`."""
    check(_cpu_library(backend.encode(), byref(COptions(Options(), InputOptions())), byref(software := c_char_p())))
    return (software.value or b"").decode()


def packaged_library(package: str, pattern: str) -> bytes | None:
    """A file in a pip package. The package is not imported: OpenVINO's reports usage, and ONNX Runtime's may abort."""
    spec = find_spec(package)
    folders = (spec and spec.submodule_search_locations) or []
    return next((os.fsencode(file) for folder in folders for file in Path(folder).glob(pattern)), None)
