"""Checking raw clips and fitting them to a model's length. libedgegcn does the work, for training as on a device.

A joint is missing if its coordinates are all zero, or if its confidence is. A person with no joint in any frame
is absent.
"""

import ctypes
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgegcn.errors import InputError
from edgegcn.runtime.library import address, check, function, packed_clip
from edgegcn.skeleton.layout import Layout

Floats = NDArray[np.float32]
Fit = Literal["resample", "loop", "sample", "pad", "sample_pairs"]

MAX_CLIP_FRAMES = 1_000_000
MAX_CLIP_POSES = 8 * MAX_CLIP_FRAMES
"""Person slots times frames, with the empty ones."""
MAX_COORDINATE = 1e9
"""Far beyond pixels and millimetres, and small enough that squares and their sums stay finite in FP32."""
MAX_TIME = 1e11
"""Seconds. Beyond it, a float cannot tell one frame's time from the next precisely enough."""
SURE_FROM = 0.3
"""Estimators guess at the joints that they cannot see, and give those a low confidence."""
_FP32 = np.dtype(np.float32)

_check_clip = function("edgegcn_check_clip", c_void_p, c_char_p, c_void_p)
_fit_clip = function("edgegcn_fit_clip", c_void_p, c_char_p, c_void_p, c_void_p)
_interpolate = function("edgegcn_interpolate", c_char_p, c_void_p, c_size_t, c_void_p)


class CFormat(ctypes.Structure):
    """`edgegcn_format`"""

    _fields_ = (
        ("layout", c_char_p),
        ("joints", c_size_t),
        ("dimensions", c_size_t),
        ("has_confidence", c_int),
        ("persons", c_size_t),
        ("frames", c_size_t),
        ("fit", c_char_p),
    )


@dataclass(frozen=True)
class PoseFormat:
    """What one person in one frame is made of: [joints, channels]."""

    layout: Layout
    dimensions: int
    confidence: bool
    """Whether a channel for the estimator's confidence follows the coordinates."""

    @property
    def channels(self) -> int:
        return self.dimensions + self.confidence

    @property
    def channel_names(self) -> list[str]:
        return [*"xyz"[: self.dimensions], *["confidence"] * self.confidence]


@dataclass(frozen=True)
class ClipFormat(PoseFormat):
    """What a model takes: [persons, frames, joints, channels], and how other lengths get there."""

    frames: int
    persons: int
    fit: Fit

    def shape(self, persons: int) -> tuple[int, int, int, int]:
        return persons, self.frames, len(self.layout), self.channels


def as_clip(clip: ArrayLike, pose: PoseFormat) -> Floats:
    """Return the clip as contiguous FP32 [persons, frames, joints, channels]. Its shape is checked, but no value."""
    joints, channels = expected = len(pose.layout.joints), pose.dimensions + pose.confidence
    try:
        array = np.asarray(clip)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"expected an array of keypoints with the same shape in every frame ({error})") from None
    if array.dtype is not _FP32 and array.dtype.kind not in "fiu":
        raise InputError(f"expected an array of real numbers, got {array.dtype}")
    if array.size == 0:
        raise InputError(f"the clip is empty (shape {list(array.shape)}); expected at least one frame")
    if array.ndim not in (3, 4) or array.shape[-2:] != expected:
        raise InputError(
            f"expected {joints} joints ({pose.layout.name}) of {channels} channels ({', '.join(pose.channel_names)}), "
            f"as [frames, {joints}, {channels}] or [persons, frames, {joints}, {channels}]; "
            f"got shape {list(array.shape)}"
        )
    if array.ndim == 3:
        array = array[None]
    if array.dtype is _FP32 and array.flags.c_contiguous:
        return array
    # The library would refuse these too, but only after a conversion that could take gigabytes.
    if array.shape[1] > MAX_CLIP_FRAMES:
        raise InputError(f"the clip has {array.shape[1]:,} frames; the limit is {MAX_CLIP_FRAMES:,}")
    if len(array) * array.shape[1] > MAX_CLIP_POSES:
        raise InputError(
            f"the clip has {len(array):,} persons in {array.shape[1]:,} frames; the limit is {MAX_CLIP_POSES:,} poses"
        )
    with np.errstate(over="ignore"):  # What overflows becomes infinite, which the library refuses.
        return np.ascontiguousarray(array, np.float32)


def check_clip(clip: ArrayLike, pose: PoseFormat) -> Floats:
    """Return the clip as FP32 [persons, frames, joints, channels], or say what is wrong with it."""
    array = as_clip(clip, pose)
    checked = np.empty_like(array) if pose.confidence else array
    check(_check_clip(byref(_c_format(pose)), packed_clip(array), address(checked)))
    return checked


def fit_clip(clip: Floats, wanted: ClipFormat) -> Floats:
    """Fit [persons, frames, joints, channels] to the model's length, leaving out the empty slots at the end."""
    array, fitted = np.ascontiguousarray(clip, np.float32), np.empty(wanted.shape(wanted.persons), np.float32)
    described = _c_format(wanted, wanted.persons, wanted.frames, wanted.fit.encode())
    check(_fit_clip(byref(described), packed_clip(array), address(fitted), byref(persons := c_size_t())))
    return fitted[: persons.value]


def _c_format(pose: PoseFormat, *fitting: object) -> CFormat:
    return CFormat(pose.layout.name.encode(), len(pose.layout), pose.dimensions, pose.confidence, *fitting)


def seen_shares(poses: Floats, wanted: PoseFormat) -> NDArray[np.float64]:
    """The share of the joints that each of [poses, joints, channels] shows for sure."""
    seen = poses[..., -1] >= np.float32(SURE_FROM) if wanted.confidence else poses.any(axis=2)
    return seen.sum(axis=1) / poses.shape[1]


def without_wild_joints(keypoints: np.ndarray) -> np.ndarray:
    """Zero each joint that holds NaN, infinity or an absurd number. A stream cannot stop to refuse one."""
    return np.where((np.abs(keypoints) <= np.float32(MAX_COORDINATE)).all(axis=-1, keepdims=True), keypoints, 0)


def resample(clip: Floats, frames: int) -> Floats:
    """Interpolate [persons, frames, joints, channels] linearly, keeping the first and last frame."""
    return poses_at(clip, np.arange(frames) * ((clip.shape[1] - 1) / max(frames - 1, 1)))


def poses_at(clip: Floats, positions: NDArray[np.floating]) -> Floats:
    """The clip at frame numbers that need not be whole. Beside a missing joint, it takes the nearer frame."""
    array, frames = np.ascontiguousarray(clip, np.float32), np.ascontiguousarray(positions, np.float64)
    poses = np.empty((len(array), len(frames), *array.shape[2:]), np.float32)
    check(_interpolate(packed_clip(array), address(frames), len(frames), address(poses)))
    return poses


def blend(early: Floats, late: Floats, share: Floats) -> Floats:
    """The poses `share` of the way from `early` to `late`. Beside a missing joint, take the nearer pose."""
    blended = early + share * (late - early)
    if early.all() and late.all():
        return blended
    both = early.any(axis=-1, keepdims=True) & late.any(axis=-1, keepdims=True)
    return np.where(both, blended, np.where(share < 0.5, early, late))


def fill_slots(fitted: Floats, persons: int) -> Floats:
    """Append the empty slots that `fit_clip` leaves out."""
    return np.pad(fitted, [(0, persons - len(fitted)), (0, 0), (0, 0), (0, 0)])
