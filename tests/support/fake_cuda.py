"""A CUDA driver for machines without one. The real host calls it, and its kernels' PTX runs on the emulator.

It is strict where a real driver is: about contexts, capture, shared memory and parameter counts. Work on a stream
is done only when the stream is synchronised, so a missing synchronisation shows as a wrong result.
"""

import collections
import ctypes
import itertools
import json
import subprocess
import threading
import traceback
from ctypes import POINTER, c_char_p, c_float, c_int, c_size_t, c_uint, c_uint8, c_uint64, c_void_p
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.support import emulator

NO_DEVICE, OUT_OF_MEMORY, INVALID_IMAGE, UNSUPPORTED_PTX, NOT_READY, UNKNOWN = 100, 2, 200, 222, 600, 999
_NEWEST_PTX = {12060: 85, 12080: 87, 12090: 88, 13000: 90}
"""By the driver's version."""
_MAPPED = 2
_HOST, _DEVICE = 1, 2
_ERROR_NAMES = {OUT_OF_MEMORY: b"CUDA_ERROR_OUT_OF_MEMORY"}
_ENTRY_POINTS = {}
_Out, _IntOut = POINTER(c_uint64), POINTER(c_int)


class Refusal(Exception):
    """An error that a real driver could return to correct code."""


def entry(*types):
    def register(method):
        _ENTRY_POINTS[method.__name__] = ctypes.CFUNCTYPE(c_int, *types)
        return method

    return register


@dataclass
class Function:
    kernel: dict
    """Its entry in the plan."""
    code: emulator.ptx.Kernel
    shared_limit: int = 48 << 10


class KernelNode(ctypes.Structure):
    _fields_ = (
        ("function", c_uint64),
        ("grid", c_uint * 3),
        ("block", c_uint * 3),
        ("shared", c_uint),
        ("parameters", POINTER(c_void_p)),
        ("extra", c_void_p),
    )


class CopyEnd(ctypes.Structure):
    _fields_ = (
        ("offsets", c_size_t * 4),
        ("kind", c_int),
        ("host", c_uint64),
        ("device", c_uint64),
        ("unused", c_size_t * 4),
    )


class CopyNode(ctypes.Structure):
    _fields_ = (("source", CopyEnd), ("target", CopyEnd), *((name, c_size_t) for name in ("width", "height", "depth")))


