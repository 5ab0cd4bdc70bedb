"""edgegcn_enqueue: clips that are already on the GPU, and the caller's own stream."""

import ctypes
from ctypes import byref, c_size_t, c_uint64, c_void_p

import numpy as np
import pytest

import edgegcn
from edgegcn.export.exporter import export
from edgegcn.export.request import Request
from edgegcn.runtime.library import check, function
from tests.support.samples import raw_clip, tiny_model

pytestmark = pytest.mark.usefixtures("unchecked")
enqueue = function("edgegcn_enqueue", c_void_p, c_uint64, c_size_t, c_size_t, c_uint64, c_uint64)


def cuda(name, *arguments, gives=False):
    """Calls the driver with 64-bit arguments. With `gives`, its first parameter is its result."""
    entry, result = c_void_p(), c_uint64()
    ctypes.CDLL("libcuda.so.1").cuGetProcAddress_v2(name.encode(), byref(entry), 12000, c_uint64(0), None)
    values = [ctypes.addressof(result)] * gives + list(arguments)
    assert ctypes.CFUNCTYPE(ctypes.c_int, *[c_uint64] * len(values))(entry.value)(*values) == 0, name
    return result.value


class Caller:
    """An application with its own stream, and clips that are on the GPU at an odd address."""

    def __init__(self, fitted, classes):
        self._shape, self._output = fitted.shape, np.zeros((len(fitted), classes), np.float32)
        self.stream = cuda("cuStreamCreate", 1, gives=True)
        self._memory = [cuda("cuMemAlloc", array.nbytes + 4, gives=True) for array in (fitted, self._output)]
        self._fitted, self._logits = (pointer + 4 for pointer in self._memory)
        for pointer, array in ((self._fitted, fitted), (self._logits, self._output)):
            cuda("cuMemcpyHtoDAsync", pointer, array.ctypes.data, array.nbytes, self.stream)
        cuda("cuStreamSynchronize", self.stream)

    def enqueue(self, recognizer):
        check(enqueue(recognizer.handle, self._fitted, *self._shape[:2], self._logits, self.stream))

    def logits_so_far(self, gpu):
        return gpu.memory.view(self._logits, self._output.nbytes).view(np.float32)

    def logits(self):
        cuda("cuMemcpyDtoHAsync", self._output.ctypes.data, self._logits, self._output.nbytes, self.stream)
        cuda("cuStreamSynchronize", self.stream)
        return self._output.copy()

    def close(self):
        cuda("cuStreamDestroy", self.stream)
        for pointer in self._memory:
            cuda("cuMemFree", pointer)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    model = tiny_model(preprocess="none", persons=1, widths=(8,), frames=3, streams=("joint",))
    path = tmp_path_factory.mktemp("small") / "bundle"
    export(model, path, Request(("fused",), ("host", "jetson-orin")))
    return model.config, path


@pytest.fixture
def callers(small, on_gpu):
    """Makes a `Caller` for some clips, in the GPU's primary context."""
    made = []
    cuda("cuInit", 0)
    cuda("cuCtxPushCurrent", cuda("cuDevicePrimaryCtxRetain", 0, gives=True))
    yield lambda clips: made.append(Caller(np.stack(clips), len(small[0].labels))) or made[-1]
    for caller in made:
        caller.close()
    cuda("cuCtxPopCurrent", gives=True)
    cuda("cuDevicePrimaryCtxRelease", 0)


def test_device_pointers_and_the_callers_stream(on_gpu, small, callers):
    config, path = small
    clips = [raw_clip(config, frames=config.frames, seed=seed) for seed in range(3)]
    with edgegcn.load(on_gpu(path), max_batch=2) as recognizer:
        (caller := callers(clips)).enqueue(recognizer)
        np.testing.assert_array_equal(caller.logits(), recognizer.logits(clips))
        cuda("cuStreamBeginCapture", caller.stream, 1)
        with pytest.raises(edgegcn.InputError, match="being captured"):
            caller.enqueue(recognizer)
        cuda("cuStreamEndCapture", caller.stream, ctypes.addressof(graph := c_uint64()))
        cuda("cuGraphDestroy", graph.value)


def test_a_clip_that_overflows_or_holds_nan_gives_no_finite_logit(on_gpu, small, callers):
    config, path = small
    clips = np.stack([raw_clip(config, frames=config.frames)] * 3)
    clips[1, 0, 1, 4, 0], clips[2, 0, 1, 4, 0] = 1e8, np.nan
    with edgegcn.load(on_gpu(path)) as recognizer:
        (caller := callers(clips)).enqueue(recognizer)
        assert np.isfinite(caller.logits()).sum(axis=1).tolist() == [len(config.labels), 0, 0]


@pytest.mark.parametrize("integrated", [0, 1])
@pytest.mark.parametrize("on_gpu", ["emulator"], indirect=True)
def test_enqueued_work_ends_before_its_buffers_are_used_again_or_freed(fake_gpu, small, callers, integrated):
    config, path = small
    clip, other = (raw_clip(config, frames=config.frames, seed=seed) for seed in range(2))
    first, second, third, fourth = (callers([clip]) for _ in range(4))
    fake_gpu.attributes[18] = integrated
    with edgegcn.load(fake_gpu.install(path)) as recognizer:
        expected = recognizer.logits([clip, other])
        first.enqueue(recognizer)
        second.enqueue(recognizer)
        assert not first.logits_so_far(fake_gpu).any(), "enqueue must not wait"
        assert second.logits().all() and first.logits_so_far(fake_gpu).all()
        third.enqueue(recognizer)
        assert recognizer.logits([other]).tobytes() == expected[1].tobytes()
        assert third.logits_so_far(fake_gpu).tobytes() == expected[0].tobytes()
        fourth.enqueue(recognizer)
    assert fourth.logits_so_far(fake_gpu).all()


def test_a_cpu_back_end_takes_no_device_pointers(bundle):
    recognizer = edgegcn.load(bundle, "onnxruntime")
    with pytest.raises(edgegcn.BackendError, match="runs on the CPU"):
        check(enqueue(recognizer.handle, 16, 1, 1, 16, 0))


def test_early_exit_takes_no_device_pointers(early_exit):
    recognizer = edgegcn.load(early_exit.bundle, "onnxruntime")
    with pytest.raises(edgegcn.BackendError, match="early exit decides on the host"):
        check(enqueue(recognizer.handle, 16, 1, 1, 16, 0))
