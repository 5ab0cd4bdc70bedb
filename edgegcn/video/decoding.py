"""Opening a source with PyAV, and turning its frames into upright pictures with steady times."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.container import InputContainer
from av.format import Flags
from av.video.reformatter import VideoReformatter
from PIL import Image

from edgegcn.errors import InputError
from edgegcn.video import address

TIMEOUT_SECONDS = 10.0
"""A camera that sends nothing for this long has broken."""
_ASSUMED_FPS = 25


class Picture(NamedTuple):
    time: float
    """In seconds."""
    image: Image.Image
    """RGB, upright, with square pixels."""


def open_video(source: str | Path) -> InputContainer:
    """Open a file, a camera or a URL that has a video stream, or raise an `InputError` that shows no password."""
    try:
        if address.is_url(source):
            # Over TCP, no packet is lost on the way.
            options = {"rtsp_transport": "tcp", "allowed_media_types": "video", "analyzeduration": "500000"}
            container = av.open(address.with_login(str(source)), options=options, timeout=TIMEOUT_SECONDS)
        elif address.is_camera(source):
            container = av.open(str(source), format="v4l2", timeout=TIMEOUT_SECONDS)
        elif Path(source).is_file() and not Path(source).stat().st_size:
            raise InputError("the file is empty; expected a video")
        else:
            # A playlist can be named like a video, and must not make us open a connection.
            container = av.open(f"file:{os.fspath(source)}", options={"protocol_whitelist": "file"})
    except av.FFmpegError as error:
        raise InputError(explain(error)) from None
    if not container.streams.video or container.streams.video[0].codec_context is None:
        container.close()
        raise InputError("it holds no video that can be decoded")
    return container


def explain(error: av.FFmpegError) -> str:
    """What went wrong. The error's own text would include the URL, with its password."""
    if isinstance(error, av.InvalidDataError | av.EOFError):
        return "not a video, or damaged or cut short"
    return f"no answer for {TIMEOUT_SECONDS:g} s" if isinstance(error, av.ExitError) else str(error.strerror)


def has_flag(container: InputContainer, flag: Flags) -> bool:
    return bool(container.format.flags & flag.value)


def frame_seconds(stream: Any) -> float:
    """How long a frame of the stream usually lasts."""
    return 1 / float(stream.average_rate or _ASSUMED_FPS)


class Converter:
    """Makes the frames of one stream look as a player shows them."""

    def __init__(self, stream: Any) -> None:
        self._pixel_aspect = float(stream.sample_aspect_ratio or 1)
        self._reformatter = VideoReformatter()

    def image(self, frame: av.VideoFrame) -> Image.Image:
        width = max(round(frame.width * self._pixel_aspect), 1)
        plane = self._reformatter.reformat(frame, width, frame.height, "rgb24").planes[0]
        image = Image.frombytes("RGB", (width, frame.height), memoryview(plane), "raw", "RGB", plane.line_size)
        return image.rotate(frame.rotation, expand=True) if frame.rotation else image


class Clock:
    """Turns a source's timestamps into times that always increase, across restarts and missing stamps."""

    def __init__(self, origin: float | None = None) -> None:
        """`origin` is the stamp that counts as time 0, which by default is the first one."""
        self._origin = origin
        self.last: float | None = None

    def time(self, stamp: float | None, usual_step: float, longest_step: float = float("inf")) -> float:
        """The next frame's time. It is `usual_step` after the last where `stamp` is missing, or jumps."""
        expected = 0.0 if self.last is None else self.last + usual_step
        time = expected if stamp is None or self._origin is None else stamp - self._origin
        if self.last is not None and not 0 < time - self.last <= longest_step:
            time = expected
        if stamp is not None:
            self._origin = stamp - time
        self.last = time
        return time

    def restart(self) -> None:
        """Say that the next stamp has nothing to do with the earlier ones."""
        self._origin = None
