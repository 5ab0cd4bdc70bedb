"""Checking what a file says about who is who against how the poses move."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from edgegcn.data.recording import Recording, require_size, tracks_from_ids
from edgegcn.errors import InputError
from edgegcn.skeleton.clips import Floats

# Distances are between the same joints of two poses, on average, in units of a pose's radius.
_SAME_BODY = 0.35
_JUMP = 0.5
_UNRELATED = 1.0
_UNRELATED_SIZES = 1.25
_FEWEST_STILLS = 5
_MOST_COMPARED = 8
"""A line is compared with this many before it."""


def checked_identities(recording: Recording, dimensions: int) -> Recording:
    """Return a mapped recording without false persons or false tracks. Raises `InputError` if it is no video."""
    if len(recording.poses) > recording.length:
        require_size(persons=int(np.bincount(recording.frames).max()) if recording.tracks is not None else 0)
        if recording.frames_may_repeat and recording.tracks is None:
            recording = _without_repeats(recording, dimensions)
        if recording.ids_may_count and _ids_only_count(recording, dimensions):
            note = "the person column only counts each frame's detections, so people are followed by their positions"
            recording = replace(recording, tracks=None, ids=(), notes=(*recording.notes, note))
    if recording.from_images and _are_stills(recording, dimensions):
        raise InputError(
            "the poses jump about from each image to the next, as in unrelated stills; expected one video's frames"
        )
    return recording


def _without_repeats(recording: Recording, dimensions: int) -> Recording:
    """A body that comes again under one frame number is no second person: a copy is dropped, and any other follows."""
    recording = recording.with_rows(np.argsort(recording.frames, kind="stable"))
    points, frames = recording.poses[..., :dimensions], recording.frames
    ids = np.unique(np.array(recording.ids), return_inverse=True)[1] if recording.ids else np.zeros(len(frames))
    earlier, copies = np.full(len(frames), -1), np.zeros(len(frames), bool)
    for lag in range(1, _MOST_COMPARED + 1):
        rows = lag + np.flatnonzero((frames[lag:] == frames[:-lag]) & (ids[lag:] == ids[:-lag]) & (earlier[lag:] < 0))
        rows = rows[_distances(points[rows], points[rows - lag]) < _SAME_BODY]
        earlier[rows], copies[rows] = rows - lag, (points[rows] == points[rows - lag]).all(axis=(1, 2))
    repeats = np.flatnonzero(earlier >= 0)
    if not repeats.size:
        return recording
    turns = np.zeros(len(frames), np.intp)
    for row in repeats.tolist():
        turns[row] = turns[earlier[row]] + (not copies[row])
    moments, frames = np.unique(frames * len(frames) + turns, return_inverse=True)
    old = moments // len(frames)
    recording = replace(
        recording,
        frames=frames,
        length=len(moments),
        numbers=None if recording.numbers is None else recording.numbers[old],
        times=None if recording.times is None else recording.times[old],
    ).with_rows(np.flatnonzero(~copies))
    return replace(
        recording, tracks=tracks_from_ids(recording.ids, recording.frames.tolist()) if recording.ids else None
    )


def _ids_only_count(recording: Recording, dimensions: int) -> bool:
    """Whether every frame's ids are the first few, and some id leaps to where another person just was."""
    tracks, frames, points = recording.tracks, recording.frames, recording.poses[..., :dimensions]
    if tracks is None:
        return False
    crowds = np.bincount(frames)
    if tracks.max() >= crowds.max():
        return False
    order = np.lexsort((frames, tracks))
    now, before = order[1:], order[:-1]
    steps = np.where(tracks[now] == tracks[before], _distances(points[now], points[before]), 0)
    rows_of = np.split(np.argsort(frames, kind="stable"), np.cumsum(crowds))
    for leap in np.flatnonzero(steps > _JUMP).tolist():
        others = rows_of[frames[before[leap]]]
        if (3 * _distances(points[[now[leap]] * len(others)], points[others]) < steps[leap]).any():
            return True
    return False


def _are_stills(recording: Recording, dimensions: int) -> bool:
    """Whether, from most images to the next, no pose stays near its place and its size."""
    rows = np.flatnonzero(recording.poses.any(axis=(1, 2)))
    shown = np.unique(recording.frames[rows])
    if len(shown) < _FEWEST_STILLS:
        return False
    pairs, related = np.unique(np.linspace(0, len(shown) - 2, 9).astype(int)), 0
    for pair in pairs.tolist():
        these, those = (rows[recording.frames[rows] == frame][:_MOST_COMPARED] for frame in shown[pair : pair + 2])
        first, second = (recording.poses[side.ravel(), :, :dimensions] for side in np.meshgrid(these, those))
        sizes = _radii(first) / _radii(second)
        related += ((_distances(first, second) < _UNRELATED) & (abs(np.log(sizes)) < np.log(_UNRELATED_SIZES))).any()
        if 3 * related >= len(pairs):
            return False
    return True


def _distances(these: Floats, those: Floats) -> NDArray[np.float64]:
    """For each pose and its counterpart, over the joints that both show. Infinite if there are none."""
    both = np.logical_and(these.any(axis=2), those.any(axis=2))
    apart = (np.linalg.norm(these - those, axis=2) * both).sum(axis=1) / np.maximum(both.sum(axis=1), 1)
    return np.where(both.any(axis=1), apart / _radii(these), np.inf)


def _radii(points: Floats) -> NDArray[np.float64]:
    """Each pose's root-mean-square distance from its own centre. Never zero."""
    seen = points.any(axis=2, keepdims=True)
    count = np.maximum(seen.sum(axis=1, keepdims=True), 1)
    offsets = (points - points.sum(axis=1, keepdims=True) / count) * seen
    return np.sqrt((np.square(offsets) / count).sum(axis=(1, 2))) + 1e-12
