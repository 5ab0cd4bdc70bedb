"""A video file, a camera or a URL, as pictures."""

from collections.abc import Generator
from pathlib import Path
from typing import NamedTuple

from edgegcn.video import address
from edgegcn.video.decoding import Picture, open_video
from edgegcn.video.live import live_pictures
from edgegcn.video.recorded import duration, recorded_pictures


class Source(NamedTuple):
    name: str
    """Safe to print."""
    pictures: Generator[Picture, None, None]
    is_live: bool
    """A live source never ends, and drops frames. A recording gives every frame."""
    seconds: float | None
    """A recording's length, if it is known."""


def open_source(source: str | Path) -> Source:
    """Open `source`, or raise an `InputError` for the caller to put its name on.

    A URL is live unless it says how long it is.
    """
    name, container = address.safe_name(source), open_video(source)
    if address.is_camera(source) or (address.is_url(source) and not duration(container)):
        return Source(name, live_pictures(container, str(source)), True, None)
    return Source(name, recorded_pictures(container, name), False, duration(container))
