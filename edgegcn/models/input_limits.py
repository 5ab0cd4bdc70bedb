"""The limits of a model's input check: those that training recorded, or else estimates from its input batch norms."""

import logging
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from edgegcn.models.config import ModelConfig
from edgegcn.models.network import Model
from edgegcn.skeleton.expectations import UPRIGHT_FROM, Expectations, typical_body

_log = logging.getLogger("edgegcn")
Values = NDArray[np.float64]
UPSIDE_DOWN_FROM, MIRRORED_FROM = -0.5, -0.2
_MAX_PROPORTION_ERROR = {2: 0.3, 3: 0.2}
"""By dimensions. In an image, a limb that points at the camera is short."""
SIZES = 0.5, 2.0
_ROUGH_SIZES = {2: (1 / 6, 24.0), 3: (0.5, 16.0)}
"""Real bones are longer than means that include empty frames and slots. In an image, people are also near or far."""
_SHORTEST_IN_PIXELS, _BOX_PIXELS = 1.5, 200
_MOSTLY_UPRIGHT, _SOMETIMES_UPRIGHT, _CLEAR_FRONT = 0.8, 0.45, 0.3
_CONFIDENCE_MARGIN, _PERCENT_FROM, _SHARE_BELOW = 4.0, 20.0, 2.0
"""Some estimators score a little above 1, and some in percent."""
_UNEVEN_FROM = 0.12
_NEVER_SEEN = 1e-2
"""An input whose root mean square is below this share of the largest was always zero in training."""


def expectations_of(model: Model) -> Expectations | None:
    """What the model's input should look like. None if that is not recorded and it has no `joint` or `bone` stream."""
    found = model.config.expectations or _from_batch_norms(model)
    if found is None:
        _log.warning("this model's input cannot be checked: it has no statistics of a joint or bone stream")
        return None
    return replace(found, persons=persons_learnt(model), root=_root(model, found))


def takes_pixels(model: Model) -> bool:
    """Whether a PYSKL model learnt from pixels, which its box centres on 0, and not from coordinates from 0 to 1."""
    if recorded := model.config.expectations:
        return recorded.max_size is None
    joints = input_moments(model, "joint")
    return joints is None or bool(joints[0][0, :, :2].mean() < 0.25)


def with_size_limits(body: Expectations, config: ModelConfig, boxed: bool, low: float, high: float) -> Expectations:
    """`boxed` is for a model that learnt from pixels stretched to their box, so that any size of those will do."""
    if config.takes_any_units:
        return body
    if boxed:
        return replace(body, min_size=_SHORTEST_IN_PIXELS / float(np.mean(body.lengths)))
    return replace(body, min_size=low, max_size=high)


def with_confidence_limits(body: Expectations, usual: float) -> Expectations:
    """Add the range of confidences, where `usual` is about what a well-seen joint had in training."""
    least = _SHARE_BELOW if usual >= _PERCENT_FROM else None
    return replace(body, min_confidence=least, max_confidence=round(_CONFIDENCE_MARGIN * max(usual, 1), 1))


def bone_proportion_limit(body: Expectations) -> float | None:
    """How far bone proportions may differ. None if all bones are about as long, so that any joint order would pass."""
    lengths = np.array([length for length in body.lengths if length])
    uneven = np.abs(lengths / lengths.sum() - 1 / len(lengths)).sum() / 2 >= _UNEVEN_FROM
    return _MAX_PROPORTION_ERROR[len(body.up)] if uneven else None


def _spatial_dimensions(config: ModelConfig) -> int:
    """The official 2s-AGCN takes a confidence as a third coordinate."""
    return 2 if config.layout.name in ("coco-17", "openpose-18") else config.dimensions


def _has_exact_statistics(config: ModelConfig) -> bool:
    """Whether the statistics are of bodies alone: not of their places, of padding or of empty slots."""
    centred = config.normalisation in ("gravity", "follow", "align")
    return centred and not (config.shared_input_norm and config.persons > 1)


