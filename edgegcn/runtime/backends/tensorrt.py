"""The calls into TensorRT's Python package, or TensorRT-RTX's: an `edgegcn_tensorrt`."""

import ctypes
import math
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_void_p
from dataclasses import dataclass, field
from typing import Any

from edgegcn.errors import BackendError
from edgegcn.runtime.library import callback


class _Binding(ctypes.Structure):
    _fields_ = (
        ("input_name", c_char_p),
        *((name, c_size_t) for name in ("clips", "persons", "input", "logits", "workspace", "workspace_bytes")),
        *((name, c_size_t) for name in ("input_bytes", "logit_bytes")),
    )


@dataclass
class _Engine:
    runtime: Any
    loaded: Any
    contexts: list[int] = field(default_factory=list)
    configs: list[Any] = field(default_factory=list)
    """TensorRT-RTX's contexts go on using the configuration that they were made with."""


class TensorRtCalls:
    """Each method is the callback of the same name. The library knows an engine or a context by its `id`."""

    def __init__(self) -> None:
        self._objects: dict[int, Any] = {}

    def callbacks(self) -> list[Any]:
        """In the order of `edgegcn_tensorrt`."""
        out = POINTER(c_size_t)
        return [
            callback(self._open, c_int, POINTER(c_char_p)),
            callback(self._build, c_void_p, c_size_t, c_size_t, c_size_t, POINTER(c_char_p), out),
            callback(self._load, c_void_p, c_size_t, out, out),
            callback(self._bind, c_size_t, POINTER(_Binding), out),
            callback(self._enqueue, c_size_t, c_size_t),
            callback(self._unload, c_size_t),
        ]

    def _open(self, sm: int, name: Any) -> None:
        from edgegcn.runtime.backends.tensorrt_build import find_library

        self._sm, self._library = sm, find_library(sm)
        name[0] = self._returned = self._library.name.encode()

    def _build(self, onnx: int, size: int, clips: int, persons: int, serialised: Any, serialised_size: Any) -> None:
        from edgegcn.runtime.backends.tensorrt_build import build_engine

        self._returned = build_engine(self._library, ctypes.string_at(onnx, size), self._sm, clips, persons)
        serialised[0], serialised_size[0] = self._returned, len(self._returned)

    def _load(self, serialised: int, size: int, engine: Any, workspace_bytes: Any) -> None:
        runtime = self._library.module.Runtime(self._library.logger)
        loaded, self._returned = runtime.deserialize_cuda_engine(ctypes.string_at(serialised, size)), b""
        if loaded is not None:
            engine[0], workspace_bytes[0] = self._keep(_Engine(runtime, loaded)), loaded.device_memory_size_v2

    def _bind(self, handle: int, pointer: Any, execution: Any) -> None:
        engine, binding = self._objects[handle], pointer.contents
        context, name = self._new_context(engine), binding.input_name.decode()
        _require(context is not None, "create an execution context")
        execution[0] = self._keep(context)
        engine.contexts.append(execution[0])
        context.set_device_memory(binding.workspace, binding.workspace_bytes)
        shape = (binding.clips, binding.persons, *tuple(engine.loaded.get_tensor_shape(name))[2:])
        _require(context.set_input_shape(name, shape), f"take the shape {list(shape)}")
        _require(context.set_tensor_address(name, binding.input), "bind its input")
        _require(context.set_tensor_address("logits", binding.logits), "bind its output")
        binding.input_bytes, binding.logit_bytes = (
            math.prod(context.get_tensor_shape(tensor)) * engine.loaded.get_tensor_dtype(tensor).itemsize
            for tensor in (name, "logits")
        )

    def _new_context(self, engine: _Engine) -> Any:
        trt = self._library.module
        if not self._library.builds_without_gpu:
            return engine.loaded.create_execution_context(trt.ExecutionContextAllocationStrategy.USER_MANAGED)
        # TensorRT-RTX would specialise its kernels later, after the slower general ones had been recorded.
        engine.configs.append(config := engine.loaded.create_runtime_config())
        config.set_execution_context_allocation_strategy(trt.ExecutionContextAllocationStrategy.USER_MANAGED)
        config.dynamic_shapes_kernel_specialization_strategy = trt.DynamicShapesKernelSpecializationStrategy.EAGER
        return engine.loaded.create_execution_context(config)

    def _enqueue(self, execution: int, stream: int) -> None:
        _require(self._objects[execution].execute_async_v3(stream), "run the engine")

    def _unload(self, handle: int) -> None:
        """In the order that TensorRT requires."""
        engine = self._objects.pop(handle)
        for context in engine.contexts:
            del self._objects[context]
        del engine.configs, engine.loaded, engine.runtime

    def _keep(self, item: object) -> int:
        self._objects[id(item)] = item
        return id(item)


def _require(succeeded: bool, action: str) -> None:
    if not succeeded:
        raise BackendError(f"TensorRT could not {action}")
