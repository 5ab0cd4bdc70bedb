"""Building a `Recording` from parsed JSON, a pose at a time."""

import contextlib
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgegcn.data.readers.text import LOST
from edgegcn.data.recording import Recording, tracks_from_ids
from edgegcn.errors import InputError

Values = NDArray[np.float64]


class Collector:
    """Collects a file's poses, and checks that they have one shape."""

    def __init__(self) -> None:
        self._poses: list[Values] = []
        self._frames: list[int] = []
        self._ids: list[Hashable] = []

    def add(self, frame: int, pose: Values, track: object = None) -> None:
        """Add a pose, [joints, channels] or flat, to the frame with this index. An empty one is a lost person."""
        if not pose.size or not pose.ndim:
            return
        if pose.ndim > 2 or (self._poses and pose.shape != self._poses[0].shape):
            expected = list(self._poses[0].shape) if self._poses else "[joints, channels]"
            raise InputError(f"expected a pose of shape {expected}, got {list(pose.shape)}")
        self._poses.append(pose)
        self._frames.append(frame)
        track = track[0] if isinstance(track, list) and len(track) == 1 else track
        self._ids.append(track if isinstance(track, int | float | str) and track != -1 else None)

    def recording(self, length: int, **said: Any) -> Recording:
        """The poses as a recording of `length` frames. `said` gives its other fields."""
        if not self._poses:
            raise InputError("the clip is empty: no frame shows a person; expected at least one")
        if (names := said.get("joints")) and len(names) != len(self._poses[0]):
            raise InputError(f"the file names {len(names)} joints, but its poses have {len(self._poses[0])}")
        tracks = tracks_from_ids(self._ids, self._frames)
        return Recording(np.stack(self._poses), np.array(self._frames, np.intp), length, tracks, self._ids, **said)


@contextlib.contextmanager
def expecting(kind: str, place: object) -> Iterator[None]:
    """Turn a missing key or a value of the wrong kind into an error that says where it is."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except KeyError as error:
        raise InputError(f"{place}: {error} is missing; expected {kind}'s JSON") from None
    except (TypeError, ValueError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        raise InputError(f"{place}: expected {kind}'s JSON ({error})") from None


def present(items: Any) -> Iterator[Any]:
    """The items of a JSON list, without the null or NaN that stands for a lost person. The list may be null too."""
    return (item for item in items or () if item and item == item)


def floats(values: Any) -> Values:
    """JSON's numbers as an array. A lost value or joint becomes NaN, and a lost list an empty array."""
    try:
        array = np.array(values, np.float64)
    except (ValueError, TypeError):
        array = np.array(_with_nan(values), np.float64)
    return array if array.ndim else np.empty(0)


def _with_nan(values: Any) -> Any:
    if not isinstance(values, list):
        return np.nan if isinstance(values, str) and (not values or LOST.fullmatch(values)) else values
    values = [_with_nan(value) for value in values]
    width = max((len(value) for value in values if isinstance(value, list)), default=0)
    return [[np.nan] * width if width and (value in (None, []) or value != value) else value for value in values]


def with_scores(points: Any, scores: Any, dimensions: int | None = None) -> Values:
    """A pose from separate lists of coordinates and confidences. `dimensions` shapes a flat list of coordinates."""
    pose = floats(points)
    if not pose.size:
        return pose
    return np.column_stack([pose.reshape(-1, dimensions) if dimensions else pose, floats(scores)])


def in_order(kind: str, frames: list[Any], key: str) -> tuple[list[Any], Values | None]:
    """The frames sorted by the number under `key`, and those numbers, if they all have one."""
    with expecting(kind, key):
        if not all(key in frame for frame in frames):
            return frames, None
        frames = sorted(frames, key=lambda frame: int(frame[key]))
        return frames, np.array([int(frame[key]) for frame in frames], np.float64)
