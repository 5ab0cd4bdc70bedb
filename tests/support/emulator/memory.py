"""Global and shared memory, with their checks. Both start as 0xFF, which is NaN in every float type."""

import bisect
import copy

import numpy as np

from tests.support.emulator.ptx import SHARED_BASE

_FIRST_ADDRESS = 0x5000_0000_0000  # Not a host address, so code that confuses the two fails.
_GAP = 1 << 32
"""Between allocations, so that no 32-bit offset leads from one into another."""
_NOBODY, _SEVERAL = -1, -2


class Fault(AssertionError):
    """The kernel did something that is an error, or undefined, on a GPU."""


class GlobalMemory:
    def __init__(self):
        self._starts, self._arrays, self._next = [], {}, _FIRST_ADDRESS

    def allocate(self, size):
        return self.map(np.full(size, 0xFF, np.uint8))

    def map(self, array):
        """Let kernels use a contiguous array's own memory, and return its address for them."""
        pointer, self._next = self._next, self._next + 2 * _GAP
        self._starts.append(pointer)
        self._arrays[pointer] = array.reshape(-1).view(np.uint8)
        return pointer

    def free(self, pointer):
        self._starts.remove(pointer)
        del self._arrays[pointer]

    def view(self, pointer, size):
        array, start = self._allocation(pointer, pointer + size)
        return array[pointer - start :][:size]

    def rows(self, addresses, dtype, count):
        """An allocation as rows of `count` values, and the row that each address names."""
        size = dtype.itemsize * count
        if (addresses & (size - 1)).any():
            raise Fault("a misaligned global access")
        array, start = self._allocation(int(addresses.min()), int(addresses.max()) + size)
        return array[: len(array) // size * size].view(dtype).reshape(-1, count), (addresses - start) // size

    def _allocation(self, low, high):
        index = bisect.bisect(self._starts, low) - 1
        if index < 0 or high > self._starts[index] + len(self._arrays[self._starts[index]]):
            raise Fault("a global access out of bounds")
        return self._arrays[self._starts[index]], self._starts[index]


class GlobalRaces:
    """Finds a load of what another warp has stored since the last barrier."""

    def __init__(self, stores=()):
        self.stores = list(stores)

    def note_store(self, addresses, size, warps):
        self.stores.append((addresses.min(), addresses.max() + size, addresses, size, warps))

    def check_load(self, addresses, size, warps):
        low, high = addresses.min(), addresses.max() + size
        for first, end, stored, stored_size, writers in self.stores:
            if low < end and first < high:
                unit = max(size, stored_size)  # Both are aligned, so they overlap if they share such a unit.
                by_anyone = np.isin(addresses // unit, stored // unit)
                by_itself = np.isin(addresses // unit * 32 + warps, stored // unit * 32 + writers)
                if (by_anyone & ~by_itself).any():
                    raise Fault("a race in global memory: a read after another warp's write, with no barrier")


class SharedMemory:
    """That of several blocks which use the same addresses, so that one record of accesses serves them all.

    The record is kept for each byte, and a barrier clears it.
    """

    def __init__(self, blocks, size):
        self._end = SHARED_BASE + size
        self._bytes = np.full((blocks, -(-self._end // 16) * 16), 0xFF, np.uint8)
        self._writer = np.full(self._bytes.shape[1], _NOBODY, np.int8)
        self._reader = self._writer.copy()
        self._async_readers = np.zeros(len(self._writer), np.int16)

    def of_blocks(self, chosen):
        part = copy.deepcopy(self)
        part._bytes = self._bytes[chosen]
        return part

    def barrier(self):
        self._writer[:] = self._reader[:] = _NOBODY

    def read(self, addresses, dtype, count, warps):
        """[block, address, count]"""
        touched, warps = self._checked_bytes(addresses, dtype.itemsize * count), warps[:, None]
        if _by_another(self._writer[touched], warps).any():
            raise Fault("a race in shared memory: a read after another warp's write, with no barrier")
        shared_before = _by_another(self._reader[touched], warps)
        self._reader[touched] = warps
        self._reader[touched[shared_before | (self._reader[touched] != warps)]] = _SEVERAL
        return self._rows(dtype, count).take(addresses // (dtype.itemsize * count), 1)

    def write(self, addresses, values, warps):
        """`values` is [block, address, count]."""
        size = values.itemsize * values.shape[2]
        touched = self._checked_bytes(addresses, size)
        if _by_another(self._reader[touched], warps[:, None]).any() or self._async_readers[touched].any():
            raise Fault("a race in shared memory: a write after another warp's read, with no barrier")
        self._writer[touched] = warps[:, None]
        whole = np.dtype(f"V{size}")
        self._bytes.view(whole)[:, addresses // size] = np.ascontiguousarray(values).view(whole)[..., 0]

    def begin_async_read(self, addresses):
        """The FP16 values that a warpgroup's tensor cores read. Nothing may write them until `end_async_read`."""
        self._checked_bytes(addresses.ravel(), 2)
        if (self._writer[addresses] != _NOBODY).any():
            raise Fault("a race in shared memory: tensor cores read after a write, with no barrier")
        self._async_readers[addresses] += 1
        return self._bytes.view(np.float16).take(addresses // 2, 1)

    def end_async_read(self, addresses, other_warpgroups):
        self._async_readers[addresses] -= 1
        if other_warpgroups:  # Each waits only for its own reads.
            self._reader[addresses] = _SEVERAL

    def _rows(self, dtype, count):
        return self._bytes.view(dtype).reshape(len(self._bytes), -1, count)

    def _checked_bytes(self, addresses, size):
        if len(addresses) and (addresses.min() < SHARED_BASE or addresses.max() + size > self._end):
            raise Fault("a shared access out of bounds")
        if (addresses & (size - 1)).any():
            raise Fault("a misaligned shared access")
        return addresses[:, None] + np.arange(size)


def _by_another(recorded, warps):
    return (recorded != _NOBODY) & (recorded != warps)
