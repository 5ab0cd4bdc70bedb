"""NTU RGB+D's `.skeleton` text: a frame count, then each frame's bodies, each with an id and 25 joint lines."""

from pathlib import Path

import numpy as np

from edgegcn.data.readers.text import read_text
from edgegcn.data.recording import Recording, require_size, tracks_from_ids
from edgegcn.errors import InputError
from edgegcn.skeleton.layout import built_in

_JOINTS, _FIELDS = 25, 12


class _LineError(Exception):
    """The position of a line among those that are not empty, and what was expected there."""


def read_skeleton(path: Path) -> Recording:
    every_line = read_text(path, errors="replace").split("\n")
    lines = list(filter(str.strip, every_line))
    try:
        return _parse(lines)
    except _LineError as error:
        position, expected = error.args
        if position >= len(lines):
            raise InputError(f"the file is cut short after line {len(every_line)}; expected {expected}") from None
        number = [number for number, line in enumerate(every_line, 1) if line.strip()][position]
        raise InputError(f"line {number}: expected {expected}, got {lines[position].strip()[:60]!r}") from None


def _parse(lines: list[str]) -> Recording:
    def count(position: int, of: str) -> int:
        if position >= len(lines) or not lines[position].strip().isdecimal() or len(lines[position]) > 20:
            raise _LineError(position, f"the number of {of}")
        return int(lines[position])

    length, position = count(0, "frames"), 1
    require_size(length)
    ids, frames, starts = [], [], []
    for frame in range(length):
        bodies = count(position, "bodies")
        require_size(persons=bodies)
        position += 1
        for _ in range(bodies):
            if count(position + 1, "joints") != _JOINTS:
                raise _LineError(position + 1, f"{_JOINTS} joints")
            ids.append(lines[position].split(None, 1)[0])  # As text: neighbouring ids are one number in FP64.
            frames.append(frame)
            starts.append(position + 2)
            position += 2 + _JOINTS
    if position != len(lines):
        raise _LineError(position, "a joint" if position > len(lines) else f"the end, after {length} frames")
    poses = _poses(lines, starts)
    return Recording(
        poses,
        np.array(frames, np.intp),
        length,
        tracks_from_ids(ids, frames),
        ids,
        joints=tuple(built_in("ntu-25").joints),
        confidence=False,
        fps=30.0,
    )


def _poses(lines: list[str], starts: list[int]) -> np.ndarray:
    if not starts:
        return np.empty((0, _JOINTS, 3), np.float32)
    try:
        values = _read_joints([line for start in starts for line in lines[start : start + _JOINTS]])
    except ValueError:
        for position in (start + joint for start in starts for joint in range(_JOINTS)):
            try:
                _read_joints([lines[position]])
            except ValueError:
                raise _LineError(position, f"a joint's {_FIELDS} numbers") from None
        raise
    return values.reshape(-1, _JOINTS, 3)


def _read_joints(lines: list[str]) -> np.ndarray:
    # The last field is read only to show that the line is whole.
    values = np.loadtxt(lines, np.float32, comments=None, usecols=(0, 1, 2, _FIELDS - 1), ndmin=2)
    return np.ascontiguousarray(values[:, :3])
