"""Passes the calls of include/NvInfer.h to the fake TensorRT of tests/support."""

import ctypes
import functools
import itertools
import tempfile
import traceback
from ctypes import c_char_p, c_int64, c_void_p, string_at
from pathlib import Path
from unittest.mock import Mock

from tests.cpp.builds import run

_Call = ctypes.CFUNCTYPE(c_int64, c_char_p, *[c_int64] * 4)
_Dims = c_int64 * 9


@functools.cache
def load_double():
    """Put stand-ins for TensorRT's two libraries into this process, where the library will find them by name."""
    here, loaded = Path(__file__).parent, []
    with tempfile.TemporaryDirectory() as folder:
        for name in ("libnvinfer.so.10", "libnvonnxparser.so.10"):
            flags = "-shared", "-fPIC", f"-Wl,-soname,{name}", f"-I{here / 'include'}"
            run("c++", *flags, here / "factories.cpp", "-o", Path(folder, name))
            loaded.append(ctypes.CDLL(str(Path(folder, name))))
    return loaded[0]


def _text(address):
    return string_at(address).decode()


def _shape(address):
    count, *lengths = _Dims.from_address(address)
    return tuple(lengths[:count])


def _give(address, shape):
    _Dims.from_address(address)[: len(shape) + 1] = [len(shape), *(n if isinstance(n, int) else -1 for n in shape)]


class Bridge:
    def __init__(self, library, trt):
        self.objects, self._parents, self._ids, self._trt = {}, {}, itertools.count(1), trt
        self._callback = _Call(self._dispatch)
        c_void_p.in_dll(library, "tensorrt_double").value = ctypes.cast(self._callback, c_void_p).value

    def _dispatch(self, method, identity, *arguments):
        try:
            if method != b"version":
                self._trt.gpu._need_context()
            if method == b"delete":
                del self.objects[identity]
                self._parents.pop(identity)
                assert identity not in self._parents.values(), "an object must outlive those that it made"
                return 0
            result = self._methods(self.objects.get(identity), *arguments)[method.decode()]()
            if result is None or isinstance(result, int):
                return result or 0
            self.objects[made := next(self._ids)], self._parents[made] = result, identity
            return made
        except Exception:
            self._trt.gpu.faults.append(traceback.format_exc())
            return 0

    def _methods(self, this, a, b, c):
        trt = self._trt

        def bound():
            this.shapes.setdefault(_text(a), [None] * 3)[b] = _shape(c)
            return True

        def build():
            self.objects[b].progress_monitor = Mock()
            engine = this.build_serialized_network(self.objects[a], self.objects[b])
            return ctypes.create_string_buffer(engine, len(engine))

        def input_name():
            this.name = ctypes.create_string_buffer(this.get_input(0).name.encode())
            return ctypes.addressof(this.name)

        def context_shape():
            classes = this.engine.session.get_outputs()[0].shape[1]
            _give(b, this.shape if _text(a) == this.name else (this.shape[0], classes))

        return {
            "version": lambda: int(trt.__version__.split(".")[a]),
            "create_builder": lambda: trt.Builder(None),
            "create_network": lambda: this.create_network(a),
            "create_parser": lambda: trt.OnnxParser(this, None),
            "parse": lambda: this.parse(string_at(a, b)),
            "input_name": input_name,
            "input_shape": lambda: _give(b, this.get_input(0).shape),
            "create_profile": lambda: this.create_optimization_profile(),
            "bound": bound,
            "create_config": lambda: this.create_builder_config(),
            "add_profile": lambda: this.add_optimization_profile(self.objects[a]),
            "build": build,
            "data": lambda: ctypes.addressof(this),
            "size": lambda: len(this),
            "create_runtime": lambda: trt.Runtime(None),
            "load": lambda: this.deserialize_cuda_engine(string_at(a, b)),
            "workspace": lambda: this.device_memory_size_v2,
            "engine_shape": lambda: _give(b, this.get_tensor_shape(_text(a))),
            "is_half": lambda: _text(a) == "features",
            "create_context": lambda: this.create_execution_context("user"),
            "set_memory": lambda: this.set_device_memory(a, b),
            "set_shape": lambda: this.set_input_shape(_text(a), _shape(b)),
            "context_shape": context_shape,
            "set_address": lambda: this.set_tensor_address(_text(a), b),
            "enqueue": lambda: this.execute_async_v3(a),
        }
