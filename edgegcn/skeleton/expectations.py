"""What a model's training poses looked like. runtime/src/input/ measures other poses against this.

Every measure is a sum over the bones that a pose shows, so none depends on where the person stands.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from edgegcn.errors import InputError
from edgegcn.skeleton.clips import Floats
from edgegcn.skeleton.layout import Layout

Doubt = Literal["mirrored", "axes", "joints", "size", "persons", "length", "units", "overflow", "hidden"]
"""Why a clip or a track is unlike those of training."""

UPRIGHT_FROM = 0.5
"""The cosine of 60 degrees."""
POSES_SAMPLED = 5


@dataclass(frozen=True)
class Expectations:
    """The first five have an entry for the bone that ends at each joint. A limit of None is not checked."""

    parents: tuple[int, ...]
    lengths: tuple[float, ...]
    """In the units of raw keypoints."""
    upward: tuple[float, ...]
    """Weights that add the bones up to a line along the body. Their magnitudes add up to 1, as do the next two's."""
    sideways: tuple[float, ...]
    forward: tuple[float, ...]
    up: tuple[float, ...]
    """The unit vector that the line along the body usually follows."""
    min_size: float | None = None
    max_size: float | None = None
    """Both limit the bones' total length, as a multiple of the usual one."""
    max_misshape: float | None = None
    """The share of that length that may be in other bones than usual. Stored models fix this name."""
    min_upright: float | None = None
    """A cosine, between the line along the body and `up`."""
    min_handedness: float | None = None
    """Handedness is 1 if feet, knees and arms point to the body's front as usual, and -1 in a mirror."""
    persons: int | None = None
    """The most that training showed at once, if the model has more slots than that."""
    root: int | None = None
    """The joint that may be exactly zero without being missing."""
    min_confidence: float | None = None
    max_confidence: float | None = None
    """Both limit a pose's highest."""
    max_frames: int | None = None
    """A longer clip holds more than one action. Without this, a host allows eight times the usual action."""

    def __post_init__(self) -> None:
        joints = range(len(self.parents))
        lists = self.lengths, self.upward, self.sideways, self.forward
        fits = all(len(one) == len(joints) for one in lists) and len(self.up) in (2, 3) and sum(self.lengths) > 0
        if not (fits and all(joint in joints for joint in (*self.parents, self.root or 0))):
            raise InputError("expectations: expected a parent, a length and three weights for each joint")


def typical_body(layout: Layout, bones: NDArray[np.float64], lengths: NDArray[np.float64]) -> Expectations:
    """Expectations with no limits yet, from each bone's mean vector [joints, dimensions] and mean length [joints]."""
    pose = np.array(layout.chains) @ bones
    pose -= pose.mean(axis=0)
    up, side = (np.linalg.svd(pose + sign * pose[layout.mirrored])[2][0] for sign in (1, -1))
    heads = [at for at, name in enumerate(layout.joints) if any(part in name.lower() for part in ("head", "nose"))]
    up *= -1 if pose[heads].sum(axis=0) @ up < 0 else 1
    # A limb that swings has a short mean vector, so cubing gives most of the weight to the bones that stay still.
    upward, sideways, forward = (bones @ up) ** 3, (bones @ side) ** 3, np.zeros(len(layout))
    if len(up) == 3:
        front = _unit(np.cross(upward @ bones, sideways @ bones))
        sure = np.maximum(lengths, 1e-3 * lengths.max()) + 1e-30
        forward = (bones @ front / sure) ** 3 / sure
    first, second, third = (_rounded(one / (np.abs(one).sum() or 1)) for one in (upward, sideways, forward))
    line = _rounded(_unit(upward @ bones))
    return Expectations(tuple(layout.bone_parents), _rounded(lengths), first, second, third, line)


def _unit(vector: NDArray[np.float64]) -> NDArray[np.float64]:
    return vector / (np.linalg.norm(vector) or 1)


def _rounded(values: NDArray[np.float64]) -> tuple[float, ...]:
    return tuple(float(f"{value:.4g}") for value in values)


def sampled_poses(clip: Floats) -> Floats:
    """A few poses of the first person that a clip shows, evenly spread from their first to their last."""
    seen = np.asarray(clip.any(axis=(2, 3)))
    person = seen.any(axis=1).argmax()
    frames = np.flatnonzero(seen[person]) if seen.any() else np.zeros(1, np.intp)
    return clip[person, frames[np.arange(POSES_SAMPLED) * (len(frames) - 1) // (POSES_SAMPLED - 1)]]