class FakeGpu:
    def __init__(self, sm=87, shared_bytes=163 << 10):
        self.sm, self.shared_bytes, self.driver_version = sm, shared_bytes, 12060
        self.memory = emulator.GlobalMemory()
        self.calls = collections.Counter()
        self.faults = []
        """Misuses of the driver. A fixture fails the test if there are any."""
        self.live = {}
        """Every handle and allocation that has not been released."""
        self.launched = []
        self.loaded = []
        self.refuses_cubins = False
        self.skipped_kernel = None
        self.attributes = {13: 1_000_000, 16: 8, 18: 0, 36: 3_200_000, 37: 128}
        """The clock in kHz, multiprocessors, whether it is integrated, and the memory's clock and bus."""
        self.milliseconds_of = lambda kernel, grid: 0.001
        """How far a launch moves the clock that events read."""
        self.skips = lambda kernel: kernel["name"] == self.skipped_kernel
        self.skips_repeats = False
        """Whether a kernel only moves the clock if it has run on the same memory since the last copy to the GPU."""
        self._clock, self._reached, self._emulated, self._mapped = 0.0, {}, set(), {}
        self.memory_left = 1 << 32
        self.retained = 0
        self._images, self._pending, self._capturing = [], collections.defaultdict(list), {}
        self._handles = itertools.count(0x1000, 0x10)
        self._thread = threading.local()

    def install(self, bundle):
        """Learn which kernel each of a bundle's cubins and PTX files holds. For a cubin, its PTX is what runs."""
        for plan in bundle.rglob("plan.json"):
            for kernel in json.loads(plan.read_text())["kernels"]:
                cubin, ptx = (plan.with_name(Path(kernel[form]).name).read_bytes() for form in ("cubin", "ptx"))
                self._images += [(cubin, "cubin", kernel, ptx.decode()), (ptx + b"\0", "ptx", kernel, ptx.decode())]
        return bundle

    def _create(self, out, value):
        self._need_context()
        out[0] = handle = next(self._handles)
        self.live[handle] = value

    def _destroy(self, handle):
        self._need_context()
        del self.live[handle]

    def _need_context(self):
        assert getattr(self._thread, "depth", 0) > 0 and self.retained > 0, "no current context"

    def enqueue(self, stream, work):
        self._need_context()
        assert self.live[stream] == "stream"
        self._capturing.get(stream, self._pending[stream]).append(work)

    def _host(self, address, size):
        return (ctypes.c_uint8 * size).from_address(address)

    def _need_pinned(self, stream, address, size):
        pinned = [(start, len(block)) for start, block in self.live.items() if isinstance(block, ctypes.Array)]
        inside = any(start <= address and address + size <= start + length for start, length in pinned)
        assert inside or stream not in self._capturing, "a graph copies pageable memory"
        return inside

    @entry(c_uint)
    def cuInit(self, flags):
        pass

    @entry(c_int, POINTER(c_char_p))
    def cuGetErrorName(self, status, out):
        out[0] = _ERROR_NAMES.get(status)

    @entry(_IntOut)
    def cuDriverGetVersion(self, out):
        out[0] = self.driver_version

    @entry(_IntOut)
    def cuDeviceGetCount(self, out):
        out[0] = 1

    @entry(_IntOut, c_int)
    def cuDeviceGet(self, out, ordinal):
        assert ordinal == 0
        out[0] = 0

    @entry(c_void_p, c_int, c_int)
    def cuDeviceGetName(self, out, size, device):
        ctypes.memmove(out, b"Fake GPU\0", 9)

    @entry(_IntOut, c_int, c_int)
    def cuDeviceGetAttribute(self, out, attribute, device):
        out[0] = {**self.attributes, 75: self.sm // 10, 76: self.sm % 10, 97: self.shared_bytes}[attribute]

    @entry(_Out, c_int)
    def cuDevicePrimaryCtxRetain(self, out, device):
        self.retained += 1
        out[0] = 0xC0

    @entry(c_int)
    def cuDevicePrimaryCtxRelease(self, device):
        assert self.retained > 0
        self.retained -= 1

    @entry(c_uint64)
    def cuCtxPushCurrent(self, context):
        assert context == 0xC0
        self._thread.depth = getattr(self._thread, "depth", 0) + 1

    @entry(c_void_p)
    def cuCtxPopCurrent(self, out):
        self._need_context()
        self._thread.depth -= 1

    @entry(_Out, c_uint)
    def cuStreamCreate(self, out, flags):
        self._create(out, "stream")

    @entry(c_uint64)
    def cuStreamDestroy(self, stream):
        self._destroy(stream)

    @entry(c_uint64)
    def cuStreamSynchronize(self, stream):
        self._need_context()
        assert stream not in self._capturing
        for work in self._pending.pop(stream, []):
            work()

    @entry(c_uint64)
    def cuStreamQuery(self, stream):
        """Each call does one piece of the stream's work."""
        self._need_context()
        if self._pending[stream]:
            self._pending[stream].pop(0)()
            raise Refusal(NOT_READY)

    @entry(_Out, c_uint)
    def cuEventCreate(self, out, flags):
        self._create(out, lambda: None)

    @entry(c_uint64)
    def cuEventDestroy(self, event):
        self._destroy(event)

    @entry(c_uint64, c_uint64)
    def cuEventRecord(self, event, stream):
        def mark():
            self._reached[event] = self._clock

        def reach():
            while mark in self._pending[stream]:
                self._pending[stream].pop(0)()

        self._reached.pop(event, None)
        self.enqueue(stream, mark)
        self.live[event] = reach

    @entry(c_uint64)
    def cuEventSynchronize(self, event):
        self._need_context()
        self.live[event]()

    @entry(POINTER(c_float), c_uint64, c_uint64)
    def cuEventElapsedTime(self, out, start, end):
        out[0] = self._reached[end] - self._reached[start]

    @entry(c_uint64, c_uint64, c_uint)
    def cuStreamWaitEvent(self, stream, event, flags):
        self.enqueue(stream, self.live[event])

    @entry(_Out, c_size_t)
    def cuMemAlloc(self, out, size):
        self._need_context()
        assert size > 0 and not self._capturing
        if size > self.memory_left:
            raise Refusal(OUT_OF_MEMORY)
        self.memory_left -= size
        out[0] = self.memory.allocate(size)
        self.live[out[0]] = "memory"

    @entry(c_uint64)
    def cuMemFree(self, pointer):
        self._destroy(pointer)
        self.memory.free(pointer)

    @entry(_Out, c_size_t, c_uint)
    def cuMemHostAlloc(self, out, size, flags):
        self._need_context()
        block = ctypes.create_string_buffer(b"\xff" * size, size)
        out[0] = ctypes.addressof(block)
        self.live[out[0]] = block
        if flags & _MAPPED:
            self._mapped[out[0]] = self.memory.map(np.frombuffer(block, np.uint8))

    @entry(_Out, c_uint64, c_uint)
    def cuMemHostGetDevicePointer(self, out, address, flags):
        self._need_context()
        out[0] = self._mapped[address]

    @entry(c_uint64)
    def cuMemFreeHost(self, address):
        self._destroy(address)
        if address in self._mapped:
            self.memory.free(self._mapped.pop(address))

    @entry(c_uint64, c_void_p, c_size_t, c_uint64)
    def cuMemcpyHtoDAsync(self, pointer, address, size, stream):
        source = self._host(address, size)
        if not self._need_pinned(stream, address, size):
            source = type(source).from_buffer_copy(source)  # A driver stages pageable memory before it returns.

        def work():
            self._emulated.clear()
            ctypes.memmove(self.memory.view(pointer, size).ctypes.data, source, size)

        self.enqueue(stream, work)

    @entry(c_uint64, c_uint8, c_size_t, c_uint64)
    def cuMemsetD8Async(self, pointer, value, size, stream):
        self.enqueue(stream, lambda: self.memory.view(pointer, size).fill(value))

    @entry(c_void_p, c_uint64, c_size_t, c_uint64)
    def cuMemcpyDtoHAsync(self, address, pointer, size, stream):
        self._need_pinned(stream, address, size)
        self.enqueue(stream, lambda: ctypes.memmove(address, self.memory.view(pointer, size).ctypes.data, size))

    @entry(c_uint64, c_uint64, c_size_t, c_uint64)
    def cuMemcpyDtoDAsync(self, target, source, size, stream):
        view = self.memory.view
        self.enqueue(
            stream, lambda: ctypes.memmove(view(target, size).ctypes.data, view(source, size).ctypes.data, size)
        )

    @entry(_Out, c_void_p)
    def cuModuleLoadData(self, out, address):
        form, kernel, ptx = next(known for image, *known in self._images if _starts_with(address, image))
        code = emulator.parse(ptx)
        sm, portable = int(code.target[3:].rstrip("a")), not code.target.endswith("a")
        assert sm == self.sm or (form == "ptx" and sm < self.sm and portable), "wrong architecture"
        if form == "cubin" and self.refuses_cubins:
            raise Refusal(INVALID_IMAGE)
        if form == "ptx" and code.version > _NEWEST_PTX[self.driver_version]:
            raise Refusal(UNSUPPORTED_PTX)
        self.loaded.append(form)
        self._create(out, Function(kernel, code))

    @entry(c_uint64)
    def cuModuleUnload(self, module):
        self._destroy(module)

    @entry(_Out, c_uint64, c_char_p)
    def cuModuleGetFunction(self, out, module, name):
        assert self.live[module].kernel["name"] == name.decode()
        out[0] = module

    @entry(c_uint64, c_int, c_int)
    def cuFuncSetAttribute(self, function, attribute, value):
        assert attribute == 8 and value <= self.shared_bytes
        self.live[function].shared_limit = value

    @entry(c_uint64, *[c_uint] * 7, c_uint64, POINTER(c_void_p), c_void_p)
    def cuLaunchKernel(self, handle, x, y, z, threads, rows, layers, shared, stream, parameters, extra):
        self.enqueue(stream, self._kernel_work(handle, (x, y, z), (threads, rows, layers), shared, parameters, extra))

    def _kernel_work(self, handle, grid, block, shared, parameters, extra):
        function = self.live[handle]
        kernel, code = function.kernel, function.code
        assert block == (code.threads, 1, 1) and not extra
        assert shared <= function.shared_limit
        assert min(grid) > 0 and max(grid[1:]) <= 65535
        values = [
            int.from_bytes(ctypes.string_at(parameters[index], dtype.itemsize), "little")
            for index, dtype in enumerate(code.parameters.values())
        ]

        def work():
            self.launched.append((code.name, grid))
            self._clock += self.milliseconds_of(kernel, grid)
            if not self.skips(kernel) and not (self.skips_repeats and (handle, *values) in self._emulated):
                self._emulated.add((handle, *values))
                emulator.launch(code, grid, shared, values, self.memory)

        return work

    @entry(_Out, c_uint)
    def cuGraphCreate(self, out, flags):
        self._create(out, [])

    def _add_node(self, out, graph, dependencies, count, work):
        """A node is known by its place in the graph. Only a chain is accepted, since that is what keeps the order."""
        nodes = self.live[graph]
        assert dependencies[:count] == ([len(nodes)] if nodes else []), "a node does not wait for the one before it"
        nodes.append(work)
        out[0] = len(nodes)

    @entry(_Out, c_uint64, _Out, c_size_t, POINTER(KernelNode))
    def cuGraphAddKernelNode(self, out, graph, dependencies, count, node):
        node = node.contents
        shape = tuple(node.grid), tuple(node.block), node.shared
        work = self._kernel_work(node.function, *shape, node.parameters, node.extra)
        self._add_node(out, graph, dependencies, count, work)

    @entry(_Out, c_uint64, _Out, c_size_t, POINTER(CopyNode), c_uint64)
    def cuGraphAddMemcpyNode(self, out, graph, dependencies, count, node, context):
        source, target, size = node.contents.source, node.contents.target, node.contents.width
        assert (context, node.contents.height, node.contents.depth) == (0xC0, 1, 1)
        assert {source.kind, target.kind} == {_HOST, _DEVICE}
        assert self._need_pinned(None, source.host or target.host, size), "a graph copies pageable memory"
        ends = [end.host or self.memory.view(end.device, size).ctypes.data for end in (target, source)]

        def work():
            self._emulated.clear()
            ctypes.memmove(*ends, size)

        self._add_node(out, graph, dependencies, count, work)

    @entry(c_uint64, c_int)
    def cuStreamBeginCapture(self, stream, mode):
        assert stream not in self._capturing
        self._capturing[stream] = []

    @entry(c_uint64, _IntOut)
    def cuStreamIsCapturing(self, stream, out):
        out[0] = stream in self._capturing

    @entry(c_uint64, _Out)
    def cuStreamEndCapture(self, stream, out):
        self._create(out, self._capturing.pop(stream))

    @entry(_Out, c_uint64, c_uint64)
    def cuGraphInstantiateWithFlags(self, out, graph, flags):
        self._create(out, tuple(self.live[graph]))

    @entry(c_uint64)
    def cuGraphDestroy(self, graph):
        self._destroy(graph)

    @entry(c_uint64)
    def cuGraphExecDestroy(self, graph):
        self._destroy(graph)

    @entry(c_uint64, c_uint64)
    def cuGraphLaunch(self, graph, stream):
        for work in self.live[graph]:
            self.enqueue(stream, work)


def _starts_with(address, image):
    # In short steps, so that a mismatch stops the comparison before it runs past a shorter image.
    return all(
        ctypes.string_at(address + at, len(image[at : at + 64])) == image[at : at + 64]
        for at in range(0, len(image), 64)
    )


class FakeDriver:
    """Loads as libcuda.so.1, once for the process. It reports no device until `gpu` is set."""

    def __init__(self, scratch):
        self.gpu = None
        self.path = scratch / "libcuda.so.1"
        source = Path(__file__).with_name("fake_libcuda.c")
        subprocess.run(["cc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", source, "-o", self.path], check=True)
        self._functions = {name: kind(self._forward(name)) for name, kind in _ENTRY_POINTS.items()}
        self._resolver = ctypes.CFUNCTYPE(c_void_p, c_char_p)(self._resolve)
        self._library = ctypes.CDLL(str(self.path))
        self._library.fake_cuda_attach(self._resolver)

    def _resolve(self, name):
        function = self._functions.get(name.decode())
        return function and ctypes.cast(function, c_void_p).value

    def _forward(self, name):
        def forward(*arguments):
            gpu = self.gpu
            if gpu is None:
                return NO_DEVICE
            gpu.calls[name] += 1
            try:
                getattr(gpu, name)(*arguments)
            except Refusal as refusal:
                return refusal.args[0]
            except Exception:
                gpu.faults.append(traceback.format_exc())
                return UNKNOWN
            return 0

        return forward
