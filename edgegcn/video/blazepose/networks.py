"""BlazePose's detector, which finds people by their faces, and its landmark network, which gives one person's pose."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from edgegcn.skeleton.clips import Floats
from edgegcn.video.blazepose import weights
from edgegcn.video.blazepose.litert import Network, with_only_outputs
from edgegcn.video.blazepose.region import Region
from edgegcn.video.boxes import corners, overlapping_groups

_DETECTOR_SIZE, _LANDMARKS_SIZE, _HEATMAP_SIZE = 224, 256, 64
_ANCHORS_BY_STRIDE = {8: 2, 16: 2, 32: 6}
_MAX_FACE_OVERLAP, _MIN_PRESENCE = 0.3, 0.5
_HEATMAP_WINDOW = np.arange(-3, 4)
_LANDMARKS, _PRESENCE, _HEATMAP = 0, 1, 3
"""The outputs that we use. The person's mask, which we do not, is 40% of the network's time."""
_COCO_JOINTS = [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28]
_BODY, _ALIGNMENT = slice(33), slice(33, 35)
_MAX_CORES = 4


class Landmarks(NamedTuple):
    pose: Floats
    """COCO's joints, as [17, 3]: x and y in the picture's pixels, and how likely each is to be visible."""
    alignment: Floats
    """The two points that place the next frame's region."""
    size: float
    """The mean side of the box around the body."""
    presence: float
    """How likely it is that the region shows a person."""


class Networks:
    """Both networks, from `archive` or from the cache. They may be called from every thread of `threads`."""

    def __init__(self, archive: Path | None = None) -> None:
        models = weights.load_weights(archive)
        count = min(os.cpu_count() or 1, _MAX_CORES) + 1  # One more, for the scan that runs beside the people.
        self.threads = ThreadPoolExecutor(count, "pose")
        self._detector = Network(models[weights.DETECTOR], copies=2)
        pruned = with_only_outputs(models[weights.LANDMARKS], (_LANDMARKS, _PRESENCE, _HEATMAP))
        self._landmarks = Network(pruned, count)
        self._anchors = _anchors()

    def detect(self, image: Image.Image, view: Region) -> list[Region]:
        """The region of each person in one square of the picture, the surest first."""
        offsets, logits = self._detector.run(view.crop(image, _DETECTOR_SIZE) * np.float32(2 / 255) - 1)
        likely = np.flatnonzero(logits[:, 0] > 0)  # A score of 0.5.
        scores = _sigmoid(logits[likely, 0])
        # Each row has the face's centre, its size, and four points, of which the first two give the body's region.
        rows = offsets[likely].reshape(-1, 6, 2)
        rows[:, [0, 2, 3]] += self._anchors[likely, None]
        found = []
        for group in overlapping_groups(corners(rows[:, :2].reshape(-1, 4)), scores, _MAX_FACE_OVERLAP):
            alignment = np.average(rows[group, 2:4], axis=0, weights=scores[group])
            found.append(Region.around(view.to_picture(alignment, _DETECTOR_SIZE)))
        return found

    def landmarks_of_each(self, image: Image.Image, regions: list[Region]) -> list[Landmarks | None]:
        """In parallel. The first runs on the caller's thread, so one person costs no hand-over between threads."""
        others = self.threads.map(partial(self.landmarks, image), regions[1:])
        return [*(self.landmarks(image, region) for region in regions[:1]), *others]

    def landmarks(self, image: Image.Image, region: Region) -> Landmarks | None:
        """The pose of the person in `region`, or None if nobody is there."""
        crop = region.crop_extended(image, _LANDMARKS_SIZE)
        values, presence, heatmap = self._landmarks.run(crop * np.float32(1 / 255))
        if presence[0] < _MIN_PRESENCE:
            return None
        rows = values.reshape(-1, 5)  # x, y, z, visibility and presence.
        points = region.to_picture(_refined(rows[:, :2], heatmap), _LANDMARKS_SIZE)
        size = float(np.ptp(points[_BODY], axis=0).mean())
        pose = np.column_stack([points, _sigmoid(rows[:, 3])])[_COCO_JOINTS]
        return Landmarks(pose, points[_ALIGNMENT], size, float(presence[0]))


def _anchors() -> Floats:
    """The centre of the detector's cell that each of its outputs is relative to."""
    layers = []
    for stride, count in _ANCHORS_BY_STRIDE.items():
        centres = np.arange(stride / 2, _DETECTOR_SIZE, stride, dtype=np.float32)
        layers.append(np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2).repeat(count, axis=0))
    return np.concatenate(layers)


def _refined(points: Floats, heatmap: Floats) -> Floats:
    """Move each point to the centre of mass of its heat map nearby, where that map is sure."""
    cell = _LANDMARKS_SIZE / _HEATMAP_SIZE
    cells = (points / cell).astype(np.intp)[:, :, None] + _HEATMAP_WINDOW  # [points, x or y, window]
    inside, clipped = (cells >= 0) & (cells < _HEATMAP_SIZE), cells.clip(0, _HEATMAP_SIZE - 1)
    heat = _sigmoid(heatmap[clipped[:, 1, :, None], clipped[:, 0, None, :], np.arange(len(points))[:, None, None]])
    heat *= inside[:, 1, :, None] & inside[:, 0, None, :]
    is_sure = (heat.max(axis=(1, 2)) >= 0.5) & inside[:, :, len(_HEATMAP_WINDOW) // 2].all(axis=1)
    masses = np.stack([heat.sum(axis=1), heat.sum(axis=2)], axis=1)
    centres = (masses * cells).sum(axis=2) / np.maximum(masses.sum(axis=2), 1e-9)
    return np.where(is_sure[:, None], centres * cell, points).astype(np.float32)


def _sigmoid(logits: Floats) -> Floats:
    return (np.tanh(logits / 2) + 1) / np.float32(2)
