"""The newest frame of a camera, again and again, through breaks in the connection."""

import contextlib
import logging
import threading
import time
from collections.abc import Generator
from typing import Any, NamedTuple

import av
from av.container import InputContainer
from av.format import Flags
from PIL import Image

from edgegcn.errors import InputError
from edgegcn.video.address import safe_name
from edgegcn.video.decoding import Clock, Converter, Picture, explain, has_flag, open_video

_log = logging.getLogger("edgegcn")
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 0.25, 5.0
_BLANK_SECONDS = 0.5
_JITTER_SECONDS = 5.0
"""A timestamp that is further than this ahead of our own clock has jumped."""


def live_pictures(container: InputContainer, source: str) -> Generator[Picture, None, None]:
    """Frames without end. Those that came while the caller was busy are dropped, so it never falls behind.

    While the camera is lost they are black. Time then goes on passing, so an event under way is still reported.
    """
    receiver, clock = _Receiver(container, source), Clock()
    connection, last_arrival, image = None, 0.0, None
    try:
        while True:
            if (received := receiver.take()) is None:
                if image:
                    waited = time.monotonic() - last_arrival
                    last_arrival += waited
                    yield Picture(clock.time(None, waited), Image.new("RGB", image.size))
                continue
            if received.connection is not connection:
                connection = received.connection
                clock.restart()
            frame = None
            for packet in received.packets:
                # A stream that is joined between two key frames starts with packets that cannot be decoded.
                with contextlib.suppress(av.FFmpegError):
                    frame = (connection.decoder.decode(packet) or [frame])[-1]
            if frame is not None:
                waited, last_arrival = max(received.arrival - last_arrival, 1e-3), received.arrival
                stamp = frame.time if connection.has_timestamps else None
                image = connection.converter.image(frame)
                yield Picture(clock.time(stamp, waited, waited + _JITTER_SECONDS), image)
    finally:
        receiver.stop()


class _Connection(NamedTuple):
    decoder: Any
    converter: Converter
    has_timestamps: bool


class _Received(NamedTuple):
    connection: _Connection
    packets: list[av.Packet]
    arrival: float
    """When the last packet came, by our own clock."""


class _Receiver:
    """Reads packets on a thread as fast as they come, so that none queues up in the network."""

    def __init__(self, container: InputContainer, source: str) -> None:
        self._source, self._name = source, safe_name(source)
        self._waiting: _Received | None = None
        self._is_lost = False
        self._changed, self._stopped = threading.Condition(), threading.Event()
        self._thread = threading.Thread(target=self._run, args=(container,), name="receiver", daemon=True)
        self._thread.start()

    def take(self) -> _Received | None:
        """Wait for packets, and take those that are needed to decode the newest. None, now and then, during a break."""
        with self._changed:
            while self._waiting is None:
                if self._changed.wait(_BLANK_SECONDS):
                    continue
                if not self._thread.is_alive():
                    raise RuntimeError(f"the thread that reads {self._name} has died")
                if self._is_lost:
                    return None
            received, self._waiting = self._waiting, None
        return received

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join(1)

    def _run(self, container: InputContainer | None) -> None:
        while container is not None:
            reason = self._receive(container)
            if self._stopped.is_set():
                return
            _log.warning("lost %s (%s); reconnecting", self._name, reason)
            self._is_lost = True
            container = self._reconnect()
            self._is_lost = False

    def _receive(self, container: InputContainer) -> str:
        """Read until the connection breaks, and say why it did."""
        try:
            with container:
                stream = container.streams.video[0]
                has_timestamps = not has_flag(container, Flags.no_timestamps)
                connection = _Connection(stream.codec_context, Converter(stream), has_timestamps)
                for packet in container.demux(stream):
                    if self._stopped.is_set() or not packet.size:
                        break
                    self._put(connection, packet)
        except av.FFmpegError as error:
            return explain(error)
        return "the stream ended"

    def _put(self, connection: _Connection, packet: av.Packet) -> None:
        with self._changed:
            # A key frame needs nothing before it, so even a decoder that is too slow catches up there.
            waiting = self._waiting
            packets = waiting.packets if waiting and waiting.connection is connection and not packet.is_keyframe else []
            packets.append(packet)
            self._waiting = _Received(connection, packets, time.monotonic())
            self._changed.notify()

    def _reconnect(self) -> InputContainer | None:
        lost_at, pause = time.monotonic(), _FIRST_RETRY_SECONDS
        while not self._stopped.wait(pause):
            try:
                container = open_video(self._source)
            except InputError:
                pause = min(2 * pause, _LONGEST_RETRY_SECONDS)
                continue
            _log.warning("reconnected to %s after %.1f s", self._name, time.monotonic() - lost_at)
            return container
        return None
