"""The library's input check on its own, for clips whose network runs elsewhere, as in evaluation and export."""

from collections.abc import Callable, Sequence
from ctypes import c_char_p, c_size_t, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgegcn.runtime.bundle import Manifest
from edgegcn.runtime.library import address, check, function, naming, packed_clip
from edgegcn.runtime.options import InputOptions
from edgegcn.runtime.recognizer import from_backend
from edgegcn.skeleton.clips import ClipFormat, Floats
from edgegcn.skeleton.expectations import Doubt, Expectations

_prepare = function("edgegcn_prepare", c_void_p, c_void_p, c_size_t)
_judge = function("edgegcn_judge", c_void_p, c_char_p, c_size_t, c_size_t, c_void_p)
_measure = function("edgegcn_measure", c_void_p, c_void_p, c_size_t, c_void_p)


class Guard:
    """Converts and judges a model's fitted clips. Raises `InputError` if `options` do not suit the model."""

    def __init__(self, wanted: ClipFormat, expected: Expectations | None, options: InputOptions | None = None) -> None:
        manifest = Manifest(wanted, ("",), (), None, "", 0, 0, (), expectations=expected)
        self._recognizer = from_backend(manifest, None, options)

    def prepared(self, clip: Floats) -> Floats:
        """A copy of the clip in the model's axes and units, with a root that is at the origin marked as seen."""
        poses = np.array(clip, np.float32, order="C")
        check(_prepare(self._recognizer.handle, address(poses), poses[..., 0, 0].size))
        return poses

    def admit(self, clips: Sequence[Floats], name: Callable[[int], str], first: int = 0) -> list[Doubt | None]:
        """Log and return each prepared clip's doubt. They are numbered from `first`, and `name` names a number.

        If `first` is 0 and every clip is in other units, it raises `ClipError`.
        """
        arrays, doubts = [np.ascontiguousarray(clip, np.float32) for clip in clips], (c_char_p * len(clips))()
        naming.name = name
        status = _judge(self._recognizer.handle, b"".join(map(packed_clip, arrays)), len(arrays), first, doubts)
        naming.name = None
        check(status)
        named: list[Any] = [doubt and doubt.decode() for doubt in doubts[:]]
        return named

    def measure(self, poses: Floats) -> NDArray[np.float64]:
        """[..., 4] for poses [..., joints, channels]: size, shape error, uprightness and handedness, or NaN."""
        array, measures = np.ascontiguousarray(poses, np.float32), np.empty((*poses.shape[:-2], 4))
        check(_measure(self._recognizer.handle, address(array), measures.size // 4, address(measures)))
        return measures
