"""Finding TensorRT and building an engine, in the one way that 10.3, 10.16, 11 and TensorRT-RTX all accept."""

import functools
import threading
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from tqdm import tqdm

from edgegcn.errors import BackendError, UnavailableError

_RTX = "tensorrt_rtx"


@dataclass(frozen=True)
class Library:
    module: Any
    name: str
    """The module and its version. An engine loads only in the library that built it."""

    @property
    def builds_without_gpu(self) -> bool:
        return self.name.startswith(_RTX)

    @functools.cached_property
    def logger(self) -> Any:
        return self.module.Logger(self.module.Logger.ERROR)


def find_library(sm: int, gpu_is_here: bool = True) -> Library:
    """TensorRT, or else TensorRT-RTX, whichever is installed and can build for this architecture."""
    reasons = []
    for name in ("tensorrt", _RTX) if gpu_is_here else (_RTX,):
        try:
            module = import_module(name)
        except (ImportError, OSError) as error:
            # On JetPack 6, the package is often there while a library that it needs is not.
            absent = isinstance(error, ModuleNotFoundError) and error.name == name
            reasons.append(f"{name} is not installed" if absent else f"{name} cannot be imported ({error})")
            continue
        # Below sm_80, TensorRT-RTX has no FP32 matrix product, which the similarity needs.
        if name == _RTX and (sm < 80 or not hasattr(module.ComputeCapability, f"SM{sm}")):
            reasons.append(f"{name} cannot run these models on sm_{sm}")
        elif name != _RTX and tuple(map(int, module.__version__.split(".")[:2])) < (10, 3):
            reasons.append(f"{name} {module.__version__} is older than 10.3")
        else:
            return _library(module, f"{name} {module.__version__}")
    raise UnavailableError(", and ".join(reasons))


# TensorRT keeps the first logger that it is given, so each library's must outlive every engine.
_library = functools.cache(Library)


def build_engine(library: Library, onnx: bytes, sm: int, max_batch: int, slots: int) -> bytes:
    """A strongly typed engine for 1 to `max_batch` clips of 1 to `slots` persons, tuned for a single clip."""
    trt = library.module
    builder = trt.Builder(library.logger)
    # Looked up by name, because the flag's value differs between versions.
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, library.logger)
    if not parser.parse(onnx):
        errors = "; ".join(str(parser.get_error(index)) for index in range(parser.num_errors))
        raise BackendError(f"{library.name} cannot read the ONNX graph: {errors}")
    source = network.get_input(0)
    person = tuple(source.shape)[2:]
    profile = builder.create_optimization_profile()
    profile.set_shape(source.name, (1, 1, *person), (1, slots, *person), (max_batch, slots, *person))
    config = builder.create_builder_config()
    config.add_optimization_profile(profile)
    if library.builds_without_gpu:
        config.num_compute_capabilities = 1
        config.set_compute_capability(getattr(trt.ComputeCapability, f"SM{sm}"), 0)
        config.set_flag(trt.BuilderFlag.REQUIRE_USER_ALLOCATION)  # Or it cannot be captured in a CUDA graph.
    with tqdm(desc=f"building a TensorRT engine for sm_{sm}", unit="step", leave=False, disable=None) as bar:
        config.progress_monitor = monitor = _monitor(trt, bar)
        engine = builder.build_serialized_network(network, config)
    if monitor.interrupted:
        raise KeyboardInterrupt
    if engine is None:
        raise BackendError(f"{library.name} could not build an engine for sm_{sm}")
    return bytes(engine)


def _monitor(trt: Any, bar: tqdm) -> Any:
    lock = threading.Lock()

    class Monitor(trt.IProgressMonitor):
        interrupted = False

        def phase_start(self, phase: str, parent: str | None, steps: int) -> None:
            with lock:
                bar.set_postfix_str(phase, refresh=False)

        def step_complete(self, phase: str, step: int) -> bool:
            try:
                with lock:
                    bar.update()
            except KeyboardInterrupt:  # TensorRT swallows exceptions: returning False is how to stop it.
                self.interrupted = True
            return not self.interrupted

        def phase_finish(self, phase: str) -> None:
            pass

    return Monitor()
