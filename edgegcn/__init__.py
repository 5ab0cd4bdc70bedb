"""Skeleton action recognition from training to the edge.

recognizer = edgegcn.load("model.bundle")
recognizer.predict([clip]).labels
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from edgegcn.errors import BackendError, EdgeGcnError, InputError, StorageError, VerificationError

if TYPE_CHECKING:
    from edgegcn.runtime.live.events import Event, Update
    from edgegcn.runtime.live.linker import Linker
    from edgegcn.runtime.live.recognizer import LiveRecognizer
    from edgegcn.runtime.recognizer import Recognizer, Result, load

# Or ONNX Runtime's own builds store a device id and report to Microsoft. It reads this once, when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__version__ = "0.2.0"
__all__ = [
    "BackendError",
    "EdgeGcnError",
    "Event",
    "InputError",
    "Linker",
    "LiveRecognizer",
    "Recognizer",
    "Result",
    "StorageError",
    "Update",
    "VerificationError",
    "load",
]
_HOMES = {
    "Event": "runtime.live.events",
    "Linker": "runtime.live.linker",
    "LiveRecognizer": "runtime.live.recognizer",
    "Update": "runtime.live.events",
}


def __getattr__(name: str) -> Any:
    # Deferred, so that `edgegcn --help` does not wait for NumPy.
    if name in __all__:
        return getattr(import_module(f"edgegcn.{_HOMES.get(name, 'runtime.recognizer')}"), name)
    raise AttributeError(f"module 'edgegcn' has no attribute {name!r}")
