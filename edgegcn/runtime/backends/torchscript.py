"""A TorchScript module, which Torch-TensorRT may have compiled. This is the only back end that imports PyTorch."""

import platform
import warnings
from importlib import import_module
from typing import Any

from edgegcn.errors import BackendError, UnavailableError
from edgegcn.runtime.backends import Backend
from edgegcn.runtime.bundle import Manifest
from edgegcn.runtime.gpu import Gpu
from edgegcn.runtime.options import Options
from edgegcn.skeleton.clips import Floats


class TorchScriptBackend(Backend):
    """`name` is torchscript or torch-tensorrt. The second loads only on `sm`, the architecture that exported it."""

    def __init__(self, name: str, file: str, sm: int, manifest: Manifest, options: Options) -> None:
        self._torch = torch = _optional_module("torch")
        on_gpu = torch.cuda.is_available()
        self._place = f"cuda:{options.device}" if on_gpu else "cpu"
        self.name, self.software = name, f"PyTorch {torch.__version__}"
        self.device = torch.cuda.get_device_name(options.device) if on_gpu else f"{platform.machine()} CPU"
        self.max_batch = options.max_batch or (manifest.engine_batch if on_gpu else 4)
        if name == "torch-tensorrt":
            if (gpu := Gpu(options.device)).sm != sm:
                raise UnavailableError(f"the module was compiled for sm_{sm}, but {gpu.name} is sm_{gpu.sm}")
            # The import registers the operator that runs the engine.
            self.software += f", Torch-TensorRT {_optional_module('torch_tensorrt').__version__}"
            self.precision, self.max_batch = "FP16", min(self.max_batch, manifest.engine_batch)
        if options.threads:
            torch.set_num_threads(options.threads)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # PyTorch warns that TorchScript is deprecated.
                self._module = torch.jit.load(file, self._place)
        except RuntimeError as error:
            raise BackendError(f"{self.software} cannot load the module: {error}") from None

    def run(self, clips: Floats) -> Floats:
        torch = self._torch
        # cuDNN's default, TF32, is as coarse as FP16.
        with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            return self._module(torch.from_numpy(clips).to(self._place)).cpu().numpy()


def _optional_module(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise UnavailableError(f"{name} cannot be imported ({error})") from None
