"""Cutting labelled motion into the windows that the live host would show a model."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from edgegcn.motion.estimator import film
from edgegcn.motion.motion import FALL, FPS, LABELS, SHOULDERS, Motion, middle, runs
from edgegcn.skeleton.clips import Floats, blend

SECONDS, FRAMES = 3.0, 32
LOOKAHEAD = 1.0
"""A window has the label of the moment this long before its end, unless it holds a fall."""

_NOW = round((FRAMES - 1) * (1 - LOOKAHEAD / SECONDS))
_SPEEDS = (0.8, 1.25)
_FALLEN, _NOT_FALLEN = 0.85, 0.15
"""A window with this much of a fall's descent is a fall, and one with this little is not."""
_TAIL = 0.5
"""Nor is a window that starts with at most this much of the descent to come. Others are not used."""
_LOW, _SLIGHT_DROP = 0.7, 0.25
"""In metres, of the shoulders."""
_SETTLING = 3
"""A fall's descent must end this many frames before the window does, to show that the person stays down."""
_SHARES = {
    "background": (0.135, 0.135),
    "fall": (0, 0.24),
    "sit_down": (0.02, 0.055),
    "stand_up": (0.012, 0.025),
    "lie_down": (0.02, 0.125),
    "get_up": (0.004, 0.036),
    "bend": (0.04, 0.023),
    "squat": (0.027, 0.013),
    "walk": (0.045, 0),
    "run": (0.02, 0),
    "jump": (0.025, 0),
}
"""Of all windows: from captured motion, and from generated scenes."""
_CANDIDATES, _CHUNK = 2_000_000, 512


