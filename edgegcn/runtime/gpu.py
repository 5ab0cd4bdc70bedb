"""What a GPU is."""

import ctypes
from ctypes import byref, c_char, c_double, c_int, c_size_t, c_uint, c_void_p

from edgegcn.runtime.library import check, function

_describe = function("edgegcn_gpu_describe", c_int, c_void_p)
_attribute = function("edgegcn_gpu_attribute", c_int, c_int, c_void_p)
_copy_seconds = function("edgegcn_gpu_copy_seconds", c_int, c_size_t, c_void_p)
_ATTRIBUTES = {
    "CLOCK_RATE": 13,
    "MULTIPROCESSOR_COUNT": 16,
    "INTEGRATED": 18,
    "MEMORY_CLOCK_RATE": 36,
    "GLOBAL_MEMORY_BUS_WIDTH": 37,
}


class _Description(ctypes.Structure):
    _fields_ = (("name", c_char * 256), ("driver", c_char * 32), ("sm", c_int), ("shared_bytes", c_uint))


class Gpu:
    """GPU number `ordinal`. Raises `UnavailableError` if there is none. Making one takes no memory on it."""

    def __init__(self, ordinal: int = 0) -> None:
        check(_describe(ordinal, byref(found := _Description())))
        self.ordinal = ordinal
        self.name: str = found.name.decode()
        self.driver: str = found.driver.decode()
        self.sm: int = found.sm
        self.shared_bytes: int = found.shared_bytes

    def attribute(self, name: str) -> int:
        """The value of cuda.h's CU_DEVICE_ATTRIBUTE_`name`."""
        check(_attribute(self.ordinal, _ATTRIBUTES[name], byref(value := c_int())))
        return value.value

    def copy_seconds(self, size: int) -> float:
        """The shortest time that a copy of `size` bytes takes within its memory."""
        check(_copy_seconds(self.ordinal, size, byref(seconds := c_double())))
        return seconds.value
