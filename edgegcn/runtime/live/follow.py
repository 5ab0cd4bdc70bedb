"""Running a whole source of frames through a live recognizer."""

import logging
from collections.abc import Hashable, Iterable, Iterator, Mapping

from numpy.typing import ArrayLike

from edgegcn.errors import InputError
from edgegcn.runtime.live.events import Event, Update
from edgegcn.runtime.live.recognizer import LiveRecognizer
from edgegcn.tally import Tally

_log = logging.getLogger("edgegcn")


def follow(
    live: LiveRecognizer, frames: Iterable[tuple[float, Mapping[Hashable, ArrayLike]]]
) -> Iterator[tuple[float, Event]]:
    """Each event as it starts and again as it ends, with the time of the frame that brought it out."""
    time, ignored, scored_before = 0.0, Tally(), live.windows_scored
    try:
        for time, people in frames:
            update = live.push(time, people)
            for track, reason in update.ignored.items():
                if (so_far := ignored.add(reason)) is not None:
                    _log.warning("ignored track %r at %.3f s%s: %s", track, time, so_far, reason)
            yield from _in_order(time, update)
    except (KeyboardInterrupt, InputError):  # A camera is stopped, or its stream breaks. No event under way is lost.
        yield from _in_order(time, live.finish())
        raise
    yield from _in_order(time, live.finish())
    if live.other_units:
        raise InputError(live.other_units)
    if live.windows_scored == scored_before:
        _log.warning("nobody was scored: no person was both seen well enough (min_seen) and moving (min_motion)")


def _in_order(time: float, update: Update) -> list[tuple[float, Event]]:
    return [(time, event) for event in sorted(update.started + update.events, key=lambda event: event.start)]
