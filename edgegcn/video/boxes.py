"""Merging the many boxes that a detector puts on each person."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from edgegcn.skeleton.clips import Floats


def corners(boxes: Floats) -> Floats:
    """From [boxes, 4] as centre and size, to left, top, right and bottom."""
    return np.concatenate([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2], axis=1)


def overlapping_groups(boxes: Floats, scores: Floats, threshold: float) -> Iterator[NDArray[np.intp]]:
    """Non-maximum suppression: the index of the best box left, then those that overlap it by more than `threshold`.

    `boxes` are corners, and overlap is intersection over union.
    """
    left, areas = np.argsort(-scores), (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    while len(left):
        best = boxes[left[0]]
        sides = np.minimum(boxes[left, 2:], best[2:]) - np.maximum(boxes[left, :2], best[:2])
        shared = sides.clip(min=0).prod(axis=1)
        overlaps = shared > threshold * (areas[left] + areas[left[0]] - shared)
        overlaps[0] = True
        yield left[overlaps]
        left = left[~overlaps]
