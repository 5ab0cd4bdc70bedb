"""Joining a finished clip's tracks into persons, since a tracker gives a new id to someone whom it lost for long."""

import numpy as np
from numpy.typing import NDArray

from edgegcn.data.recording import Indices
from edgegcn.skeleton.clips import Floats

_MAX_STEP = 2.0
"""How far a person's joints may move between sightings, on average, in units of the pose's radius."""
_MOST_REMEMBERED = 512
"""Of the persons who have left, a new track continues only one of the latest."""


def join_fragments(tracks: list[Indices], points: Floats, frames: Indices) -> list[list[Indices]]:
    """The tracks of each person, from the rows of each track. `points` and `frames` have an entry a row.

    A track continues the nearest person whose own track has ended, however long ago.
    """
    persons: list[list[Indices]] = []
    recent, last_rows = np.empty(0, np.intp), np.empty(len(tracks), np.intp)
    for track in sorted(tracks, key=lambda rows: frames[rows[0]]):
        person = len(persons)
        if (ended := recent[frames[last_rows[recent]] < frames[track[0]]]).size:
            distances = _distances(points[track[:1]], points[last_rows[ended]])
            nearest = ended[distances.argmin()]
            if distances.min() <= _MAX_STEP * _radii(points[[track[0], last_rows[nearest]]]).max():
                person = nearest
        if person == len(persons):
            persons.append([])
            if len(recent) == _MOST_REMEMBERED:
                recent = np.delete(recent, frames[last_rows[recent]].argmin())
            recent = np.append(recent, person)
        persons[person].append(track)
        last_rows[person] = track[-1]
    return persons


def _distances(these: Floats, those: Floats) -> NDArray[np.float64]:
    """For each pose and its counterpart, the mean distance between the joints that both show."""
    both = these.any(axis=2) & those.any(axis=2)
    apart = np.sqrt(np.square(these - those).sum(axis=2))
    shared = both.sum(axis=1)
    return np.where(shared, (apart * both).sum(axis=1) / np.maximum(shared, 1), np.inf)


def _radii(points: Floats) -> NDArray[np.float64]:
    """Each pose's root-mean-square distance from its own centre."""
    seen = points.any(axis=2, keepdims=True)
    count = np.maximum(seen.sum(axis=1, keepdims=True), 1)
    offsets = (points - points.sum(axis=1, keepdims=True) / count) * seen
    return np.sqrt((np.square(offsets) / count).sum(axis=(1, 2)))
