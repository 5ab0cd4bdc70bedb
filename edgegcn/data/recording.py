"""What a pose file says, before anything is mapped to a model."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgegcn.errors import InputError
from edgegcn.skeleton.clips import MAX_CLIP_FRAMES

Indices = NDArray[np.intp]

MAX_POSES_A_FRAME = 256
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,18})(\.0*)?")


@dataclass(frozen=True)
class Recording:
    poses: NDArray[Any]
    """A row for each person in each frame: [poses, joints, channels], or [poses, values] from a bare table."""
    frames: Indices
    """Each pose's frame, below `length`."""
    length: int
    """How many frames the file lists, with those that show nobody."""
    tracks: Indices | None = None
    """Each pose's person, counted from 0, if the file has ids."""
    ids: Sequence[Hashable] = ()
    """Each pose's id as the file writes it, where `tracks` come from ids."""
    arranged: bool = False
    """Whether the tracks are the slots of an array, which are never merged, reordered or left out."""
    joints: tuple[str, ...] | None = None
    """Their names, in the file's spelling, if it has them."""
    layouts: tuple[str, ...] | None = None
    """The built-in layouts that this kind of file is known to hold. None for a bare array or table."""
    confidence: bool | None = None
    """Whether the last channel is a confidence, if the file says."""
    numbers: NDArray[np.float64] | None = None
    """Each frame's number in the video, if the file has them. They may skip."""
    times: NDArray[np.float64] | None = None
    """Each frame's time in seconds, if the file has them."""
    fps: float | None = None
    """The frame rate that this kind of file always has."""
    unread_times: str | None = None
    """Why the file's times cannot be used, if it has some."""
    notes: tuple[str, ...] = ()
    """What the user should know about how the file was read, such as which columns were ignored."""
    axes_unsure: bool = False
    """Whether the frames and the joints may have changed places, as in MATLAB's arrays."""
    frames_may_repeat: bool = False
    """Whether two poses in one frame may be one person, written twice."""
    ids_may_count: bool = False
    """Whether the ids may only number each frame's detections."""
    from_images: bool = False
    """Whether the frames were separate images, which may be unrelated stills."""

    @property
    def bare(self) -> bool:
        """Whether the file says nothing about its joints."""
        return self.joints is None and self.layouts is None

    @property
    def rate(self) -> float | None:
        """Frames a second, if known."""
        if self.times is None or self.times[-1] <= self.times[0]:
            return self.fps
        return (self.length - 1) / float(self.times[-1] - self.times[0])

    def clock(self, fps: float) -> NDArray[np.float64]:
        """Each frame's time in seconds: the file's own, or else from its number at `fps`."""
        if self.times is not None:
            return self.times
        return (np.arange(self.length) if self.numbers is None else self.numbers) / fps

    def track_ids(self) -> list[Hashable]:
        """Each pose's id as events name it. Empty if the file has no tracks."""
        if self.tracks is None or not self.ids:
            return [] if self.tracks is None else self.tracks.tolist()
        # A table gives its ids as text, and some estimators as floats.
        plain = {one: int(whole[1]) for one in set(self.ids) if (whole := _WHOLE_NUMBER.fullmatch(str(one)))}
        return [plain.get(one, one) for one in self.ids]

    def with_rows(self, rows: Indices) -> "Recording":
        """The same frames, with only these poses."""
        return replace(
            self,
            poses=self.poses[rows],
            frames=self.frames[rows],
            tracks=None if self.tracks is None else self.tracks[rows],
            ids=[self.ids[row] for row in rows.tolist()] if self.ids else (),
        )


@dataclass(frozen=True)
class ClipFile:
    """A clip that has been found but not yet read. It has a label, subject or split only if its file gives one."""

    name: str
    """Its file or folder. A clip among several in one file is FILE#NAME, of which a reader gives the NAME."""
    read: Callable[[], Recording]
    label: str | None = None
    """Empty for the unlabelled lines of a table with labels."""
    subject: str | None = None
    split: str | None = None
    label_unsure: bool = False
    """Whether the label is only a guess, which gives way to a class's folder."""


def require_size(frames: int = 0, persons: int = 0) -> None:
    """Called as soon as either is known, before the memory for them is taken."""
    if frames > MAX_CLIP_FRAMES:
        raise InputError(f"the clip has {frames:,} frames; the limit is {MAX_CLIP_FRAMES:,}")
    if persons > MAX_POSES_A_FRAME:
        raise InputError(f"a frame shows {persons:,} persons; the limit is {MAX_POSES_A_FRAME}")


def from_slots(array: NDArray[Any], **said: Any) -> Recording:
    """From [persons, frames, ...]."""
    persons, length = array.shape[:2]
    require_size(length, persons)
    if not array.size:
        raise InputError(f"the clip is empty (shape {list(array.shape)}); expected at least one frame")
    frames, tracks = np.tile(np.arange(length), persons), np.repeat(np.arange(persons), length)
    return Recording(array.reshape(persons * length, *array.shape[2:]), frames, length, tracks, **said)


def tracks_from_ids(ids: Sequence[Hashable], frames: Sequence[int]) -> Indices | None:
    """None unless every pose has an id that is its own in its frame: untracked estimators write a placeholder."""
    if None in ids or len(set(zip(ids, frames, strict=True))) < len(ids):
        return None
    tracks: dict[Hashable, int] = {}
    return np.array([tracks.setdefault(one, len(tracks)) for one in ids], np.intp)