class WindowCutter:
    """Holds all motion end to end. A window may overhang its own motion, whose first or last pose is then held."""

    def __init__(self, captured: Sequence[Motion], generated: Sequence[Motion]) -> None:
        motions = [*captured, *generated]
        self._poses = np.concatenate([one.poses for one in motions], dtype=np.float32)
        self._labels = np.concatenate([one.labels for one in motions])
        self._starts = np.cumsum([0, *(len(one.labels) for one in motions)])
        self._first_generated = self._starts[len(captured)]
        self._height = middle(self._poses, SHOULDERS)[:, 2]
        self._floor = np.concatenate([np.full(len(one.poses), one.poses[..., 2].min()) for one in motions])
        descent = np.zeros(len(self._labels))
        for start, end in runs(self._labels == FALL):
            descent[start:end] = 1 / (end - start)
        self._falls_so_far = descent.cumsum()

    def windows(self, count: int, random: np.random.Generator) -> Iterator[tuple[int, Floats]]:
        """`count` labels, each with its filmed window [`FRAMES`, 17, 3]. No two have the same camera."""
        moments, speeds, labels = self._choose(count, random)
        for start in range(0, count, _CHUNK):
            chunk = slice(start, start + _CHUNK)
            at = self._positions(moments[chunk], speeds[chunk], np.arange(FRAMES))
            before, share = at.astype(int), (at % 1).astype(np.float32)[..., None, None]
            poses = self._poses[before] * (1 - share) + self._poses[np.ceil(at).astype(int)] * share
            keypoints, found = film(poses, (FRAMES - 1) / SECONDS, random)
            fallen = self._falls_so_far[before] - self._falls_so_far[before[:, :1]]
            found = _tracked(found, fallen, labels[chunk] == FALL, random)
            found = _patchy(found, (labels[chunk] != FALL) & (_drop(self._height[before]) < _SLIGHT_DROP), random)
            windows = zip(labels[chunk].tolist(), _bridged(keypoints, found), strict=True)
            yield from ((label, window) for label, window in windows if window.any())

    def _choose(self, count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each class gets its share. Windows that resemble falls are favoured: above all, quick drops that end low."""
        candidates = min(_CANDIDATES, 50 * count + 10_000)
        moments, speeds = random.integers(len(self._labels), size=candidates), random.uniform(*_SPEEDS, candidates)
        at = self._positions(moments, speeds, np.r_[0 : FRAMES - _SETTLING : 4, FRAMES - 1]).astype(int)
        settled, fallen = (self._falls_so_far[at[:, end]] - self._falls_so_far[at[:, 0]] for end in (-2, -1))
        labels = np.where(settled >= _FALLEN, FALL, self._labels[moments])
        # A tail is a descent that is over by the third sampled frame, a quarter of the way into the window.
        # It cannot be told from the end of lying down, and an earlier window has raised its alarm.
        is_tail = (fallen <= _TAIL) & (self._falls_so_far[at[:, 2]] - self._falls_so_far[at[:, 0]] >= fallen)
        usable = (settled >= _FALLEN) | (((fallen <= _NOT_FALLEN) | is_tail) & (labels != FALL))
        heights = self._height[at]
        # The sampled frames are four apart, so this is the largest drop in about 0.8 s.
        quickest = (heights[:, :-2] - heights[:, 2:]).max(1).clip(0, 0.8)
        ends_low = heights[:, -1] - self._floor[at[:, -1]] < _LOW
        resemblance = _drop(heights).clip(0, 0.7) + 4 * quickest**2 * ends_low
        weights = usable * np.where(labels == FALL, 1, 0.12 + resemblance)
        groups = 2 * labels + (moments >= self._first_generated)
        shares = np.array([_SHARES[label] for label in LABELS]).ravel()
        weights *= (shares / np.maximum(np.bincount(groups, weights, len(shares)), 1e-9))[groups]
        chosen = random.choice(candidates, count, p=weights / weights.sum())
        return moments[chosen], speeds[chosen], labels[chosen]

    def _positions(self, moments: np.ndarray, speeds: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """Where some frames of each window lie in the motion."""
        which = np.searchsorted(self._starts, moments, "right")[:, None]
        at = moments[:, None] + (frames - _NOW) * speeds[:, None] * (FPS * SECONDS / (FRAMES - 1))
        return at.clip(self._starts[which - 1], self._starts[which] - 1)


def _drop(heights: np.ndarray) -> np.ndarray:
    """How far each row of `heights` ever gets below an earlier one of its values."""
    return (np.maximum.accumulate(heights, axis=1) - heights).max(1)


def _patchy(found: np.ndarray, is_steady: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Put long gaps in some windows with no descent. Otherwise a long gap would be a sure sign of a fall."""
    middles, lengths = FRAMES * random.random((2, 2, len(found), 1))
    in_gap = (np.abs(np.arange(FRAMES) - middles) < 0.4 * lengths).any(0)
    patchy = found & ~(in_gap & (is_steady & (random.random(len(found)) < 0.15))[:, None])
    return np.where(patchy.any(1, keepdims=True), patchy, found)


def _tracked(found: np.ndarray, fallen: np.ndarray, is_fall: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Let some tracks start late, end early or miss a whole descent, but keep the frames that the label needs."""
    count, frames = len(found), np.arange(FRAMES)
    before = np.where(is_fall, (fallen <= 0.1).sum(1) - 1, _NOW)[:, None]
    after = np.where(is_fall, (fallen < 0.75).sum(1), _NOW)[:, None]
    late, early, missed = (random.random((count, 1)) < chance for chance in (0.15, 0.2, 0.08))
    found = found & ~(late & (frames < before * random.random((count, 1))))
    found &= ~(early & (frames > after + (FRAMES - after) * random.random((count, 1)) ** 2))
    margins = random.integers(0, 6, (2, count, 1))
    found &= ~(missed & is_fall[:, None] & (frames > before - margins[0]) & (frames < after + margins[1]))
    found |= (frames == before) & ~(found & (frames <= before)).any(1, keepdims=True)
    return found | (frames == after) & ~(found & (frames >= after)).any(1, keepdims=True)


def _bridged(keypoints: Floats, found: NDArray[np.bool_]) -> Floats:
    """Interpolate across lost frames, and hold the first and last pose, as the live host does."""
    frames, takes = np.arange(FRAMES), np.arange(len(found))[:, None]
    before = np.maximum.accumulate(np.where(found, frames, -1), axis=1)
    after = np.minimum.accumulate(np.where(found, frames, FRAMES)[:, ::-1], axis=1)[:, ::-1]
    before, after = np.where(before < 0, after, before), np.where(after == FRAMES, before, after)
    share = ((frames - before) / np.maximum(after - before, 1)).astype(np.float32)[..., None, None]
    return blend(keypoints[takes, before], keypoints[takes, after], share)
