"""From the poses in each frame to the few persons that a clip is about."""

from collections.abc import Hashable

import numpy as np

from edgegcn.data.fragments import join_fragments
from edgegcn.data.recording import Indices, Recording, require_size
from edgegcn.runtime.live.linker import Linker
from edgegcn.runtime.live.settings import ASSUMED_FPS
from edgegcn.skeleton.clips import Floats

Frame = tuple[float, dict[Hashable, Floats]]
"""A time in seconds, and each person's pose by their id."""


def main_persons(recording: Recording, dimensions: int, limit: int) -> tuple[Floats, int]:
    """Up to `limit` persons, the main one first, as [persons, frames, joints, channels], and how many are left out."""
    present = recording.poses.any(axis=(1, 2))
    poses, frames = recording.poses[present], recording.frames[present]
    points = poses[..., :dimensions]
    crowd = np.bincount(frames).max(initial=0)
    require_size(persons=crowd)
    if crowd <= 1:
        persons = [np.arange(len(poses))]
    else:
        times = recording.clock(recording.fps or ASSUMED_FPS)
        tracks = _link(points, frames, times) if recording.tracks is None else recording.tracks[present]
        joined = join_fragments(_groups(tracks, frames), points, frames)
        joined.sort(key=lambda person: -sum(_prominence(poses[track], dimensions) for track in person))
        persons = [np.concatenate(person) for person in joined]
    slots, left_out = [[rows] for rows in persons[:limit]], 0
    spans = [(frames[rows[0]], frames[rows[-1]]) for rows in persons[:limit] if len(rows)]
    for rows in persons[limit:]:
        # After a camera cut, or on coming back in, someone reappears far from where they were.
        first, last = frames[rows[0]], frames[rows[-1]]
        for position, (start, end) in enumerate(spans):
            if first > end or last < start:
                slots[position].append(rows)
                spans[position] = min(start, first), max(end, last)
                break
        else:
            left_out += 1
    clip = np.zeros((len(slots), recording.length, *poses.shape[1:]), np.float32)
    for position, slot in enumerate(map(np.concatenate, slots)):
        clip[position, frames[slot]] = poses[slot]
    return clip, left_out


def _groups(keys: Indices, within: Indices) -> list[Indices]:
    """The rows of each key, in the order of `within`."""
    order = np.lexsort((within, keys))
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)


def _link(points: Floats, frames: Indices, times: np.ndarray) -> Indices:
    linker, tracks = Linker(), np.empty(len(points), np.intp)
    for rows in _groups(frames, np.arange(len(frames))):
        tracks[rows] = linker.link(frames[rows[0]], points[rows], times[frames[rows[0]]])
    return tracks


def _prominence(poses: Floats, dimensions: int) -> float:
    """Grows with how much of a track is seen, how surely, and how much room it takes up by its size and its motion."""
    seen = poses[poses.any(axis=2)]
    weight = len(seen) if poses.shape[2] == dimensions else seen[:, -1].sum()
    return float(weight * seen[:, :dimensions].std(axis=0).sum())
