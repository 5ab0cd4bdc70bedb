"""The labelled intervals of an untrimmed recording: checking them against it, and cutting them out."""

import logging
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from edgegcn.data.labels import folded
from edgegcn.data.recording import Recording
from edgegcn.errors import InputError, blaming

_log = logging.getLogger("edgegcn")
_ROUNDING = 1e-3
"""Seconds. A table's times are rounded, so a frame this near an interval's edge belongs to it."""
_HARMLESS_OVERRUN = 2.0
"""Seconds. Labels are often a little late, and estimators write nothing once the person has left."""


@dataclass(frozen=True)
class Action:
    """A line of a table of actions."""

    line: int
    label: str
    start: float = -math.inf
    end: float = math.inf
    """Both in seconds, or both infinite for the whole recording."""
    track: str | None = None
    """None stands for anyone."""
    subject: str | None = None
    in_frames: bool = False
    """Whether `start` and `end` are frame numbers instead."""

    def __str__(self) -> str:
        return f"{self.label} from {self.start:g} to {self.end:g}"


def checked_actions(
    actions: Sequence[Action],
    name: str,
    times: NDArray[np.float64],
    numbers: NDArray[np.float64] | None,
    tracks: Collection[object],
) -> list[Action]:
    """Return the actions in seconds, trimmed to the recording `name`, and warn of those that overlap.

    `times` and `numbers` are those of its frames, and `tracks` its people's ids. Raises `InputError` for an action
    that lies outside it, or whose track it lacks.
    """
    numbers = np.arange(len(times), dtype=np.float64) if numbers is None else numbers
    ids = {folded(str(track)): str(track) for track in tracks}
    checked = []
    for action in actions:
        with blaming(f"line {action.line}"):
            if action.track is not None and folded(action.track) not in ids:
                raise InputError(f"{name} has no track {action.track!r}; its tracks are {', '.join(list(ids)[:12])}")
            action = _inside(action, name, times, numbers)
        checked.append(replace(action, track=action.track and ids[folded(action.track)]))
    _warn_of_overlaps(checked, name)
    return checked


def _inside(action: Action, name: str, times: NDArray[np.float64], numbers: NDArray[np.float64]) -> Action:
    first, last = float(times.min()), float(times.max())
    if math.isinf(action.start):
        return replace(action, start=first, end=last)
    low, high = (float(numbers[0]), float(numbers[-1])) if action.in_frames else (first, last)
    overrun = max(low - action.start, action.end - high)
    harmless = _HARMLESS_OVERRUN * (high - low) / max(last - first, _ROUNDING)
    if action.start > high or action.end < low or overrun > max(harmless, (high - low) / 2):
        unit = "frame numbers" if action.in_frames else "seconds (for frames, name the columns start_frame, end_frame)"
        raise InputError(f"{action} lies outside {name}, which runs from {low:g} to {high:g}; expected {unit}")
    if overrun > harmless:
        _log.warning("line %d: %s reaches beyond %r, which runs from %g to %g", action.line, action, name, low, high)
    edges = [action.start, action.end]
    start, end = np.clip(np.interp(edges, numbers, times) if action.in_frames else edges, first, last).tolist()
    return replace(action, start=start, end=end, in_frames=False)


def _warn_of_overlaps(actions: Sequence[Action], name: str) -> None:
    running: list[Action] = []
    for action in sorted(actions, key=lambda action: action.start):
        running = [earlier for earlier in running if earlier.end > action.start + _ROUNDING]
        for earlier in running:
            if None in (earlier.track, action.track) or earlier.track == action.track:
                _log.warning(
                    "lines %d and %d overlap in %r: %s, and %s", earlier.line, action.line, name, earlier, action
                )
                break
        running.append(action)


def frames_during(times: NDArray[np.float64], action: Action) -> slice:
    """The frames from an action's start to its end, both included."""
    first, last = np.searchsorted(times, [action.start - _ROUNDING, action.end + _ROUNDING]).tolist()
    return slice(first, last)


def cut_out(recording: Recording, frames: slice, rows: NDArray[np.bool_] | None = None) -> Recording:
    """The part of a recording within `frames`, with only the poses that `rows` marks, if it is given."""
    kept = (recording.frames >= frames.start) & (recording.frames < frames.stop)
    part = recording.with_rows(np.flatnonzero(kept if rows is None else kept & rows))
    return replace(
        part,
        frames=part.frames - frames.start,
        length=frames.stop - frames.start,
        arranged=False,
        numbers=None if part.numbers is None else part.numbers[frames],
        times=None if part.times is None else part.times[frames],
    )
