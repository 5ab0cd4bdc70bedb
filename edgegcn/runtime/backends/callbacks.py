"""Handing Python's back ends to the library, through edgegcn_plugins.h."""

import ctypes
import functools
import os
from ctypes import POINTER, c_char_p, c_float, c_int, c_size_t, c_void_p
from typing import Any

import numpy as np

from edgegcn.runtime.backends import Backend
from edgegcn.runtime.backends.tensorrt import TensorRtCalls
from edgegcn.runtime.bundle import Manifest
from edgegcn.runtime.library import callback
from edgegcn.runtime.options import COptions, Options


class _Network(ctypes.Structure):
    _fields_ = (
        *((name, c_char_p) for name in ("name", "device", "software", "precision")),
        ("max_batch", c_size_t),
        *((name, c_void_p) for name in ("context", "run", "close")),
    )


class _Plugin(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("needs_gpu", c_int), ("context", c_void_p), ("open", c_void_p))


class Callbacks:
    """Makes one recognizer's callbacks, and keeps them alive."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest, self._kept = manifest, list[object]()

    def network(self, backend: Backend) -> _Network:
        """The `edgegcn_network` that runs `backend`."""
        wanted, classes = self._manifest.clip, len(self._manifest.labels)

        def run(keypoints: Any, clips: int, persons: int, logits: Any) -> None:
            # A copy, because the network may keep what it is given.
            fitted = np.ctypeslib.as_array(keypoints, (clips, *wanted.shape(persons))).copy()
            np.ctypeslib.as_array(logits, (clips, classes))[:] = backend.run(fitted)

        facts = (text.encode() for text in (backend.name, backend.device, backend.software, backend.precision))
        pointer = self._pointer(callback(run, POINTER(c_float), c_size_t, c_size_t, POINTER(c_float)))
        self._kept.append(network := _Network(*facts, backend.max_batch, None, pointer))
        return network

    def add_plugins(self, given: COptions, options: Options) -> None:
        """Offer the library TorchScript, Torch-TensorRT and pip's TensorRT. None is imported until it is chosen."""

        def open_module(name: str, file: bytes, sm: int, network: Any) -> None:
            from edgegcn.runtime.backends.torchscript import TorchScriptBackend

            network[0] = self.network(TorchScriptBackend(name, os.fsdecode(file), sm, self._manifest, options))

        plugins = (_Plugin * 2)()
        for index, name in enumerate(("torch-tensorrt", "torchscript")):
            opener = callback(functools.partial(open_module, name), c_char_p, c_int, POINTER(_Network))
            plugins[index] = _Plugin(name.encode(), name == "torch-tensorrt", None, self._pointer(opener))
        given.plugins, given.plugin_count = self._pointer(plugins), len(plugins)
        given.tensorrt = self._pointer((c_void_p * 7)(None, *map(self._pointer, TensorRtCalls().callbacks())))

    def _pointer(self, target: Any) -> int | None:
        self._kept.append(target)
        return ctypes.cast(target, c_void_p).value
