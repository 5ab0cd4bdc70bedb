"""How a person looks in every picture: the colours, the skeleton, and the tag above it."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ImageDraw

from edgegcn.runtime.live.events import Event

PAPER, PANEL, IDLE, INK, ALARM = "#12161d", "#262d39", "#8b96a8", "#f2f4f8", "#ff5d5d"
COLOURS = ("#4cc9f0", "#ffb703", "#80ed99", "#ff7aa2", "#b8a1ff", "#ff8f4d", "#e9ec6b", "#4fd6be", "#8fb0ff")


class Colours(dict[str, str]):
    """Gives each label the next colour when it is first asked for. A fall is always red."""

    def __missing__(self, label: str) -> str:
        return self.setdefault(label, ALARM if label == "fall" else COLOURS[len(self) % len(COLOURS)])


def describe(event: Event) -> str:
    return one_line(f"{'+'.join(map(str, people_in(event)))}: {event.label}")


def people_in(event: Event) -> tuple[Hashable, ...]:
    return (event.track,) if event.partner is None else (event.track, event.partner)


def one_line(text: object) -> str:
    return " ".join(str(text).split())[:60]


def draw_skeleton(
    draw: ImageDraw.ImageDraw,
    points: NDArray[Any],
    seen: NDArray[np.bool_],
    edges: Iterable[tuple[int, int]],
    colour: str,
    width: int,
) -> None:
    """Draw those of `points` [joints, 2] that are `seen`, and the bones between them."""
    for child, parent in edges:
        if seen[child] and seen[parent]:
            draw.line([*points[child], *points[parent]], colour, width)
    for x, y in points[seen]:
        draw.ellipse([x - width, y - width, x + width, y + width], colour)


def draw_tag(draw: ImageDraw.ImageDraw, points: NDArray[Any], text: str, colour: str | None, font: Any) -> None:
    """Write `text` above `points` and inside the picture, on `colour` or else on a dark panel."""
    (width, height), half_height = draw.im.size, 0.75 * font.size
    half_width = font.getlength(text) / 2 + 0.6 * half_height
    x = min(max(np.median(points[:, 0]), half_width), width - half_width)
    y = min(max(points[:, 1].min() - 2.1 * half_height, 1.2 * half_height), height - half_height)
    box = [x - half_width, y - half_height, x + half_width, y + half_height]
    draw.rounded_rectangle(box, half_height / 2, colour or PANEL)
    draw.text((x, y), text, PAPER if colour else INK, font, "mm")
