"""`.npy` files: a frame, a clip, or the batch [clips, channels, frames, joints, persons] of 2s-AGCN and TAO."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from edgegcn.data.readers.collector import Collector
from edgegcn.data.readers.text import MAX_FILE_BYTES, require_small
from edgegcn.data.recording import Recording, from_slots, require_size
from edgegcn.errors import InputError, blaming

_MOST_PERSONS, _FEWEST_FRAMES = 3, 8
"""So many numbered arrays, each this short, are frames with an axis for persons. No action is that brief."""


def open_array(path: Path, empty_allowed: bool = False) -> np.ndarray:
    try:
        # Mapped, so that a header which promises more than the file holds allocates nothing.
        array = np.lib.format.open_memmap(path, mode="r")
    except OSError:
        raise
    except Exception as error:  # NumPy's header parser raises several kinds.
        raise InputError(f"expected a whole .npy array of numbers ({error})") from None
    if array.dtype.kind not in "fiu":
        raise InputError(f"expected an array of real numbers, got {array.dtype}")
    if array.size == 0 and not empty_allowed:
        raise InputError(f"the clip is empty (shape {list(array.shape)}); expected at least one frame")
    return array


def read_array(path: Path) -> Recording:
    require_small(path)
    array = open_array(path)
    if array.ndim not in (2, 3, 4):
        raise InputError(
            f"expected [frames, joints, channels] or [persons, frames, joints, channels]; got shape {list(array.shape)}"
        )
    slots = array if array.ndim == 4 else array[None]
    require_size(slots.shape[1], len(slots))
    return from_slots(np.array(slots), arranged=True)


def are_frames(paths: Sequence[Path]) -> bool:
    """Whether numbered files each hold one frame, and not a clip."""
    first = open_array(paths[0], empty_allowed=True).shape
    if len(first) not in (2, 3) or (len(first) == 3 and first[0] > _MOST_PERSONS) or len(paths) == 1:
        return len(first) == 1
    shapes = [open_array(path, empty_allowed=True).shape for path in paths[:_FEWEST_FRAMES]]
    if len(first) == 2 and first[1] <= 4 < first[0]:
        return len(set(shapes)) == 1
    return len(paths) >= _FEWEST_FRAMES and all(shape[0] <= _MOST_PERSONS for shape in shapes)


def read_frames(paths: Sequence[Path]) -> Recording:
    """A file for each frame: [values] or [joints, channels], or several persons' along one more axis."""
    poses = Collector()
    for frame, path in enumerate(paths):
        with blaming(path.name):
            require_small(path)
            array = np.array(open_array(path, empty_allowed=True), np.float64)
            one_pose = array.ndim < 2 or (array.ndim == 2 and array.shape[1] <= 4)
            for pose in [array] if one_pose else array:
                poses.add(frame, pose)
    return poses.recording(len(paths))


def open_batch(path: Path) -> np.ndarray:
    batch = open_array(path)
    if batch.ndim != 5 or batch.shape[1] not in (2, 3, 4):
        raise InputError(
            "expected a batch [clips, channels, frames, joints, persons] of 2 to 4 channels; "
            f"got shape {list(batch.shape)}"
        )
    require_size(batch.shape[2], batch.shape[4])
    if batch[0].nbytes > MAX_FILE_BYTES:
        raise InputError(f"each clip has {batch[0].nbytes:,} bytes; the limit is {MAX_FILE_BYTES:,}")
    return batch


def read_from_batch(path: Path, index: int) -> Recording:
    """One clip, without the empty frames that pad it."""
    # Mapped anew for each clip: one lasting map would grow to hold the whole file in memory.
    clip = np.array(open_batch(path)[index]).transpose(3, 1, 2, 0)
    return from_slots(clip[:, : np.flatnonzero(clip.any(axis=(0, 2, 3))).max(initial=0) + 1])
