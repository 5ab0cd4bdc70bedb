"""The turned square of a picture that a network looks at."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from edgegcn.skeleton.clips import Floats

_MARGIN = 1.25
_PIXEL = np.dtype("V3")


class Region(NamedTuple):
    x: float
    y: float
    side: float
    angle: float = 0.0
    """Clockwise, in radians."""

    @classmethod
    def around(cls, alignment: Floats) -> "Region":
        """The region in which a person is upright, from the middle of their hips and a point above their head."""
        (x, y), (top_x, top_y) = alignment.tolist()
        return cls(x, y, 2 * _MARGIN * math.hypot(top_x - x, top_y - y), math.atan2(top_x - x, y - top_y))

    def crop(self, image: Image.Image, size: int) -> NDArray[np.uint8]:
        """[size, size, 3]. It is black beyond the picture's edges."""
        matrix = self._matrix(size)
        matrix[:, 2] += 0.5 - 0.5 * matrix[:, :2].sum(
            axis=1
        )  # Pillow puts a pixel's centre at 0.5, and BlazePose at 0.
        transform = Image.Transform.AFFINE, matrix.ravel().tolist()
        # Blending four pixels takes several times as long, and adds little when most pixels are skipped anyway.
        resampling = Image.Resampling.NEAREST if self.side > 2 * size else Image.Resampling.BILINEAR
        return np.array(image.transform((size, size), *transform, resampling))

    def crop_extended(self, image: Image.Image, size: int) -> NDArray[np.uint8]:
        """As `crop`, with the picture's edges repeated beyond it. Black there makes the network lose people."""
        (width, height), steps = image.size, np.arange(size, dtype=np.float32)
        x, y = (row[0] * steps + (row[1] * steps + row[2] + 0.5)[:, None] for row in self._matrix(size).tolist())
        outside = np.flatnonzero((x < 0) | (y < 0) | (x >= width) | (y >= height))
        x, y = x.take(outside), y.take(outside)
        # The top, bottom, left and right edges, end to end.
        boxes = (0, 0, width, 1), (0, height - 1, width, height), (0, 0, 1, height), (width - 1, 0, width, height)
        edges = np.frombuffer(b"".join(image.crop(box).tobytes() for box in boxes), _PIXEL)
        column, row = x.clip(0, width - 1).astype(np.intp), y.clip(0, height - 1).astype(np.intp)
        nearest = np.where((y < 0) | (y >= height), column + width * (y > 0), row + 2 * width + height * (x > 0))
        crop = self.crop(image, size)
        crop.view(_PIXEL).put(outside, edges.take(nearest))
        return crop

    def to_picture(self, points: Floats, size: int) -> Floats:
        """From points [..., 2] in a crop of `size` to the picture's pixels."""
        matrix = self._matrix(size).astype(np.float32)
        return points @ matrix[:, :2].T + matrix[:, 2]

    def _matrix(self, size: int) -> Floats:
        cos, sin, half = math.cos(self.angle) * self.side / size, math.sin(self.angle) * self.side / size, size / 2
        return np.array([[cos, -sin, self.x - half * (cos - sin)], [sin, cos, self.y - half * (sin + cos)]])
