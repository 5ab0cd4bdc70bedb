"""Measuring the training poses, for the input check. Unlike batch norms, this notices a rare class that lies down."""

import math
from dataclasses import replace

import numpy as np

from edgegcn.data.store import Dataset
from edgegcn.models.config import ModelConfig
from edgegcn.models.input_limits import (
    MIRRORED_FROM,
    SIZES,
    UPSIDE_DOWN_FROM,
    bone_proportion_limit,
    with_confidence_limits,
    with_size_limits,
)
from edgegcn.runtime.guard import Guard
from edgegcn.skeleton.clips import Floats
from edgegcn.skeleton.expectations import UPRIGHT_FROM, Expectations, sampled_poses, typical_body
from edgegcn.train.batches import by_class

_SIZE, _PROPORTIONS, _UPRIGHT, _HANDEDNESS = range(4)
"""The columns that `Guard.measure` gives."""
_CLIPS_A_CLASS, _OUTLIER_SHARE = 40, 0.05
_MARGIN, _TILT_MARGIN = 1.3, 0.3
_MOST_ACTIONS = 8
_LYING_BELOW = 0.3
"""A cosine that bending down does not reach."""
_PIXELS_FROM = 2.0
"""A mean bone this long is in pixels."""


def training_expectations(dataset: Dataset, config: ModelConfig, tilt_degrees: float) -> Expectations | None:
    """The usual limits, widened until every class is within them, apart from its outliers."""
    classes = _poses_by_class(dataset.rooted(config.root))
    poses, parents = np.concatenate(np.concatenate(classes)), config.layout.bone_parents
    shown = np.asarray(poses.any(axis=2) & poses[:, parents].any(axis=2))
    bones = ((poses - poses[:, parents])[..., : config.dimensions] * shown[..., None]).astype(np.float64)
    counts = np.maximum(shown.sum(axis=0), 1)
    lengths = np.linalg.norm(bones, axis=2).sum(axis=0) / counts
    if not lengths.any():
        return None
    body = typical_body(config.layout, bones.sum(axis=0) / counts[:, None], lengths)
    measured = list(map(Guard(config.clip_format, body).measure, classes))

    def extreme(measure: int, of_a_clip: np.ufunc, low: bool) -> float:
        """The lowest or highest value in any class, without outliers. `of_a_clip` reduces each clip's poses."""
        values = (of_a_clip.reduce(clips[..., measure], axis=1) for clips in measured)
        known = [one[np.isfinite(one)] for one in values if np.isfinite(one).any()]
        ends = [float(np.quantile(one, _OUTLIER_SHARE if low else 1 - _OUTLIER_SHARE)) for one in known]
        return min(ends, default=1.0) if low else max(ends, default=0.0)

    boxed = config.normalisation == "box" and lengths.mean() >= _PIXELS_FROM
    smallest, largest = extreme(_SIZE, np.fmax, low=True) / _MARGIN, extreme(_SIZE, np.fmin, low=False) * _MARGIN
    body = with_size_limits(body, config, boxed, min(SIZES[0], smallest), max(SIZES[1], largest))
    if config.confidence:
        body = with_confidence_limits(body, float(np.quantile(poses[..., -1].max(axis=1), 1 - _OUTLIER_SHARE)))
    proportions = bone_proportion_limit(body)
    upright = min(extreme(_UPRIGHT, np.fmin, low=True), math.cos(math.radians(tilt_degrees)))
    min_upright = UPRIGHT_FROM if upright >= _LYING_BELOW else min(UPSIDE_DOWN_FROM, upright - _TILT_MARGIN)
    return replace(
        body,
        max_misshape=proportions and max(proportions, extreme(_PROPORTIONS, np.fmin, low=False) * _MARGIN),
        min_upright=None if config.normalisation in ("follow", "align") else min_upright,
        min_handedness=MIRRORED_FROM if any(body.forward) and extreme(_HANDEDNESS, np.fmax, low=True) > 0 else None,
        root=config.root,
        max_frames=_longest_action(dataset),
    )


def _longest_action(dataset: Dataset) -> int:
    """In frames: many times the usual clip, and well beyond the clips of the slowest class."""
    clips = dataset.info.clips
    lengths = [[clips[index].frames for index in group] for group in by_class(dataset, dataset.indices("train"))]
    slowest = max(np.quantile(frames, 1 - _OUTLIER_SHARE) for frames in lengths)
    return math.ceil(max(_MOST_ACTIONS * np.median(np.concatenate(lengths)), 2 * slowest))


def _poses_by_class(dataset: Dataset) -> list[Floats]:
    """Each [clips, poses, joints, channels]."""
    chosen = (indices[:: 1 + len(indices) // _CLIPS_A_CLASS] for indices in by_class(dataset, dataset.indices("train")))
    return [np.stack([sampled_poses(dataset.keypoints(index)) for index in indices]) for indices in chosen]
