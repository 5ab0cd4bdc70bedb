"""Stretches of captured motion that a generated scene can continue."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from edgegcn.motion import motion
from edgegcn.motion.motion import FPS, HIPS, SHOULDERS, Motion, middle, runs

_FRAMES = 3 * FPS
_NEARLY_DOWN = 0.05
"""Metres. A descent is cut this far above its lowest point, while the person is still on the way."""


def lead_ins(captured: Sequence[Motion]) -> dict[str, list[Motion]]:
    """By the posture that they end in. Squats and bends show how fast people really get down on purpose."""
    found = defaultdict(list)
    for one in captured:
        for posture, end in _endings(one):
            start = max(0, end - _FRAMES)
            found[posture].append(Motion(one.poses[start:end], one.labels[start:end]))
    return dict(found)


def _endings(one: Motion) -> Iterator[tuple[str, int]]:
    hips, shoulders = (middle(one.poses, pair)[:, 2] - one.poses[..., 2].min(1) for pair in (HIPS, SHOULDERS))
    trunk = shoulders - hips
    for end in range(_FRAMES, len(one.labels), FPS):
        if one.labels[end] in (motion.BACKGROUND, motion.WALK, motion.RUN) and hips[end] > 0.7 and trunk[end] > 0.35:
            yield "stand", end
    for start, stop in runs(np.isin(one.labels, (motion.BEND, motion.SQUAT))):
        heights = shoulders[start:stop]
        end = start + int(np.argmax(heights <= heights.min() + _NEARLY_DOWN))
        if end > FPS // 2 and shoulders[max(0, end - _FRAMES) : end].max() - shoulders[end] > 0.4:
            yield "bend" if hips[end] > 0.62 else "deep_bend" if trunk[end] < 0.25 else "squat", end
