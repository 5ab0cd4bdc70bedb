"""Frames as JSON Lines, read as they come: {"time": 1.5, "people": [{"id": 7, "keypoints": [[x, y, z], ...]}]}."""

import codecs
import contextlib
import json
import logging
import sys
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from edgegcn import records
from edgegcn.data.mapping import Declared, map_poses
from edgegcn.data.persons import Frame
from edgegcn.data.recording import MAX_POSES_A_FRAME, Recording
from edgegcn.errors import InputError, blaming
from edgegcn.runtime.live.linker import Linker
from edgegcn.skeleton.clips import MAX_TIME, Floats, PoseFormat
from edgegcn.tally import Tally

_log = logging.getLogger("edgegcn")
_EXPECTED = 'expected {"time": seconds, "people": [{"id": id, "keypoints": [...]}, ...]}'
_MAX_LINE_BYTES = 64 << 20
_UNTIMED_SKIPPED = 10
_FAULTS_WITHOUT_A_POSE = 100
"""Enough for an estimator's start-up messages. More, and the stream is in some other format."""


def read_json_lines(
    source: Path, wanted: PoseFormat, declared: Declared, fps: float, is_assumed: bool = False
) -> Iterator[Frame]:
    """A bad line or person is skipped with a warning. A stream with nothing good in it is an error.

    Lines without a time come at `fps`. If that `is_assumed` and is used, a warning says so.
    """
    piped = str(source) == "-"
    parser = _Parser("standard input" if piped else str(source), wanted, declared, fps, is_assumed)
    with blaming(parser.name), contextlib.nullcontext(sys.stdin.buffer) if piped else source.open("rb") as lines:
        for number, line in enumerate(iter(lambda: lines.readline(_MAX_LINE_BYTES), b""), 1):
            if line.strip() and (frame := parser.parse(number, line.removeprefix(codecs.BOM_UTF8))):
                yield frame
        parser.finish()


class _Faults:
    """Reports each kind of bad line. Before the first good pose it waits, since one error may then say it all."""

    def __init__(self, name: str) -> None:
        self._name, self._tally, self._waiting = name, Tally(), list[str]()
        self._last, self._since_a_pose, self._has_pose = "", 0, False

    def add(self, number: int, error: object) -> None:
        self._last = f"line {number}: {error}"
        self._since_a_pose += 1
        if (so_far := self._tally.add(str(error))) is not None:
            self._waiting.append(f"skipped{so_far}, at {self._last}")
        if self._since_a_pose >= _FAULTS_WITHOUT_A_POSE and str(self._since_a_pose).rstrip("0") == "1":
            if not self._has_pose:
                raise InputError(self._last)
            self._waiting.append(f"nothing usable is coming: the last {self._since_a_pose} lines or people were bad")
        self._report()

    def note_pose(self) -> None:
        self._has_pose, self._since_a_pose = True, 0
        self._report()

    def _report(self) -> None:
        while self._has_pose and self._waiting:
            _log.warning("%s: %s", self._name, self._waiting.pop(0))

    def finish(self) -> None:
        if self._last and not self._has_pose:
            raise InputError(self._last)
        if max(self._tally.counts.values(), default=0) > 1:
            _log.warning("%s: skipped %d bad lines or people in all", self._name, self._tally.counts.total())


class _Parser:
    def __init__(self, name: str, wanted: PoseFormat, declared: Declared, fps: float, is_assumed: bool) -> None:
        self.name, self._wanted, self._declared = name, wanted, declared
        self._fps, self._is_assumed = fps, is_assumed
        self._confidence = declared.channels.endswith("c") if declared.channels else None
        self._linker = Linker()
        self._faults = _Faults(name)
        self._frames, self._untimed_in_a_row = 0, 0
        self._last_time: float | None = None

    def parse(self, number: int, line: bytes) -> Frame | None:
        try:
            time, entries = self._frame(line)
        except InputError as error:
            self._faults.add(number, error)
            return None
        people, nameless = dict[Hashable, Floats](), []
        for entry in entries:
            try:
                track, pose = self._person(entry)
                if track in people:
                    raise InputError(f"id {track!r} is there twice")
            except InputError as error:
                self._faults.add(number, error)
                continue
            self._faults.note_pose()
            if pose.any() and track is None:
                nameless.append(pose)
            elif pose.any():
                people[track] = pose
        if len(nameless) > MAX_POSES_A_FRAME:
            self._faults.add(number, f"{len(nameless):,} people have no id; the limit is {MAX_POSES_A_FRAME}")
        elif nameless:
            # Below zero, where they cannot meet a tracker's own ids.
            links = self._linker.link(self._frames, np.stack(nameless)[..., : self._wanted.dimensions], time)
            people |= {-1 - link: pose for link, pose in zip(links, nameless, strict=True)}
        if people and self._untimed_in_a_row and self._is_assumed:
            self._is_assumed = False
            _log.warning("%s: taking %g fps (see --fps), since line %d has no time", self.name, self._fps, number)
        self._frames += 1
        return time, people

    def finish(self) -> None:
        self._faults.finish()
        if not self._frames:
            raise InputError(f"there is no frame; {_EXPECTED}, a frame a line")

    def _frame(self, line: bytes) -> tuple[float, list[Any]]:
        try:
            frame = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"not JSON ({error}); {_EXPECTED}") from None
        if not isinstance(frame, dict) or not isinstance(frame.get("people"), list):
            raise InputError(_EXPECTED)
        if (time := frame.get("time")) is None:
            # A misspelt "time" would otherwise put the whole stream on the wrong clock.
            for key in frame:
                records.require_known('key of a frame without "time"', key, ("time", "people", "frame"))
        elif type(time) not in (int, float) or not abs(time) <= MAX_TIME:
            raise InputError(f"expected a time in seconds within ±{MAX_TIME:g}, got {records.brief(time)}")
        return self._clock(time), frame["people"]

    def _clock(self, time: float | None) -> float:
        """A line's own time always counts. Among timed lines an untimed one is bad, unless the times have stopped."""
        if time is not None:
            self._last_time, self._untimed_in_a_row = float(time), 0
            return self._last_time
        self._untimed_in_a_row += 1
        if self._last_time is None:
            return (self._untimed_in_a_row - 1) / self._fps
        if self._untimed_in_a_row <= _UNTIMED_SKIPPED:
            raise InputError('expected "time" on every line or on none')
        return self._last_time + self._untimed_in_a_row / self._fps

    def _person(self, entry: Any) -> tuple[Hashable, Floats]:
        if not isinstance(entry, dict) or not isinstance(entry.get("keypoints"), list):
            raise InputError(_EXPECTED)
        track, joints = entry.get("id"), entry["keypoints"]
        track = int(track) if isinstance(track, float) and track.is_integer() else track
        if not isinstance(track, int | str | None):
            raise InputError(f"expected a whole number or a string as an id, got {records.brief(track)}")
        if None in joints and (some := next((joint for joint in joints if isinstance(joint, list)), None)):
            joints = [[0] * len(some) if joint is None else joint for joint in joints]
        try:
            pose = np.array([joints], np.float64)
        except (ValueError, TypeError, OverflowError):
            pose = np.empty(0)
        if pose.ndim not in (2, 3):
            raise InputError("expected keypoints as a list of numbers, or as a list of as many numbers for each joint")
        recording = Recording(pose, np.zeros(1, np.intp), 1, confidence=self._confidence)
        mapped = map_poses(recording, self._wanted, self._declared, nan_is_missing=True)
        return None if track == -1 else track, mapped.poses[0]
