"""Converting an untrimmed recording: its actions become clips, and it is stored whole beside them."""

from collections.abc import Sequence

import numpy as np

from edgegcn.data.intervals import checked_actions, cut_out, frames_during
from edgegcn.data.persons import main_persons
from edgegcn.data.recording import Recording
from edgegcn.data.source import Sample
from edgegcn.data.store import ClipInfo, Interval, RecordingInfo, StoredItem
from edgegcn.errors import InputError
from edgegcn.skeleton.clips import Floats, PoseFormat, check_clip

_LEAST_SLOTS = 8
"""A stored recording has room for this many persons, or for its largest crowd."""


def recording_and_clips(
    sample: Sample, recording: Recording, pose: PoseFormat, persons: int, fps: float | None, labels: Sequence[str]
) -> tuple[list[StoredItem], bool]:
    """Return the whole recording followed by a clip for each action, and whether a clip left someone out.

    `recording` is already in the format `pose`. A clip keeps its action's track, or else the main `persons`.
    """
    assert sample.split is not None and sample.actions is not None
    fps = fps or recording.fps
    if recording.times is None and fps is None:
        cause = recording.unread_times or "it has no times"
        raise InputError(f"cannot tell where its actions lie, since {cause}: pass --fps")
    times = recording.clock(fps or 0)
    if (back := np.flatnonzero(np.diff(times) < 0)).size:
        raise InputError(f"the time goes back after {times[back[0]]:g} s; expected one recording, earliest frame first")
    ids = recording.track_ids()
    crowd = int(np.bincount(recording.frames).max())
    whole = check_clip(main_persons(recording, pose.dimensions, max(_LEAST_SLOTS, crowd))[0], pose)
    clips: list[StoredItem] = []
    intervals, crowded = [], False
    for action in checked_actions(sample.actions, sample.name, times, recording.numbers, dict.fromkeys(ids)):
        frames = frames_during(times, action)
        rows = None if action.track is None else np.array([str(one) == action.track for one in ids])
        part = cut_out(recording, frames, rows)
        if not part.poses.any():
            raise InputError(f"line {action.line}: nobody is seen during {action}")
        keypoints, left_out = main_persons(part, pose.dimensions, persons)
        crowded |= left_out > 0
        label, name = labels.index(action.label), f"{sample.name}#{action.start:.2f}-{action.end:.2f}"
        clips.append((ClipInfo(name, label, sample.split, action.subject, *keypoints.shape[:2]), keypoints))
        intervals.append(Interval(label, action.start, action.end, _slots_of(keypoints, whole[:, frames])))
    info = RecordingInfo(sample.name, sample.split, sample.subject, len(whole), len(times), tuple(intervals))
    return [(info, whole, times), *clips], crowded


def _slots_of(actors: Floats, slots: Floats) -> tuple[int, ...]:
    """For each person of a clip, the slot of the recording that most often holds the very same pose."""
    found = []
    for actor in actors:
        same = ((slots == actor).all(axis=(2, 3)) & actor.any(axis=(1, 2))).sum(axis=1)
        if same.any():
            found.append(int(same.argmax()))
    return tuple(dict.fromkeys(found))
