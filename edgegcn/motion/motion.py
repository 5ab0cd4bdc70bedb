"""Labelled 3D motion, and the geometry that its sources share.

Poses are COCO's 17 joints in metres. z is up, and a body that has not turned faces +x.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgegcn.skeleton.layout import built_in

LAYOUT = built_in("coco-17")
FPS = 30
LABELS = ("background", "fall", "sit_down", "stand_up", "lie_down", "get_up", "bend", "squat", "walk", "run", "jump")
BACKGROUND, FALL, SIT_DOWN, STAND_UP, LIE_DOWN, GET_UP, BEND, SQUAT, WALK, RUN, JUMP = range(len(LABELS))
FACE = slice(0, 5)
SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES, ANKLES = (slice(left, left + 2) for left in range(5, 17, 2))

_DESCENT = (0.12, 0.8)
"""A fall is labelled between these shares of the shoulders' whole drop."""
_JOIN_SECONDS = 0.25


@dataclass(frozen=True)
class Motion:
    """One person at `FPS`: `poses` [frames, 17, 3], and for each frame an index into `LABELS`."""

    poses: np.ndarray
    labels: NDArray[np.int8]


def middle(poses: np.ndarray, joints: slice) -> np.ndarray:
    """The mean of some joints of [..., 17, coordinates]."""
    return poses[..., joints, :].mean(-2)


def smoothed(values: np.ndarray, frames: int) -> np.ndarray:
    """A moving average along the first axis, over `frames` on each side."""
    padded = np.pad(values, [(frames + 1, frames)] + [(0, 0)] * (values.ndim - 1), mode="edge")
    sums = padded.cumsum(0, dtype=np.float64)
    return (sums[2 * frames + 1 :] - sums[: len(values)]) / (2 * frames + 1)


def runs(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The start and the exclusive end of each stretch in which `mask` is true."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def rotated(points: np.ndarray, angle: np.ndarray | float) -> np.ndarray:
    """Turn the first two coordinates: about the vertical in 3D, or within the image in 2D."""
    cosine, sine, result = np.cos(angle), np.sin(angle), points.copy()
    result[..., 0] = points[..., 0] * cosine - points[..., 1] * sine
    result[..., 1] = points[..., 0] * sine + points[..., 1] * cosine
    return result


def as_fall(poses: np.ndarray) -> Motion:
    """Label the descent in poses that hold one fall. Scripted and simulated falls are timed by this one rule."""
    height = middle(poses, SHOULDERS)[:, 2]
    dropped = (height[0] - height) / max(height[0] - height.min(), 1e-6)
    end = int(np.argmax(dropped >= _DESCENT[1]))
    start = int(np.flatnonzero(dropped[: end + 1] <= _DESCENT[0])[-1])
    labels = np.full(len(poses), BACKGROUND, np.int8)
    labels[start : end + 1] = FALL
    return Motion(poses, labels)


def joined(first: Motion, second: Motion) -> Motion:
    """Move `second` to where `first` ends. The difference in pose fades, and so does the speed of walking."""
    last = first.poses[-1]
    poses = rotated(second.poses, _heading(last) - _heading(second.poses[0]))
    poses[..., :2] += middle(last, HIPS)[:2] - middle(poses[0], HIPS)[:2]
    poses[..., 2] += last[:, 2].min() - poses[0, :, 2].min()
    fading = np.exp(-np.arange(1, len(poses) + 1) / (_JOIN_SECONDS * FPS))[:, None, None]
    velocity = middle(last - first.poses[-2], HIPS)[:2] * FPS
    poses += (last - poses[0]) * fading
    poses[..., :2] += velocity * _JOIN_SECONDS * (1 - fading)
    return Motion(np.concatenate([first.poses, poses]), np.concatenate([first.labels, second.labels]))


def _heading(pose: np.ndarray) -> float:
    left, right = pose[HIPS] + pose[SHOULDERS]
    return float(np.arctan2(*(left - right)[1::-1]))
