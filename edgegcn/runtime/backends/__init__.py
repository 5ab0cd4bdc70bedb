"""Back ends that exist only as Python packages."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from edgegcn.runtime.agreement import Precision
from edgegcn.skeleton.clips import Floats

BACKENDS = ("fused", "tensorrt", "torch-tensorrt", "onnxruntime", "openvino", "torchscript")
"""In the order that `auto` tries them."""


class Backend(ABC):
    """A network that runs in Python. Several threads may call it at once."""

    name: str
    precision: Precision = "FP32"
    device = ""
    """A processor's name ends in CPU."""
    software = ""
    max_batch = 1024

    @abstractmethod
    def run(self, clips: Floats) -> Floats:
        """Logits [clips, classes] for up to `max_batch` fitted clips [clips, persons, frames, joints, channels]."""


class FunctionBackend(Backend):
    name = "function"

    def __init__(self, logits: Callable[[Any], Floats]) -> None:
        self._logits = logits

    def run(self, clips: Floats) -> Floats:
        return self._logits(clips)
