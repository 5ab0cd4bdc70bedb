"""Other bodies, and virtual cameras. Arrays are [takes, frames, 17, coordinates], and each take has its own of both."""

from itertools import pairwise

import numpy as np

from edgegcn.motion.motion import ANKLES, ELBOWS, FACE, HIPS, KNEES, SHOULDERS, WRISTS, middle, rotated

_NEAREST = 0.9
"""Metres. No joint is projected from nearer than this."""


class Draws:
    """Random numbers with a first axis of takes, shaped to broadcast over frames and joints."""

    def __init__(self, takes: int, random: np.random.Generator) -> None:
        self.takes, self.random = takes, random

    def uniform(self, low: float, high: float, shape: tuple[int, ...] = (1, 1)) -> np.ndarray:
        return low + (high - low) * self.random.random((self.takes, *shape), np.float32)

    def normal(self, shape: tuple[int, ...] = (1, 1)) -> np.ndarray:
        return self.random.standard_normal((self.takes, *shape), np.float32)

    def chance(self, probability: float | np.ndarray, shape: tuple[int, ...] = (1, 1)) -> np.ndarray:
        return self.uniform(0, 1, shape) < probability


def other_bodies(poses: np.ndarray, draw: Draws) -> np.ndarray:
    """The same movements by people of other proportions. All of CMU's trials have one narrow-shouldered body."""
    vector = (1, 1, 1)
    result = np.empty_like(poses)
    hips, shoulders = (middle(poses, pair)[:, :, None] for pair in (HIPS, SHOULDERS))
    new_shoulders = hips + (shoulders - hips) * draw.uniform(0.88, 1.15, vector)
    for pair, centre, widths in ((HIPS, hips, (0.16, 0.29)), (SHOULDERS, new_shoulders, (0.28, 0.43))):
        across = poses[:, :, pair] - middle(poses, pair)[:, :, None]
        width = 2 * np.linalg.norm(across[:, :1, :1], axis=-1, keepdims=True)
        result[:, :, pair] = centre + across * draw.uniform(*widths, vector) / width
    for chain in ((SHOULDERS, ELBOWS, WRISTS), (HIPS, KNEES, ANKLES)):
        for parent, child in pairwise(chain):
            bones = (poses[:, :, child] - poses[:, :, parent]) * draw.uniform(0.8, 1.1, vector)
            result[:, :, child] = result[:, :, parent] + bones
    head = middle(poses, FACE)[:, :, None]
    neck, face = (head - shoulders) * draw.uniform(0.7, 1.3, vector), poses[:, :, FACE] - head
    result[:, :, FACE] = new_shoulders + neck + face * draw.uniform(0.6, 1.2, vector)
    return result


def project(poses: np.ndarray, draw: Draws) -> np.ndarray:
    """Image coordinates with y down, scaled so that a unit is about a metre at the person's distance.

    Cameras stand from table height to a ceiling's corner, clear of where the person goes, and look roughly at them.
    """
    path = middle(poses, HIPS)[..., :2]
    centre = path.mean(1, keepdims=True)
    roaming = np.linalg.norm(path - centre, axis=-1).max(1)[:, None, None]
    points = poses.copy()
    points[..., :2] -= centre[:, :, None]
    points[..., 2] -= poses[..., 2].min((1, 2), keepdims=True)
    points = rotated(points, draw.uniform(0, 2 * np.pi))
    distance = roaming + 1.4 + 5 * draw.uniform(0, 1) ** 2
    height = np.where(draw.chance(0.6), draw.uniform(1.8, 3), draw.uniform(0.5, 1.8))
    pitch = np.arctan((height - 0.8) / distance) + draw.uniform(-0.2, 0.15)
    across = points[..., 0] + distance * draw.uniform(-0.5, 0.5)
    ahead, below = points[..., 1] + distance, height - points[..., 2]
    down = below * np.cos(pitch) - ahead * np.sin(pitch)
    depth = np.maximum(ahead * np.cos(pitch) + below * np.sin(pitch), _NEAREST)
    image = np.stack([across, down], -1) * (np.hypot(distance, height - 0.8) / depth)[..., None]
    # A camera is seldom level, and a wide lens or a resized picture stretches one axis.
    return rotated(image, 0.09 * draw.normal()) * draw.uniform(0.85, 1.15, (1, 1, 2))
