"""A table's poses, with the cells that stand beside each, and the recording that they make."""

import itertools
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edgegcn.data.labels import one_spelling
from edgegcn.data.readers.columns import Columns
from edgegcn.data.readers.image_names import IMAGE, clock_of
from edgegcn.data.readers.table import Values
from edgegcn.data.recording import Indices, Recording, tracks_from_ids
from edgegcn.errors import InputError
from edgegcn.skeleton.names import natural

_DECIMALS = re.compile(r"(?<=:\d\d)[.,]\d+")
_SINCE_1970 = ((1e-3, 1e12), (1e-6, 1e15), (1e-9, 1e18))
"""Each unit, with the count of it that passed by 2001."""


@dataclass(frozen=True)
class Rows:
    poses: Values
    lines: Indices
    """Each pose's line in the file."""
    cells: dict[int, np.ndarray]
    """The columns that have a role: numbers for frames and times where they are such, and otherwise text."""
    columns: Columns

    def role(self, role: str) -> np.ndarray | None:
        return self.cells[self.columns.roles[role]] if role in self.columns.roles else None

    @property
    def ids(self) -> np.ndarray | None:
        return self.role("track" if "track" in self.columns.roles else "person")

    @property
    def clock(self) -> Values | None:
        """Each row's frame number, or else its time, if either is a number."""
        columns = (self.role("frame"), self.role("time"))
        return next((column for column in columns if column is not None and column.dtype.kind == "f"), None)

    def take(self, rows: Indices | slice) -> "Rows":
        cells = {column: values[rows] for column, values in self.cells.items()}
        return replace(self, poses=self.poses[rows], lines=self.lines[rows], cells=cells)

    def recording(self) -> Recording:
        """All the rows as one recording."""
        ids = [] if self.ids is None else self.ids.tolist()
        if len(spelling := one_spelling(ids)) > 1:
            ids = [spelling[one] for one in ids]
        frames, said = self._frames(len(set(ids)))
        if (times := self.role("time")) is not None:
            said |= self._times(times, frames)
        channels = self.columns.channels
        return Recording(
            self.poses,
            frames,
            int(frames.max()) + 1,
            tracks_from_ids(ids, frames.tolist()) if ids else None,
            ids,
            joints=self.columns.joints,
            confidence="c" in channels if channels else None,
            notes=self.columns.notes,
            frames_may_repeat=True,
            ids_may_count="person" in self.columns.roles,
            **said,
        )

    def _frames(self, persons: int) -> tuple[Indices, dict[str, Any]]:
        """Each row's frame, and what is known of the frames. Without a frame or time column, a row is a frame."""
        stamps, times = self.role("frame"), self.role("time")
        if stamps is not None and stamps.dtype.kind == "f":
            self._require_rising(stamps, persons)
            numbers, frames = np.unique(stamps, return_inverse=True)
            if len(numbers) > 1 or persons > 1:  # Or it holds the clip's length, on every line.
                return frames, {"numbers": numbers}
        elif stamps is not None:
            frames, names = _named_frames(stamps.tolist())
            if IMAGE.search(names[0]):
                return frames, clock_of(names)
            if len(names) > 1 or persons > 1:
                return frames, {}
        if times is not None and persons > 1:
            numeric = times.dtype.kind == "f"
            return np.unique(times, return_inverse=True)[1] if numeric else _named_frames(times.tolist())[0], {}
        if persons > 1:
            raise InputError(
                "the table has several persons; expected a frame or time column to say who is seen together"
            )
        if times is not None and (times != times[0]).any():
            return np.r_[0, np.cumsum(times[1:] != times[:-1])], {}
        return np.arange(len(self.poses)), {}

    def _require_rising(self, stamps: Values, persons: int) -> None:
        """A table may go through the frames once for each person, but no more."""
        back = np.diff(stamps) < 0
        if persons > 1 and self.ids is not None:
            back &= (self.ids[1:] == self.ids[:-1]) | (back.sum() >= persons)
        if back.any():
            raise InputError(
                f"line {self.lines[back.argmax() + 1]}, column {self.columns.roles['frame'] + 1}: the frame number "
                "goes back; expected one clip, or a label or video column"
            )

    def _times(self, stamps: np.ndarray, frames: Indices) -> dict[str, Any]:
        """Times are used only where their unit is sure: from the header, from steps below 1, or from a date's size."""
        column = self.columns.roles["time"] + 1
        if stamps.dtype.kind != "f":
            return {"unread_times": f"column {column} holds no plain numbers"}
        times = np.empty(frames.max() + 1)
        times[frames] = stamps
        step = np.median(np.diff(times)) if len(times) > 1 else 0
        if step < 0:
            raise InputError(f"the times in column {column} run backwards; expected the earliest frame first")
        seconds = self.columns.seconds or next((unit for unit, low in _SINCE_1970 if low < times[0] < 4 * low), None)
        if seconds is None and not 0 < step < 1:
            return {"unread_times": f"the unit of column {column} is unknown; name it time_s or time_ms"}
        return {"times": times * (seconds or 1)}


def _named_frames(names: list[str]) -> tuple[Indices, list[str]]:
    """For image names, dates or clock times: each row's frame, and the frames' names in order."""
    order = [name for name, _ in itertools.groupby(names)]
    # A file that goes through them once for each person, or lists images as a folder did, is not in order.
    if len(order) > len(set(order)) or IMAGE.search(order[0]):
        # Decimals are padded, so that second 1.5 follows second 1.25.
        order = sorted(set(order), key=lambda name: natural(_DECIMALS.sub(lambda part: part[0].ljust(13, "0"), name)))
    frames = {name: frame for frame, name in enumerate(order)}
    return np.array([frames[name] for name in names], np.intp), order


def codes(columns: list[np.ndarray], count: int) -> Indices:
    """A number for each of `count` rows, equal where all `columns` are, and rising in order of first appearance."""
    seen: dict[tuple, int] = {}
    rows = zip(*(column.tolist() for column in columns), strict=True) if columns else [()] * count
    return np.array([seen.setdefault(row, len(seen)) for row in rows], np.intp)


def changes(keys: np.ndarray) -> np.ndarray:
    """For each row after the first, whether it differs from the one before."""
    return keys[1:] != keys[:-1]
