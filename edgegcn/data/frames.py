"""A recording as a stream gives it: a frame at a time, each with its time and its people by their ids."""

import logging
import math
from collections.abc import Hashable, Iterator
from pathlib import Path

import numpy as np

from edgegcn.data.clip_file import find_recording, log_notes
from edgegcn.data.json_lines import read_json_lines
from edgegcn.data.mapping import Declared, map_poses
from edgegcn.data.persons import Frame
from edgegcn.data.recording import Recording
from edgegcn.errors import InputError, blaming
from edgegcn.runtime.live.linker import Linker
from edgegcn.skeleton.clips import PoseFormat

_log = logging.getLogger("edgegcn")
_JSON_LINES = (".jsonl", ".ndjson")


def read_frames(
    source: Path, wanted: PoseFormat, declared: Declared, fps: float | None, assumed_fps: float
) -> Iterator[Frame]:
    """`source` is a pose file, OpenPose's folder or "-". Without times, frames come at `fps`, or `assumed_fps`."""
    if fps is not None and not 0 < fps < math.inf:
        raise InputError(f"expected --fps above 0, got {fps:g}")
    if str(source) == "-" or source.suffix.lower() in _JSON_LINES:
        yield from read_json_lines(source, wanted, declared, fps or assumed_fps, is_assumed=fps is None)
        return
    clip = find_recording(source)
    with blaming(clip.name):
        recording = map_poses(clip.read(), wanted, declared, nan_is_missing=True)
        log_notes(clip, recording)
        if recording.times is None and not (fps or recording.fps):
            cause = recording.unread_times or "it has no times"
            _log.warning("%s: taking %g fps (see --fps), since %s", clip.name, assumed_fps, cause)
        yield from _frames_of(recording, wanted.dimensions, fps or recording.fps or assumed_fps)


def _frames_of(recording: Recording, dimensions: int, fps: float) -> Iterator[Frame]:
    times, track_ids = recording.clock(fps), recording.track_ids()
    rows = np.flatnonzero(recording.poses.any(axis=(1, 2)))
    rows = rows[np.argsort(recording.frames[rows], kind="stable")]
    bounds = np.searchsorted(recording.frames[rows], np.arange(recording.length + 1))
    linker = Linker()
    for frame, time in enumerate(times.tolist()):
        own = rows[bounds[frame] : bounds[frame + 1]]
        poses = recording.poses[own]
        if recording.tracks is None:
            ids: list[Hashable] = [*linker.link(frame, poses[..., :dimensions], time)]
        else:
            ids = [track_ids[row] for row in own]
        yield time, dict(zip(ids, poses, strict=True))
