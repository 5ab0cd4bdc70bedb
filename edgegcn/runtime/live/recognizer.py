"""Recognising the actions of people who come and go."""

import functools
import itertools
import math
import weakref
from collections.abc import Callable, Hashable, Mapping
from ctypes import Structure, byref, c_char_p, c_double, c_size_t, c_uint64, c_void_p, string_at
from numbers import Real
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from edgegcn.errors import InputError
from edgegcn.runtime.bundle import Manifest
from edgegcn.runtime.library import address, check, function, naming
from edgegcn.runtime.live.events import Event, Update
from edgegcn.runtime.live.settings import settings_for

_open = function("edgegcn_live_open", c_void_p, c_void_p, c_void_p)
_free = function("edgegcn_live_free", c_void_p, restype=None)
_push = function("edgegcn_live_push", c_void_p, c_double, c_void_p, c_size_t, c_void_p)
_finish = function("edgegcn_live_finish", c_void_p, c_void_p)
_doubts = function("edgegcn_live_doubts", c_void_p, c_void_p)

_EVENT = np.dtype("i8, i8, f8, f8, f8, i8")
_SPARE_IDS = 1024


class _Array(Structure):
    _fields_ = (("address", c_size_t), ("count", c_size_t))


class _Update(Structure):
    _fields_ = (
        *((name, _Array) for name in ("tracks", "started", "events", "ignored")),
        ("windows_scored", c_uint64),
        ("other_units", c_char_p),
    )


def _copied(start: int, count: int, dtype: Any = np.int64) -> np.ndarray:
    return np.frombuffer(string_at(start, count * np.dtype(dtype).itemsize), dtype)


class _Loaded(Protocol):
    """What is used of a `Recognizer`, whose module imports this one."""

    manifest: Manifest
    labels: tuple[str, ...]
    handle: c_void_p


class LiveRecognizer:
    """One camera's people. Made by `Recognizer.live`, and used by one thread at a time."""

    def __init__(self, recognizer: _Loaded, /, **settings: float) -> None:
        self.manifest, self.labels = recognizer.manifest, recognizer.labels
        self.settings = settings_for(recognizer.handle, settings)
        self.windows_scored = 0
        self.other_units: str | None = None
        """What is wrong, for as long as every window has been in other units than the model's."""
        self._recognizer, self._handle = recognizer, c_void_p()
        check(_open(recognizer.handle, byref(self.settings), byref(self._handle)))
        weakref.finalize(self, _free, self._handle).atexit = False  # Another thread may still be pushing.
        # The library knows a track by a number, and its strings never move.
        self._numbers, self._ids, self._counter = dict[Hashable, int](), dict[int, Hashable](), itertools.count()
        self._text: Callable[[int], Any] = functools.cache(lambda at: string_at(at).decode() if at else None)
        self._shape, self._shape_proven = (len(self.manifest.clip.layout), self.manifest.clip.channels), False

    def push(self, time: float, people: Mapping[Hashable, ArrayLike]) -> Update:
        """Take a frame: its time in seconds, and each person's raw keypoints [joints, channels] by their track's id."""
        if not isinstance(time, Real):
            raise InputError(f"expected a time in seconds, got {time!r}")
        if not isinstance(people, Mapping):
            raise InputError(f"expected a dict from each track's id to its keypoints, got {type(people).__name__}")
        keypoints, ignored = self._stacked(people)
        for track in itertools.filterfalse(self._numbers.__contains__, people):
            number = self._numbers[track] = next(self._counter)
            self._ids[number] = track
        poses = np.empty((len(people), 4), np.int64)
        poses[:, 0], poses[:, 2:] = list(map(self._numbers.__getitem__, people)), self._shape
        poses[:, 1] = address(keypoints) + keypoints.strides[0] * np.arange(len(people))
        return self._call(_push, ignored, float(time), address(poses), len(poses))

    def finish(self) -> Update:
        """End every track, as at the end of a recording. Pushing may then start again, from any time."""
        return self._call(_finish, {})

    def _stacked(self, people: Mapping[Hashable, ArrayLike]) -> tuple[np.ndarray, dict[Hashable, str]]:
        """Every pose, with zeros and a reason for a malformed one. That is an error until some pose has been right."""
        try:
            with np.errstate(over="ignore"):
                keypoints = np.array(list(people.values()), np.float32)
            if keypoints.shape[1:] != self._shape:
                raise ValueError(f"got shape {list(keypoints.shape[1:])}")
            self._shape_proven = True
            return keypoints, {}
        except (ValueError, TypeError, OverflowError, RuntimeError) as error:
            if len(people) == 1:
                wanted = self.manifest.clip
                kind = f"{wanted.layout.name}; {', '.join(wanted.channel_names)}"
                ignored = dict.fromkeys(people, f"expected {list(self._shape)} numbers ({kind}); {error}")
                return np.zeros((1, *self._shape), np.float32), ignored
        keypoints, ignored = np.zeros((len(people), *self._shape), np.float32), {}
        for row, (track, pose) in enumerate(people.items()):
            keypoints[row : row + 1], reason = self._stacked({track: pose})
            ignored |= reason
        return keypoints, ignored

    def _call(self, entry: Callable[..., int], ignored: dict[Hashable, str], *arguments: Any) -> Update:
        if ignored and not self._shape_proven:
            raise InputError("track {!r}: {}".format(*ignored.popitem()))
        update, doubts, ids = _Update(), (c_size_t * 3)(), self._ids
        naming.name = lambda number: f"track {ids[number]!r}"
        try:
            check(entry(self._handle, *arguments, byref(update)))
        finally:
            naming.name = None
        check(_doubts(self._handle, doubts))
        self.windows_scored, count, classes = update.windows_scored, update.tracks.count, len(self.labels)
        self.other_units = update.other_units and update.other_units.decode()
        numbers, labels, scores, pushed_as = _copied(update.tracks.address, 4 * count).reshape(-1, 4).T
        causes, tracks = _copied(doubts[0], count), list(map(ids.__getitem__, numbers.tolist()))
        refused = _copied(update.ignored.address, 2 * update.ignored.count).reshape(-1, 2).tolist()
        result = Update(
            tracks,
            _copied(int(scores[0]) if count else 0, count * classes, float).reshape(-1, classes).copy(),
            list(map(self._text, labels.tolist())),
            self._events(update.started, doubts[1]),
            self._events(update.events, doubts[2]),
            ignored | {ids[number]: self._text(reason) for number, reason in refused},
            {tracks[row]: self._text(int(causes[row])) for row in causes.nonzero()[0].tolist()},
            {ids[pushed_as[row]]: tracks[row] for row in (pushed_as != numbers).nonzero()[0].tolist()},
        )
        if len(ids) > 4 * count + _SPARE_IDS:
            self._ids = {number: ids[number] for number in numbers.tolist() + pushed_as.tolist()}
            self._numbers = {track: number for number, track in self._ids.items()}
        return result

    def _events(self, listed: _Array, doubts: int) -> list[Event]:
        if not listed.count:
            return []
        events = []
        for row, doubt in zip(
            _copied(listed.address, listed.count, _EVENT), _copied(doubts, listed.count), strict=True
        ):
            track, label, start, end, confidence, partner = row.tolist()
            whole = self._text(label), start, None if math.isnan(end) else end, confidence, self._text(int(doubt))
            events.append(Event(self._ids[track], *whole, None if partner == track else self._ids[partner]))
        return events
