"""Generated movement that is none of a model's actions, so that it learns not to take any movement for one."""

import numpy as np
from numpy.typing import NDArray

from edgegcn.skeleton.clips import Floats
from edgegcn.skeleton.layout import Layout

_LIMB_ANGLE, _TRUNK_ANGLE = 1.5, 0.35
"""Radians. The trunk turns little, so that nothing here looks like a fall."""
_LIMB_SHARE = 0.3
"""A bone that carries more than this share of the joints is part of the trunk."""
_MOVING_SHARES = (0.25, 0.8)
_CYCLES = (0.2, 3.0)
"""In a window."""
_WALKING, _FURTHEST_WALK = 0.3, 1.5


class UnknownMotion:
    """Swings random bones of a real pose about random axes, keeping their lengths."""

    def __init__(self, layout: Layout, dimensions: int) -> None:
        self._parents, self._dimensions = layout.bone_parents, dimensions
        self._chains = np.array(layout.chains, np.float32)
        carried = self._chains.mean(axis=0)
        self._angles = np.where(carried > _LIMB_SHARE, _TRUNK_ANGLE, _LIMB_ANGLE)

    def __call__(self, still: Floats, random: np.random.Generator) -> Floats:
        """Set one person's [frames, joints, channels] in motion."""
        frames, joints = still.shape[:2]
        seen = np.asarray(still.any(axis=2, keepdims=True))
        points = np.zeros((frames, joints, 3), np.float32)
        points[..., : self._dimensions] = still[..., : self._dimensions]
        bones = (points - points[:, self._parents]) * (seen & seen[:, self._parents])
        clock = np.linspace(0, 1, frames)[:, None, None]
        cycles = np.exp(random.uniform(*np.log(_CYCLES))) * random.choice([0.5, 1, 1, 2], (joints, 1))
        waves = np.sin(2 * np.pi * (cycles * clock + random.random((joints, 1)))) + random.uniform(-1, 1, (joints, 1))
        reach = self._angles * random.random(joints) * (random.random(joints) < random.uniform(*_MOVING_SHARES))
        turns = self._chains @ (waves * reach[:, None] * random.normal(0, 0.45, (joints, 3))).astype(np.float32)
        points += self._chains @ (_rotated(bones, turns) - bones)
        if random.random() < _WALKING:
            size = np.linalg.norm(self._chains @ bones[0], axis=1).max()
            points[..., :1] += clock * size * random.uniform(-_FURTHEST_WALK, _FURTHEST_WALK)
        return np.concatenate([points[..., : self._dimensions], still[..., self._dimensions :]], axis=2) * seen

    def mix_into(
        self, keypoints: Floats, labels: NDArray[np.int64], share: float, label: int, random: np.random.Generator
    ) -> None:
        """Replace about `share` of a fitted batch with movement from one of its own poses, and give it `label`."""
        for row in np.flatnonzero(random.random(len(labels)) < share):
            clip = keypoints[row]
            frame = random.choice(np.flatnonzero(clip.any(axis=(0, 2, 3))))
            keypoints[row] = [self(person[[frame] * len(person)], random) for person in clip]
            labels[row] = label


def _rotated(vectors: Floats, turns: Floats) -> Floats:
    """Rodrigues' formula. Each turn's direction is its axis, and its length its angle."""
    angles = np.linalg.norm(turns, axis=-1, keepdims=True)
    axes = turns / np.maximum(angles, 1e-9)
    along = axes * (axes * vectors).sum(axis=-1, keepdims=True)
    return along + (vectors - along) * np.cos(angles) + np.cross(axes, vectors) * np.sin(angles)
