"""The tracker, for poses that have no ids."""

import weakref
from ctypes import byref, c_double, c_size_t, c_void_p

import numpy as np
from numpy.typing import ArrayLike

from edgegcn.errors import InputError
from edgegcn.runtime.library import address, check, function
from edgegcn.runtime.live.settings import ASSUMED_FPS

_open = function("edgegcn_linker_open", c_void_p)
_free = function("edgegcn_linker_free", c_void_p, restype=None)
_link = function("edgegcn_linker_link", c_void_p, c_double, c_void_p, c_size_t, c_size_t, c_size_t, c_void_p)


class Linker:
    """Gives ids to one camera's poses, by where each known person is expected to be. Ids count up from 0."""

    def __init__(self, fps: float = ASSUMED_FPS) -> None:
        self._fps, self._handle = fps, c_void_p()
        check(_open(byref(self._handle)))
        weakref.finalize(self, _free, self._handle)

    def link(self, frame: int, points: ArrayLike, time: float | None = None) -> list[int]:
        """The id of each pose of `points`, [poses, joints, coordinates], at `time` seconds or else `frame / fps`."""
        poses = np.ascontiguousarray(points, np.float32)
        if not len(poses):
            return []
        if poses.ndim != 3:
            raise InputError(f"expected points as [poses, joints, coordinates], got shape {list(poses.shape)}")
        ids, seconds = np.empty(len(poses), np.int64), frame / self._fps if time is None else time
        check(_link(self._handle, seconds, address(poses), *poses.shape, address(ids)))
        return ids.tolist()