def _from_batch_norms(model: Model) -> Expectations | None:
    config, exact = model.config, _has_exact_statistics(model.config)
    parents, joints = config.layout.bone_parents, input_moments(model, "joint")
    if bones := input_moments(model, "bone"):
        mean, variance = bones[0][0], bones[1][0]
    elif joints:  # As if each bone were independent of where it starts.
        mean, variance = (np.subtract(part[0], part[0][parents]) for part in joints)
    else:
        return None
    has_bone = (np.arange(len(parents)) != parents)[:, None]
    mean, variance = (part[:, : config.dimensions] * has_bone for part in (mean, np.abs(variance)))
    boxed = config.normalisation == "box" and takes_pixels(model)
    mean = mean * np.divide(config.image_size or (_BOX_PIXELS if boxed else 2), 2)
    lengths = np.sqrt((mean**2 + variance * exact).sum(axis=1))
    if not (np.isfinite(lengths).all() and mean.any()):
        return None
    body = typical_body(config.layout, mean, lengths)
    if config.confidence:
        centre, spread = (part[0, :, -1] for part in joints or bones or ())
        body = with_confidence_limits(body, float(np.sqrt(centre**2 + np.abs(spread)).max()))
    if joints or config.normalisation != "box":
        body = with_size_limits(body, config, boxed, *(SIZES if exact else _ROUGH_SIZES[_spatial_dimensions(config)]))
    return _with_pose_limits(body, config, mean) if exact else _with_rough_limits(body, config)


def _with_pose_limits(body: Expectations, config: ModelConfig, mean: Values) -> Expectations:
    """A direction is checked if the mean bones along it are nearly as long as real ones: if people seldom leave it."""

    def steadiness(weights: tuple[float, ...]) -> float:
        return float(np.linalg.norm(weights @ mean) / (np.abs(weights) @ body.lengths or 1))

    if config.normalisation == "gravity" and steadiness(body.upward) >= _SOMETIMES_UPRIGHT:
        upright = config.dimensions == 3 and steadiness(body.upward) >= _MOSTLY_UPRIGHT
        body = replace(body, min_upright=UPRIGHT_FROM if upright else UPSIDE_DOWN_FROM)
    handedness = MIRRORED_FROM if steadiness(body.forward) >= _CLEAR_FRONT else None
    return replace(body, max_misshape=bone_proportion_limit(body), min_handedness=handedness)


def _with_rough_limits(body: Expectations, config: ModelConfig) -> Expectations:
    """For inexact statistics, whose variances are unreliable: use only the limits that suit any whole human body."""
    if config.normalisation in ("follow", "align"):
        return replace(body, max_misshape=_MAX_PROPORTION_ERROR[2], min_handedness=MIRRORED_FROM)
    if not any("hip" in joint.lower() for joint in config.layout.joints):
        return body
    return replace(body, min_upright=UPRIGHT_FROM if _spatial_dimensions(config) == 3 else UPSIDE_DOWN_FROM)


def persons_learnt(model: Model) -> int | None:
    """How many slots training filled, unless all. An empty one's batch norm multiplies a real person by hundreds."""
    spread = _root_mean_squares(model, model.config.streams[0]).max(axis=1)
    filled = int((spread > _NEVER_SEEN * spread.max()).sum())
    return filled if 0 < filled < len(spread) else None


def _root(model: Model, body: Expectations) -> int | None:
    """The root joint, or None if the model learnt it as missing. That can only be so if training did not record it."""
    config, root = model.config, model.config.root
    if root is None or body.root is not None:
        return root
    own = [length for joint, length in enumerate(body.lengths) if root in (joint, body.parents[joint])]
    seen = max(own) > _NEVER_SEEN * max(body.lengths)
    if "joint" in config.streams:
        spread = _root_mean_squares(model, "joint")[0]
        seen = seen and spread[root] > _NEVER_SEEN * spread.max()
    return root if seen else None


def _root_mean_squares(model: Model, stream: str) -> Values:
    """[slots, joints]"""
    moments = input_moments(model, stream)
    assert moments
    return np.sqrt((moments[0] ** 2 + moments[1]).mean(axis=2))


def input_moments(model: Model, stream: str) -> tuple[Values, Values] | None:
    """The mean and variance of a stream's input in training, as [slots, joints, channels]."""
    config = model.config
    if stream not in config.streams:
        return None
    norm = model.networks[config.streams.index(stream)].input_norm
    assert norm.running_mean is not None and norm.running_var is not None
    shape = -1, len(config.layout), config.channels(stream)
    mean, variance = (part.cpu().double().numpy().reshape(shape) for part in (norm.running_mean, norm.running_var))
    return mean, variance
