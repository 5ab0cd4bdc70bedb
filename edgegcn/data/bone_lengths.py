"""Noticing joints that are in another order than their layout's: its bones then join the wrong joints."""

import logging
import math

import numpy as np
from numpy.typing import NDArray

from edgegcn.errors import InputError
from edgegcn.skeleton.clips import Floats
from edgegcn.skeleton.layout import Layout, built_in, built_in_names

_log = logging.getLogger("edgegcn")
_MOST_CLIPS, _MOST_FRAMES, _FEWEST_FRAMES = 100, 16, 4
_NOISE = 0.002
"""Of a body's size. It keeps a perfectly rigid model from making any change look large."""
# Both compare a layout's bones with the best tree through the same joints. On real Kinect clips in the right order,
# they were at most 1.3 times as long, and over many clips changed 1.1 times as much. In other orders, 3 to 7 times.
_BODY_LIKE = 1.35
_STRETCHY = 2.0
_MUCH_LONGER = 1.2

Pairs = NDArray[np.float64]
"""A value for every two joints."""


class BoneLengths:
    """How far apart every two joints are, and how much that changes within a clip, over the first clips added."""

    def __init__(self, joints: int) -> None:
        self._lengths, self._changes, self._counts = np.zeros((3, joints, joints))
        self._clips = 0

    def add(self, points: Floats) -> None:
        """Add one person's clip, [frames, joints, coordinates]."""
        if self._clips == _MOST_CLIPS:
            return
        points = points[:: 1 + len(points) // _MOST_FRAMES]
        seen = np.asarray(points.any(axis=2))
        both = seen[:, :, None] & seen[:, None]
        frames = both.sum(axis=0)
        apart = np.linalg.norm(points[:, :, None] - points[:, None], axis=3) * both
        if (enough := frames >= _FEWEST_FRAMES).any() and apart.any():
            apart /= apart.sum() / both.sum()
            mean = apart.sum(axis=0) / np.maximum(frames, 1)
            self._lengths += enough * mean
            self._changes += enough * (_NOISE + (abs(apart - mean) * both).sum(axis=0) / np.maximum(frames, 1))
            self._counts += enough
            self._clips += 1

    def check(self, layout: Layout, guessed: bool, suggest: bool) -> None:
        """Warn if the bones do not fit `layout`, or raise `InputError` if it was `guessed` or another surely fits.

        With `suggest`, the other built-in layouts of its size are tried.
        """
        if not self._clips:
            return
        lengths = self._ratio(self._lengths, layout)
        for other in map(built_in, built_in_names() if suggest and layout.name in built_in_names() else ()):
            if len(other) == len(layout) and self._ratio(self._lengths, other) < min(
                _BODY_LIKE, lengths / _MUCH_LONGER
            ):
                raise InputError(
                    f"the joints are not in the order of {layout.name}, since its bones would join distant joints. "
                    f"They fit {other.name}: pass --layout {other.name}, or a YAML file of your own"
                )
        # One clip may hardly move some joints, which flatters the best tree.
        if self._ratio(self._changes, layout) > _STRETCHY + 1.5 / math.sqrt(self._clips):
            message = f"the bones of {layout.name} keep changing length, so the joints may be in another order"
            if guessed:
                raise InputError(f"{message}: say which with --layout")
            _log.warning("%s: check --layout", message)

    def _ratio(self, sums: Pairs, layout: Layout) -> float:
        """The mean over the layout's bones, as a multiple of the mean over the best tree."""
        values = np.where(self._counts > 0, sums / np.maximum(self._counts, 1), np.inf)
        bones = [values[joint, parent] for joint, parent in enumerate(layout.bone_parents) if joint != parent]
        bones, best = [bone for bone in bones if bone < np.inf], _spanning_tree(values)
        return float(np.mean(bones) / np.mean(best)) if bones and any(best) else 1.0


def _spanning_tree(costs: Pairs) -> list[float]:
    """The costs of the edges in the cheapest tree through the joints that were seen, by Prim's algorithm."""
    joined = np.arange(len(costs)) == np.isfinite(costs).sum(axis=0).argmax()
    edges = []
    while (reach := np.where(joined, np.inf, costs[joined].min(axis=0))).min() < np.inf:
        edges.append(float(reach.min()))
        joined[reach.argmin()] = True
    return edges
