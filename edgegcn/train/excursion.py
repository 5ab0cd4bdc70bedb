"""Actions that go out from a pose and come back to it, as most exercises do."""

import numpy as np
from numpy.typing import NDArray

from edgegcn.skeleton.clips import Floats

_OUT_FROM, _BACK_BELOW = 0.6, 0.35


def excursion(points: Floats) -> NDArray[np.float64]:
    """How far each of [frames, joints, coordinates] has gone from the first pose towards the furthest, from 0 to 1."""
    offsets = ((points - points[0]) * (points.any(axis=2) & points[0].any(axis=1))[..., None]).reshape(len(points), -1)
    furthest = offsets[np.square(offsets).sum(axis=1).argmax()].astype(np.float64)
    return offsets @ furthest / (furthest @ furthest or 1)


def goes_out_and_back(points: Floats) -> bool:
    """Whether the movement leaves its first pose exactly once, and ends near it."""
    progress = excursion(points)
    is_out = progress[(progress >= _OUT_FROM) | (progress < _BACK_BELOW)] >= _OUT_FROM
    return int(np.count_nonzero(np.diff(is_out))) == 2
