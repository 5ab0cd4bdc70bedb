"""Where untrimmed recordings come from: the user's own files, or a dataset."""

import math
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from edgegcn import records
from edgegcn.data.clip_file import find_recording
from edgegcn.data.clip_list import read_clip_list
from edgegcn.data.frames import read_frames
from edgegcn.data.intervals import checked_actions
from edgegcn.data.labels import folded
from edgegcn.data.mapping import Declared, map_poses
from edgegcn.data.persons import Frame
from edgegcn.errors import InputError, blaming
from edgegcn.evaluate.clips import LabelledClips
from edgegcn.evaluate.events import Span, Untrimmed
from edgegcn.runtime.bundle import Manifest
from edgegcn.runtime.live.settings import ASSUMED_FPS

_SLACK = 1e-4
"""Seconds. A time that was rounded to microseconds still counts in its own tick."""


def annotated(table: Path, model: Manifest, declared: Declared, fps: float | None) -> Iterator[Untrimmed]:
    """The recordings that a table of actions names."""
    spelling = {folded(label): label for label in model.labels} | {label: label for label in model.labels}
    with blaming(table):
        entries = read_clip_list(table)
        if entries[0].actions is None:
            raise InputError("expected a dataset, or a table of actions with the columns file, label, start, end")
        for action in (action for entry in entries for action in entry.actions or ()):
            with blaming(f"line {action.line}"):
                label = spelling.setdefault(action.label, spelling.get(folded(action.label), action.label))
                records.require_known("class for this model", label, model.labels)
    for entry in entries:
        frames = list(read_frames(entry.path, model.clip, declared, fps, model.fps or ASSUMED_FPS))
        times, tracks = np.array([time for time, _ in frames]), {track for _, people in frames for track in people}
        numbers = None
        if any(action.in_frames for action in entry.actions or ()):
            numbers = map_poses(find_recording(entry.path).read(), model.clip, declared, nan_is_missing=True).numbers
        with blaming(table):
            actions = checked_actions(entry.actions or (), entry.name, times, numbers, tracks)
        spans = [Span(one.track, spelling[one.label], one.start, one.end) for one in actions]
        yield Untrimmed(
            frames, [one for one in spans if one.label != model.background], float(np.ptp(times)), entry.name
        )


def stored(clips: LabelledClips, numbers: Container[int], background: str | None) -> Iterator[Untrimmed]:
    """A dataset's whole recordings with these numbers. Each person slot is a track."""
    info = clips.dataset.info
    names = {info.clips[index].label: clips.names[at] for index, at in zip(clips.indices, clips.labels, strict=True)}
    for index, about in enumerate(info.recordings):
        if index in numbers:
            times, keypoints = clips.dataset.recording(index)
            frames: list[Frame] = [
                (time, {slot: pose for slot, pose in enumerate(poses) if pose.any()})
                for time, poses in zip(times.tolist(), clips.mapped(keypoints).swapaxes(0, 1), strict=True)
            ]
            spans = []
            for one in about.intervals:
                track = one.persons[0] if len(one.persons) == 1 and about.persons > 1 else None
                if names[one.label] != background:
                    spans.append(Span(track, names[one.label], one.start, one.end))
            yield Untrimmed(frames, spans, float(np.ptp(times)), about.name)


def degraded(recordings: Iterable[Untrimmed], thin_to: float | None, drop: float) -> Iterator[Untrimmed]:
    """As a worse camera would give them: at most `thin_to` frames a second, of which a share `drop` is then lost."""
    if thin_to is not None and not 0 < thin_to < math.inf:
        raise InputError(f"expected --thin-to above 0, got {thin_to:g}")
    if not 0 <= drop < 1:
        raise InputError(f"expected --drop from 0 to below 1, got {drop:g}")
    random = np.random.default_rng(1)

    def kept(frames: Iterable[Frame]) -> Iterator[Frame]:
        last_tick = None
        for time, people in frames:
            tick = time if thin_to is None else math.floor((time + _SLACK) * thin_to)
            if (thin_to is None or tick != last_tick) and random.random() >= drop:
                yield time, people
            last_tick = tick

    return (replace(recording, frames=kept(recording.frames)) for recording in recordings)
