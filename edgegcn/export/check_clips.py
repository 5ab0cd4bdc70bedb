"""Generated clips that a bundle carries, to check each back end with.

They are drawn around the input batch norms' statistics. That keeps them in the range that the model was trained
on, whatever its layout and units, so that a disagreement is the back end's fault and not the clip's.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from edgegcn.models.input_limits import input_moments, takes_pixels
from edgegcn.models.network import Model
from edgegcn.skeleton.clips import Floats

COUNT = 3
_ORDINARY = 1.5
_TURN = np.array([[0.8, 0.0, 0.6], [0.6, 0.0, -0.8], [0.0, 1.0, 0.0]])


def generate(model: Model) -> Floats:
    """[COUNT, M, T, V, C]: the liveliest clips that every stream finds ordinary, or else the least unusual."""
    candidates = [_clips(model, pose, pose * motion) for pose in (1, 0.5, 0.25) for motion in (1, 0.25, 0.05)]
    return min(candidates, key=lambda keypoints: max(_ORDINARY, _distance_from_training(model, keypoints)))


@torch.no_grad()
def _distance_from_training(model: Model, keypoints: Floats) -> float:
    """The worst stream's root-mean-square distance from its training mean, in standard deviations."""
    distances = []
    for network, values in zip(model.networks, model.features(torch.from_numpy(keypoints)), strict=True):
        norm = network.input_norm
        rows = values.transpose(1, 2).reshape(-1, norm.num_features)
        scores = functional.batch_norm(rows, norm.running_mean, norm.running_var, eps=norm.eps)
        distances.append(float(scores.square().mean().sqrt()))
    return max(distances)


def _clips(model: Model, pose: float, motion: float) -> Floats:
    """`pose` and `motion` are how far clips and frames differ, relative to the spread in training."""
    config, layout = model.config, model.config.layout
    random = np.random.default_rng(0)
    shape = (COUNT, config.persons, 1, len(layout), config.dimensions)
    time = np.linspace(0, 2 * np.pi, config.clip_format.frames)[:, None, None]
    waves = 0.5 * np.sin(time * random.uniform(0.5, 3, shape) + random.uniform(0, 2 * np.pi, shape))
    deviation = motion * waves + pose * random.normal(0, 0.7, shape)
    joint, bone = _statistics(model, "joint"), _statistics(model, "bone")
    if joint is not None and bone is None:
        keypoints = joint[0] + joint[1] * deviation
    else:
        length = 0.6 if config.preprocess == "gravity" else 0.1
        mean, spread = bone or (length * random.standard_normal(shape[3:]), length / 4)
        keypoints = np.array(layout.chains) @ (mean + spread * deviation)
        centre = [layout.index(layout.centre)]
        keypoints += (0 if joint is None else joint[0][..., centre, :]) - keypoints[..., centre, :]
    # Give the normalisation something to undo.
    if config.normalisation in ("follow", "align"):
        keypoints = keypoints @ _TURN + 1.5
    elif config.takes_any_units:
        keypoints = keypoints / 4 + 1.5
    elif config.normalisation == "image" or (config.normalisation == "box" and takes_pixels(model)):
        keypoints = (keypoints + 1) * (config.image_size or (640, 480)) / 2
    if config.confidence:
        keypoints = np.concatenate([keypoints, 0.75 + waves[..., :1] / 2], axis=-1)
    return keypoints.astype(np.float32)


def _statistics(model: Model, stream: str) -> tuple[NDArray[np.float64], NDArray[np.float64]] | None:
    """The mean and spread of a stream's input, as [M or 1, 1, V, C]."""
    if (moments := input_moments(model, stream)) is None:
        return None
    mean, variance = (part[:, None, :, : model.config.dimensions] for part in moments)
    return mean, np.sqrt(variance + model.networks[0].input_norm.eps)
