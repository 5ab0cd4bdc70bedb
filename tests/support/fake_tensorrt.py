"""A `tensorrt` module for the fake GPU. Its engines run the real FP16 ONNX graph, on the fake GPU's memory.

It has only what TensorRT 10.3, 10.16 and 11 all have, and it holds callers to their documented rules.
"""

import math
import tempfile
import weakref
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np

from edgegcn.export.stand_ins import rounding_session

WORKSPACE_BYTES = 4096


class FakeTensorRt:
    NetworkDefinitionCreationFlag = SimpleNamespace(STRONGLY_TYPED=1)
    ExecutionContextAllocationStrategy = SimpleNamespace(USER_MANAGED="user")
    IProgressMonitor = object

    class Logger:
        ERROR = 1

        def __init__(self, severity):
            pass

    def __init__(self, gpu, version="10.3.0"):
        self.gpu, self.__version__ = gpu, version
        self.built = []
        """The input of each engine that was built."""
        self.contexts = weakref.WeakSet()
        self.epoch = 0
        """Engines from another epoch are refused, as after a driver upgrade."""
        self._engines = {}

    def Builder(self, logger):
        def create_network(flags):
            assert flags == 1 << self.NetworkDefinitionCreationFlag.STRONGLY_TYPED
            return SimpleNamespace()

        def create_config():
            profiles = []
            return Mock(profiles=profiles, add_optimization_profile=profiles.append)

        def create_profile():
            shapes = {}
            return SimpleNamespace(shapes=shapes, set_shape=lambda name, *bounds: shapes.update({name: bounds}))

        return SimpleNamespace(
            create_network=create_network,
            create_builder_config=create_config,
            create_optimization_profile=create_profile,
            build_serialized_network=self._build,
        )

    def OnnxParser(self, network, logger):
        def parse(onnx):
            with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
                file.write(onnx)
                file.flush()
                network.session = rounding_session(file.name)
            network.get_input = network.session.get_inputs().__getitem__
            return True

        return SimpleNamespace(parse=parse)

    def _build(self, network, config):
        config.progress_monitor.phase_start("Building", None, 1)
        assert config.progress_monitor.step_complete("Building", 0)
        config.progress_monitor.phase_finish("Building")
        self.built.append(network.get_input(0).name)
        serialised = f"engine {len(self.built)}".encode()
        self._engines[serialised] = self.epoch, network.session, config.profiles[0].shapes
        return serialised

    def Runtime(self, logger):
        def deserialize(serialised):
            epoch, session, bounds = self._engines[serialised]  # Real TensorRT may crash on a damaged engine.
            return Engine(self, session, bounds) if epoch == self.epoch else None

        return SimpleNamespace(deserialize_cuda_engine=deserialize)


class FakeTensorRtRtx(FakeTensorRt):
    """A `tensorrt_rtx` module, whose contexts are made from a configuration that must outlive them."""

    ComputeCapability = SimpleNamespace(SM89=89)
    BuilderFlag = SimpleNamespace(REQUIRE_USER_ALLOCATION=1)
    DynamicShapesKernelSpecializationStrategy = SimpleNamespace(EAGER=1)

    def __init__(self, gpu):
        super().__init__(gpu, "1.7.1.116")
        self.configs = weakref.WeakSet()


class RuntimeConfig:
    def set_execution_context_allocation_strategy(self, strategy):
        self.strategy = strategy


class Engine:
    device_memory_size_v2 = WORKSPACE_BYTES

    def __init__(self, library, session, bounds):
        self.library, self.session, self.bounds = library, session, bounds

    def get_tensor_shape(self, name):
        return (-1, -1, *self.bounds[name][0][2:])

    def get_tensor_dtype(self, name):
        return np.dtype(np.float16 if name == "features" else np.float32)

    def create_runtime_config(self):
        self.library.configs.add(config := RuntimeConfig())
        return config

    def create_execution_context(self, strategy):
        assert getattr(strategy, "strategy", strategy) == "user"
        context = Context(self)
        self.library.contexts.add(context)
        return context


class Context:
    def __init__(self, engine):
        self.engine, self.addresses, self.runs, self.recorded = engine, {}, 0, False

    def set_device_memory(self, pointer, size):
        assert size >= WORKSPACE_BYTES and pointer % 256 == 0
        self.workspace = pointer

    def set_input_shape(self, name, shape):
        assert not self.recorded, "changing a recorded context is undefined"
        self.name, self.shape = name, shape
        least, _, most = self.engine.bounds[name]
        return all(low <= size <= high for low, size, high in zip(least, shape, most, strict=True))

    def get_tensor_shape(self, name):
        return self.shape if name == self.name else (self.shape[0], self.engine.session.get_outputs()[0].shape[1])

    def set_tensor_address(self, name, pointer):
        assert not self.recorded and pointer % 256 == 0
        self.addresses[name] = pointer
        return True

    def execute_async_v3(self, stream):
        gpu, session = self.engine.library.gpu, self.engine.session
        if stream in gpu._capturing:
            assert self.runs, "a context must run once before it is recorded"
            self.recorded = True
        self.runs += 1
        name, shape, addresses, workspace = self.name, self.shape, self.addresses, self.workspace
        dtype, alive = np.dtype(np.float16 if name == "features" else np.float32), weakref.ref(self)

        def work():
            assert alive(), "a graph outlived its context"
            gpu.launched.append(("engine", shape))
            gpu.memory.view(workspace, WORKSPACE_BYTES)[:] = 0xFF
            values = gpu.memory.view(addresses[name], math.prod(shape) * dtype.itemsize).view(dtype)
            logits = session.run(None, {name: values.reshape(shape)})[0]
            gpu.memory.view(addresses["logits"], logits.nbytes)[:] = logits.reshape(-1).view(np.uint8)

        gpu.enqueue(stream, work)
        return True
