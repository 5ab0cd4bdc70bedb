"""Skeletons, ids and labels over a video, drawn and written as it goes."""

import contextlib
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from edgegcn.data.readers.video import LAYOUT, Shot
from edgegcn.render.destination import check_output, is_gif
from edgegcn.render.encoder import encoding
from edgegcn.render.style import IDLE, INK, PAPER, Colours, describe, draw_skeleton, draw_tag, one_line, people_in
from edgegcn.runtime.live.events import Event

_VIDEO_SIDE, _GIF_SIDE = 1280, 480
"""A larger picture is reduced to this."""
_VIDEO_STEP, _GIF_STEP = 0.005, 0.095
"""The least time between two pictures, in seconds."""
_MIN_CONFIDENCE = 0.3
_CAPTIONS, _CAPTION_SECONDS = 4, 5.0
"""The latest events stay listed in a corner, since whoever fell may be out of view by then."""


class Overlay:
    """A label appears when its event is reported, so the film shows how late an alarm would be.

    Use it as a context manager, and call `write` to keep the file. `hide_picture` draws on a plain ground.
    """

    def __init__(self, out: Path, hide_picture: bool = False, force: bool = False) -> None:
        check_output(out, force)
        self.out, self._hide_picture, self._force = out, hide_picture, force
        self._side, self._step = (_GIF_SIDE, _GIF_STEP) if is_gif(out) else (_VIDEO_SIDE, _VIDEO_STEP)
        self._file = contextlib.ExitStack()
        self._add: Callable[[float, Image.Image], None] | None = None
        self._colours = Colours()
        self._under_way: dict[Hashable, Event] = {}
        self._captions: deque[tuple[float, Event]] = deque(maxlen=_CAPTIONS)
        self._shot: Shot | None = None
        self._drawn_at, self._has_new_caption = -float("inf"), False

    def __enter__(self) -> "Overlay":
        return self

    def __exit__(self, *error: object) -> None:
        self._file.__exit__(*error)  # type: ignore[arg-type]

    def recording(self, shots: Iterable[Shot]) -> Iterator[Shot]:
        """Pass `shots` on. Each is drawn when the next is asked for, by which time its events have been marked."""
        for self._shot in shots:
            yield self._shot
            if self._shot.time >= self._drawn_at + self._step:
                self._draw(self._shot, self._shot.time)

    def mark(self, event: Event) -> None:
        """Take an event as it starts, and again as it ends."""
        assert self._shot
        if event.end is None:
            self._captions.append((self._shot.time, event))
            self._has_new_caption = True
        for track in people_in(event):
            if event.end is None:
                self._under_way[track] = event
            elif track in self._under_way and self._under_way[track].label == event.label:
                del self._under_way[track]

    def write(self) -> None:
        """Finish the file. An event that came out only at the very end gets a second of still picture."""
        if self._shot is None:
            raise KeyboardInterrupt  # Nothing else ends a video before its first frame without an error.
        if self._has_new_caption or not self._add:
            for seconds in (0.1, 1):
                self._draw(self._shot, self._shot.time + seconds)
        self._file.close()

    def _draw(self, shot: Shot, time: float) -> None:
        if self._add is None:
            scale = min(self._side / max(shot.image.size), 1)
            width, height = (max(2 * round(side * scale / 2), 2) for side in shot.image.size)  # H.264 needs even sides.
            self._size, self._start = (width, height), time
            self._font = ImageFont.load_default(max(max(self._size) // 36, 12))
            self._add = self._file.enter_context(encoding(self.out, self._size, self._force))
        picture = Image.new("RGB", self._size, PAPER) if self._hide_picture else shot.image.resize(self._size)
        draw, scales = ImageDraw.Draw(picture), (picture.width / shot.image.width, picture.height / shot.image.height)
        for track, pose in shot.people.items():
            event, points, seen = self._under_way.get(track), pose[:, :2] * scales, pose[:, 2] >= _MIN_CONFIDENCE
            colour = self._colours[event.label] if event else IDLE if self._hide_picture else INK
            draw_skeleton(draw, points, seen, LAYOUT.edges, colour, max(max(self._size) // 200, 2))
            draw_tag(draw, points, describe(event) if event else one_line(track), colour if event else None, self._font)
        self._draw_captions(draw, shot.time)
        self._add(time - self._start, picture)
        self._drawn_at, self._has_new_caption = time, False

    def _draw_captions(self, draw: ImageDraw.ImageDraw, now: float) -> None:
        lines = [(f"{now:.1f} s", INK)] + [
            (f"{describe(event)} at {event.start:.1f} s", self._colours[event.label])
            for reported, event in self._captions
            if now - reported <= _CAPTION_SECONDS
        ]
        top = 4.0
        for text, colour in lines:
            _, _, right, bottom = draw.textbbox((8, top), text + " ", self._font)
            draw.rectangle([0, top - 4, right, bottom + 4], PAPER)
            draw.text((8, top), text, colour, self._font)
            top = bottom + 8
