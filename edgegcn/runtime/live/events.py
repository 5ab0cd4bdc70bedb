"""What live recognition gives back."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgegcn.skeleton.expectations import Doubt


@dataclass(frozen=True)
class Event:
    """One action. Its times are in seconds, on the clock of those that were pushed."""

    track: Hashable
    label: str
    start: float
    end: float | None
    """None while it is under way."""
    confidence: float
    """The mean of its label's smoothed score."""
    doubt: Doubt | None = None
    """Why its track is unlike those of training. The confidence is then nearly that of a guess."""
    partner: Hashable | None = None
    """The other person, in an action between two."""


@dataclass(frozen=True)
class Update:
    """The state after one frame."""

    tracks: list[Hashable]
    """Every track that is being followed, by the id that it first had."""
    scores: NDArray[np.float64]
    """Smoothed probabilities, a row a track. Zeros until it is first scored."""
    labels: list[str | None]
    """Each track's event under way."""
    started: list[Event]
    """The events that have just been confirmed. Each comes again in `events`."""
    events: list[Event]
    """The events that have just ended."""
    ignored: dict[Hashable, str]
    """Why any of this push's poses was not used."""
    doubts: dict[Hashable, Doubt]
    """The tracks that are unlike those of training or too hidden to judge, and why."""
    continued: dict[Hashable, Hashable]
    """The track that each changed id continues."""
