"""Calling libedgegcn through its C interface. ctypes releases the GIL for each call."""

import contextlib
import ctypes
import logging
import re
import struct
import sys
import threading
from collections.abc import Callable, Iterator
from ctypes import c_char, c_char_p, c_int, c_ssize_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from edgegcn import runtime
from edgegcn.errors import BackendError, ClipError, InputError, StorageError, UnavailableError, VerificationError

_ERRORS = {1: InputError, 2: StorageError, 3: BackendError, 4: VerificationError, 5: MemoryError}
_INTERNAL_ERROR = 6
_pack_clip = struct.Struct("P4N").pack
_log = logging.getLogger("edgegcn")


class _Naming(threading.local):
    name: Callable[[int], str] | None = None
    """While it is set, a logged "clip 3" or "track 3" becomes `name(3)`."""


naming = _Naming()
_raised: dict[int, BaseException] = {}
"""What a callback raised, by thread, until the call that led to it returns."""


def _open() -> ctypes.CDLL:
    # An editable install keeps the library in a second folder of the package.
    for folder in runtime.__path__:
        if (file := Path(folder, "libedgegcn.so")).exists():
            return ctypes.CDLL(str(file))
    raise ImportError("libedgegcn.so has not been built: run `pip install .`, or in a checkout `make library`")


_library = _open()


def function(name: str, *argtypes: Any, restype: Any = c_int) -> Any:
    """A function of the C interface, with these ctypes parameters. Pass the status that it returns to `check`."""
    return ctypes.CFUNCTYPE(restype, *argtypes)((name, _library))


_last_error = function("edgegcn_last_error", restype=c_char_p)
_last_error_clip = function("edgegcn_last_error_clip", restype=c_ssize_t)
_is_unavailable = function("edgegcn_last_error_is_unavailable")
_fail = function("edgegcn_fail", c_char_p, c_int)


def check(status: int) -> None:
    """Raise the error that a call's status stands for, or whatever a callback raised during the call."""
    if _raised and (error := _raised.pop(threading.get_ident(), None)):
        raise error
    if not status:
        return
    message = _last_error().decode(errors="replace")
    if (clip := _last_error_clip()) >= 0:
        raise ClipError(clip, message.partition(": ")[2])
    raise (UnavailableError if _is_unavailable() else _ERRORS.get(status, RuntimeError))(message)


def callback(work: Callable[..., None], *argtypes: Any) -> Any:
    """`work` as a C function that takes an unused context first, and returns a status. Keep a reference to it."""

    def call(_context: int, *arguments: Any) -> int:
        try:
            work(*arguments)
        except BackendError as error:
            return _fail(str(error).encode(errors="replace"), isinstance(error, UnavailableError))
        except BaseException as error:
            _raised[threading.get_ident()] = error
            return _INTERNAL_ERROR
        return 0

    return ctypes.CFUNCTYPE(c_int, c_void_p, *argtypes)(call)


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """For a long call with callbacks. Python raises a waiting Ctrl-C as one begins, and ctypes would drop it."""
    earlier = sys.unraisablehook

    def keep(event: Any) -> None:
        if isinstance(event.exc_value, KeyboardInterrupt):
            _raised[threading.get_ident()] = event.exc_value
        else:
            earlier(event)

    on_main_thread = threading.current_thread() is threading.main_thread()
    sys.unraisablehook = keep if on_main_thread else earlier
    try:
        yield
    finally:
        if on_main_thread:
            sys.unraisablehook = earlier


def _say(is_warning: int, message: bytes) -> None:
    text = message.decode(errors="replace")
    if name := naming.name:
        text = re.sub(r"^(?:clip|track) (-?\d+)", lambda found: name(int(found[1])), text)
    _log.log(logging.WARNING if is_warning else logging.INFO, "%s", text)


LOG = callback(_say, c_int, c_char_p)
"""An `edgegcn_log` that writes to the `edgegcn` logger."""


def address(array: Any) -> int:
    """Where a contiguous array's data is."""
    if array.flags.writeable and array.size:
        return ctypes.addressof(c_char.from_buffer(array))  # Several times quicker than `array.ctypes`.
    return array.ctypes.data


def packed_clip(clip: np.ndarray) -> bytes:
    """The `edgegcn_clip` of a contiguous FP32 array with four axes, which must outlive it."""
    return _pack_clip(address(clip), *clip.shape)
