"""Videos that are stored as a numbered file for each frame: OpenPose's, Ultralytics' and NumPy's."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from edgegcn.data.readers import arrays, openpose, ultralytics
from edgegcn.data.readers.text import read_json
from edgegcn.data.recording import Recording
from edgegcn.errors import InputError, blaming

NUMBERED = re.compile(r"(?P<video>.*?)[-_.]?(?P<number>\d+)(_keypoints)?\.(?P<kind>json|txt|csv|npy)", re.IGNORECASE)
_EMPTY_BYTES = 4
"""A frame with nobody in it, such as `[]`, does not show its format."""

FramesReader = Callable[[Sequence[Path]], Recording]


def frames_reader(paths: Sequence[Path]) -> FramesReader | None:
    """The reader for files whose names differ only in their last number, or None if each is a clip of its own."""
    try:
        first = next((path for path in paths if path.stat().st_size > _EMPTY_BYTES), paths[0])
        if first.suffix.lower() == ".npy":
            return arrays.read_frames if arrays.are_frames(paths) else None
        if first.suffix.lower() == ".json" and openpose.is_frame(first):
            return _read_openpose
        return ultralytics.read_frames if ultralytics.is_frame(first) else None
    except (ValueError, OSError, RecursionError):
        return None  # Reading the file as a clip says what is wrong with it.


def read_numbered(paths: Sequence[Path], read: FramesReader) -> Recording:
    numbered: dict[int, Path] = {}
    for path in paths:
        number = int(NUMBERED.findall(path.name)[0][1])
        if numbered.setdefault(number, path) != path:
            raise InputError(f"{numbered[number].name} and {path.name} are both frame {number}")
    numbers = sorted(numbered)
    recording = read([numbered[number] for number in numbers])
    return replace(recording, numbers=np.array(numbers, np.float64), from_images=True)


def _read_openpose(paths: Sequence[Path]) -> Recording:
    def frames() -> Iterator[tuple[str, Any]]:
        for path in paths:
            with blaming(path.name):
                content = read_json(path)
            yield path.name, content

    return openpose.read_openpose(frames())
