"""One picture: skeletons with their labels, above a timeline with a lane for each person."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from edgegcn.render.camera import Camera
from edgegcn.render.style import (
    ALARM,
    COLOURS,
    IDLE,
    INK,
    PANEL,
    PAPER,
    Colours,
    describe,
    draw_skeleton,
    draw_tag,
    one_line,
    people_in,
)
from edgegcn.runtime.live.events import Event
from edgegcn.skeleton.clips import Floats, PoseFormat

WIDTH, HEIGHT = 640, 400
_FINE = 2
"""Pictures are drawn this much larger and then reduced, which smooths their lines."""
_W, _H = WIDTH * _FINE, HEIGHT * _FINE
_MARGIN, _LANE, _MAX_LANES, _FOOT = 32, 38, 6, 44


class Shot(NamedTuple):
    time: float
    people: dict[Hashable, Floats]


class Painter:
    """Shows each event at the time that it happened, which is earlier than it can be reported."""

    def __init__(self, wanted: PoseFormat, shots: Sequence[Shot], events: Sequence[Event]) -> None:
        self._edges = wanted.layout.edges
        self._start, self._end = shots[0].time, max(shots[-1].time, shots[0].time + 1e-3)
        self._events: dict[Hashable, list[Event]] = {}
        self._colours = Colours()
        for event in events:
            for track in people_in(event):
                self._events.setdefault(track, []).append(event)
        self._spans: dict[Hashable, list[float]] = {}
        for shot in shots:
            for track in shot.people:
                self._spans.setdefault(track, [shot.time, shot.time])[1] = shot.time
        self._lanes = _lanes(self._spans)
        self._top = _H - _FOOT - _LANE * (max(self._lanes.values()) + 1)
        poses = np.stack([pose for shot in shots for pose in shot.people.values()])
        self._camera = Camera(wanted, poses, (3 * _MARGIN, 2.5 * _MARGIN, _W - 3 * _MARGIN, self._top - _MARGIN))
        self._font, self._small = ImageFont.load_default(27), ImageFont.load_default(21)

    def paint(self, time: float, people: Mapping[Hashable, Floats]) -> Image.Image:
        picture = Image.new("RGB", (_W, _H), PAPER)
        draw = ImageDraw.Draw(picture)
        for track, pose in people.items():
            events = self._events.get(track, [])
            self._person(draw, track, pose, next((one for one in events if one.start <= time <= _end(one)), None))
        self._timeline(draw, time)
        return picture.reduce(_FINE)

    def _person(self, draw: ImageDraw.ImageDraw, track: Hashable, pose: Floats, event: Event | None) -> None:
        seen, points = np.asarray(pose.any(axis=1)), self._camera.project(pose)
        colour = self._colours[event.label] if event else IDLE
        draw_skeleton(draw, points, seen, self._edges, colour, 6)
        draw_tag(
            draw, points[seen], describe(event) if event else one_line(track), colour if event else None, self._font
        )

    def _timeline(self, draw: ImageDraw.ImageDraw, now: float) -> None:
        draw.rectangle([0, self._top - 8, _W, _H], PAPER)
        for track, (first, last) in self._spans.items():
            top = self._top + _LANE * self._lanes[track]
            self._bar(draw, first, last, top, PANEL)
            draw.text((self._x(first) + 8, top + 15), one_line(track), IDLE, self._small, "lm")
            for event in self._events.get(track, []):
                if event.start <= now:
                    self._bar(draw, event.start, min(_end(event), now), top, self._colours[event.label])
        x = self._x(now)
        draw.line([x, self._top - 8, x, _H - _FOOT], INK, 2)
        draw.text((min(max(x, 50), _W - 50), _H - _FOOT / 2), f"{now:.1f} s", INK, self._small, "mm")

    def _bar(self, draw: ImageDraw.ImageDraw, start: float, end: float, top: float, colour: str) -> None:
        draw.rectangle([self._x(start), top, self._x(end), top + _LANE - 8], colour)

    def _x(self, time: float) -> float:
        return _MARGIN + (_W - 2 * _MARGIN) * min(max((time - self._start) / (self._end - self._start), 0), 1)

    def palette(self) -> Image.Image:
        """Every colour, and its blends with the paper. One palette for all pictures keeps a GIF small and steady."""
        paper = np.array(ImageColor.getrgb(PAPER))
        inks = np.array([ImageColor.getrgb(colour) for colour in (PANEL, IDLE, INK, ALARM, *COLOURS)])
        blends = paper + np.linspace(0, 1, 5)[:, None, None] * (inks - paper)
        palette = Image.new("P", (1, 1))
        palette.putpalette(np.unique(blends.round().astype(np.uint8).reshape(-1, 3), axis=0).tobytes())
        return palette


def _lanes(spans: Mapping[Hashable, list[float]]) -> dict[Hashable, int]:
    """Tracks that do not overlap share a lane. In a crowd, so do some that do."""
    free_from: list[float] = []
    lanes = {}
    for track, (first, last) in spans.items():
        if len(free_from) < _MAX_LANES and all(time >= first for time in free_from):
            free_from.append(-np.inf)
        lanes[track] = lane = int(np.argmin(free_from))
        free_from[lane] = last
    return lanes


def _end(event: Event) -> float:
    return np.inf if event.end is None else event.end
