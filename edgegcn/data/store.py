"""The dataset store: clips of any length, back to back in one memory-mapped file."""

import copy
import hashlib
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from edgegcn import storage
from edgegcn.errors import StorageError
from edgegcn.skeleton.clips import Floats, PoseFormat
from edgegcn.skeleton.root import with_root

FORMAT = storage.Format("dataset", 2, "data convert")
KEYPOINTS = "keypoints.f32"
RECORDINGS, TIMES = "recordings.f32", "times.f64"
"""The keypoints of whole recordings, and their frames' times. A dataset of trimmed clips has neither."""

Split = Literal["train", "test"]


@dataclass(frozen=True)
class ClipInfo:
    name: str
    label: int
    split: Split
    subject: str | None
    persons: int
    frames: int
    recording: int | None = None
    """The index of the recording that it was cut from."""


@dataclass(frozen=True)
class Interval:
    """An action in a recording, from `start` to `end` in seconds."""

    label: int
    start: float
    end: float
    persons: tuple[int, ...]
    """The recording's person slots that do it."""


@dataclass(frozen=True)
class RecordingInfo:
    name: str
    split: Split
    subject: str | None
    persons: int
    frames: int
    intervals: tuple[Interval, ...]


StoredItem = tuple[ClipInfo, Floats] | tuple[RecordingInfo, Floats, NDArray[np.float64]]
"""A clip with its keypoints, or a recording with its keypoints and its frames' times."""


@dataclass(frozen=True)
class DatasetInfo(PoseFormat):
    labels: tuple[str, ...]
    mirrored_labels: tuple[int, ...] | None = None
    """Each label's label in a mirror. Without it, training never mirrors a clip."""
    fps: float | None = None
    credit: str = ""
    """Travels into every model and bundle made from this data."""
    clips: tuple[ClipInfo, ...] = ()
    recordings: tuple[RecordingInfo, ...] = ()


def write_dataset(
    out: Path,
    info: DatasetInfo,
    items: Iterable[StoredItem],
    force: bool = False,
    finish: Callable[[DatasetInfo], DatasetInfo] = lambda info: info,
) -> DatasetInfo:
    """Store `items`, each [persons, frames, joints, channels], holding only one in memory at a time.

    The clips that follow a recording were cut from it. `finish` adds what is known only once all have been read.
    """
    with storage.new_folder(out, FORMAT, force) as folder:
        clips, recordings = list[ClipInfo](), list[RecordingInfo]()
        with (folder / KEYPOINTS).open("wb") as file:
            for about, keypoints, *times in items:
                if isinstance(about, ClipInfo):
                    file.write(keypoints.astype("<f4").tobytes())
                    clips.append(replace(about, recording=len(recordings) - 1) if recordings else about)
                else:
                    with (folder / RECORDINGS).open("ab") as poses, (folder / TIMES).open("ab") as clock:
                        poses.write(keypoints.astype("<f4").tobytes())
                        clock.write(np.asarray(times, "<f8").tobytes())
                    recordings.append(about)
        info = finish(replace(info, clips=tuple(clips), recordings=tuple(recordings)))
        storage.seal(folder, FORMAT, info)
    return info


class _Packed:
    """Arrays that lie back to back in one memory-mapped file."""

    def __init__(self, file: Path, dtype: str, shapes: Sequence[tuple[int, ...]]) -> None:
        self._shapes, self._starts = shapes, [0, *itertools.accumulate(map(math.prod, shapes))]
        if not shapes or file.stat().st_size != np.dtype(dtype).itemsize * self._starts[-1]:
            raise StorageError(f"{file} is damaged: it does not hold the clips that the manifest lists")
        self._values = np.asarray(np.memmap(file, dtype, mode="r"))

    def __getitem__(self, index: int) -> np.ndarray:
        return self._values[self._starts[index] : self._starts[index + 1]].reshape(self._shapes[index])


class Dataset:
    """A stored dataset, checked against its checksums. `info` describes it."""

    def __init__(self, path: Path) -> None:
        folder = storage.SealedFolder(path, FORMAT)
        self.info = info = folder.manifest(DatasetInfo)
        classes, pose = range(len(info.labels)), (len(info.layout), info.channels)
        damaged = [one.name for one in info.clips if one.label not in classes or min(one.persons, one.frames) < 1]
        damaged += [
            one.name
            for one in info.recordings
            if min(one.persons, one.frames) < 1
            or any(part.label not in classes for part in one.intervals)
            or any(slot not in range(one.persons) for part in one.intervals for slot in part.persons)
        ]
        if damaged:
            raise StorageError(f"{path / storage.MANIFEST} is damaged: {damaged[0]} has no such label or length")
        self._clips = _Packed(folder.file(KEYPOINTS), "<f4", [(one.persons, one.frames, *pose) for one in info.clips])
        if info.recordings:
            shapes = [(one.persons, one.frames, *pose) for one in info.recordings]
            self._recordings = _Packed(folder.file(RECORDINGS), "<f4", shapes)
            self._times = _Packed(folder.file(TIMES), "<f8", [(one.frames,) for one in info.recordings])
        self.checksum = str(folder.checksums[storage.MANIFEST]["crc32"] ^ folder.checksums[KEYPOINTS]["crc32"])
        self._root: int | None = None

    def rooted(self, root: int | None) -> "Dataset":
        """The same clips as the runtime passes them to a model with this `root`."""
        view = copy.copy(self)
        view._root = root
        return view

    def keypoints(self, index: int) -> Floats:
        """A read-only view of one clip: [persons, frames, joints, channels]."""
        return self._with_root(self._clips[index])

    def recording(self, index: int) -> tuple[NDArray[np.float64], Floats]:
        """One whole recording: its frames' times in seconds, and its keypoints, shaped as a clip's."""
        return self._times[index], self._with_root(self._recordings[index])

    def _with_root(self, poses: Floats) -> Floats:
        return poses if self._root is None else with_root(poses, self._root, self.info.layout.bone_parents)

    def indices(self, split: Split) -> list[int]:
        return [index for index, clip in enumerate(self.info.clips) if clip.split == split]

    def leaked(self) -> dict[int, int]:
        """The test clips that also stand in the training split: each one's index, with its twin's."""
        trained = {self.digest(index): index for index in self.indices("train")}
        twins = {index: trained.get(self.digest(index)) for index in self.indices("test")}
        return {index: twin for index, twin in twins.items() if twin is not None}

    def digest(self, index: int) -> bytes:
        return hashlib.sha256(self.keypoints(index).data).digest()
