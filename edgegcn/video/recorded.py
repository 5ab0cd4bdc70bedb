"""Every frame of a recorded video."""

import logging
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor

import av
from av.container import InputContainer
from av.format import Flags

from edgegcn.errors import InputError
from edgegcn.video.decoding import Clock, Converter, Picture, explain, frame_seconds, has_flag

_log = logging.getLogger("edgegcn")


def recorded_pictures(container: InputContainer, name: str) -> Generator[Picture, None, None]:
    """Each frame in turn. The next one is decoded on another thread while the caller works on this one."""
    with container, ThreadPoolExecutor(1, "decoder") as thread:
        pictures = _decode(container, name)
        coming = thread.submit(next, pictures, None)
        while picture := coming.result():
            coming = thread.submit(next, pictures, None)
            yield picture


def duration(container: InputContainer) -> float | None:
    """The video's length in seconds, as its header gives it."""
    stream = container.streams.video[0]
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return container.duration / av.time_base if container.duration else None


def _decode(container: InputContainer, name: str) -> Iterator[Picture]:
    """What can be read of a damaged video is read, with a warning."""
    stream = container.streams.video[0]
    converter, step = Converter(stream), frame_seconds(stream)
    # A transport stream starts at whatever its camera's clock said.
    clock = Clock(None if has_flag(container, Flags.ts_discont) else 0.0)
    lost, fault = 0, "it has no frames"
    try:
        for packet in container.demux(stream):
            try:
                frames = packet.decode()
            except av.FFmpegError as error:
                lost, fault = lost + 1, explain(error)
                continue
            for frame in frames:
                yield Picture(clock.time(frame.time, step), converter.image(frame))
    except av.FFmpegError as error:
        lost, fault = lost + 1, explain(error)
    if clock.last is None:
        raise InputError(fault)
    # A file's length may be that of its sound, and its last frame may last long.
    length = duration(container) if stream.duration or len(container.streams) == 1 else None
    if length and clock.last < 0.9 * length - 1:
        _log.warning("%s is cut short: only %.1f of its %.1f s could be read", name, clock.last, length)
    elif lost:
        _log.warning("%s is damaged: %d of its frames could not be read", name, lost)
