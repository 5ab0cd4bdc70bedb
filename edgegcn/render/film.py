"""Collecting a stream's frames, and writing their pictures to a file."""

import bisect
import logging
from collections.abc import Hashable, Iterable, Iterator, Mapping
from importlib import import_module
from pathlib import Path

from PIL import Image
from tqdm import tqdm

from edgegcn import outputs
from edgegcn.data.persons import Frame
from edgegcn.errors import InputError
from edgegcn.render.destination import check_output, is_gif
from edgegcn.render.painter import HEIGHT, WIDTH, Painter, Shot
from edgegcn.runtime.live.events import Event
from edgegcn.skeleton.clips import Floats, PoseFormat

_log = logging.getLogger("edgegcn")
_GIF_FPS, _VIDEO_FPS = 10, 25
_MAX_GIF_SECONDS, _MAX_VIDEO_SECONDS = 120, 1800
"""Poses are held in memory until the end, and so are a GIF's pictures."""
_SHOWN_FOR = 0.5
"""Seconds for which a frame stays on the screen when no other follows it."""


class Film:
    """Refuses a bad destination when it is made, so that no stream is run in vain."""

    def __init__(self, out: Path, pose: PoseFormat, force: bool = False) -> None:
        check_output(out, force)
        self.out, self._pose, self._force, is_video = out, pose, force, not is_gif(out)
        self._encoder = import_module("edgegcn.render.encoder") if is_video else None  # A GIF needs no PyAV.
        self._fps, self._limit = (_VIDEO_FPS, _MAX_VIDEO_SECONDS) if is_video else (_GIF_FPS, _MAX_GIF_SECONDS)
        self._shots: list[Shot] = []
        self._events: list[Event] = []
        self._start, self._cut_short = 0.0, False

    def recording(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Passes `frames` on."""
        for frame in frames:
            self._add(*frame)
            yield frame

    def mark(self, event: Event) -> None:
        if event.end is not None and event.start <= self._start + self._limit:
            self._events.append(event)

    def _add(self, time: float, people: Mapping[Hashable, Floats]) -> None:
        """Keeps one frame for each picture. Several pushes with the same time make one frame."""
        if not self._shots:
            self._start = time
        if time - self._start > self._limit:
            self._cut_short = True
        elif self._shots and time == self._shots[-1].time:
            self._shots[-1].people.update(people)
        elif not self._shots or self._picture_at(time) > self._picture_at(self._shots[-1].time):
            self._shots.append(Shot(time, dict(people)))

    def _picture_at(self, time: float) -> int:
        return int((time - self._start) * self._fps + 1e-3)

    def write(self) -> None:
        if not any(shot.people for shot in self._shots):
            raise InputError(f"nobody was seen, so there is nothing to draw in {self.out}")
        if self._cut_short:
            _log.warning("%s shows only the first %d minutes", self.out, self._limit // 60)
        painter = Painter(self._pose, self._shots, self._events)
        if self._encoder:
            with self._encoder.encoding(self.out, (WIDTH, HEIGHT), self._force) as add:
                for number, picture in enumerate(self._pictures(painter)):
                    add(number / self._fps, picture)
            return
        palette = painter.palette()
        pictures = (one.quantize(palette=palette, dither=Image.Dither.NONE) for one in self._pictures(painter))
        with outputs.atomic(self.out, self._force) as draft:
            next(pictures).save(draft, "GIF", save_all=True, append_images=pictures, duration=1000 // self._fps, loop=0)

    def _pictures(self, painter: Painter) -> Iterator[Image.Image]:
        numbers = [self._picture_at(shot.time) for shot in self._shots]
        for number in tqdm(range(numbers[-1] + 1), "drawing", unit="picture", leave=False, disable=None):
            time, shot = self._start + number / self._fps, self._shots[bisect.bisect_right(numbers, number) - 1]
            yield painter.paint(time, shot.people if time - shot.time <= _SHOWN_FOR else {})
