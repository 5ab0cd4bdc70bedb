"""The host's part of a training batch: choosing clips, retiming them and fitting them to the model's length."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edgegcn.data.store import Dataset
from edgegcn.skeleton.clips import ClipFormat, Floats, fit_clip, poses_at
from edgegcn.train.recipe import Recipe

_SPEEDS = 5


def shuffled_batches(
    groups: Sequence[Sequence[int]], steps: int, batch: int, random: np.random.Generator
) -> NDArray[np.intp]:
    """Indices [step, batch], with equally many from each group. A group repeats only once all of it is drawn."""
    each = math.ceil(steps * batch / len(groups))
    drawn = [np.resize(random.permutation(group), each) for group in groups]
    return random.permutation(np.concatenate(drawn))[: steps * batch].reshape(steps, batch)


def by_class(dataset: Dataset, indices: Sequence[int]) -> list[list[int]]:
    """`indices`, in a group for each class that has any."""
    groups = defaultdict(list)
    for index in indices:
        groups[dataset.info.clips[index].label].append(index)
    return list(groups.values())


def retimed_batch(
    dataset: Dataset, indices: NDArray[np.intp], wanted: ClipFormat, recipe: Recipe, random: np.random.Generator
) -> tuple[Floats, NDArray[np.int64]]:
    """Keypoints [N, M, T, V, C], with zeros in the empty slots, and labels [N]."""
    keypoints = np.zeros((len(indices), *wanted.shape(wanted.persons)), np.float32)
    for slots, index in zip(keypoints, indices.tolist(), strict=True):
        clip = dataset.keypoints(index)
        retimed = _retimed(clip, wanted, recipe, random)
        fitted = fit_clip(retimed if retimed.any() else clip, wanted)
        slots[: len(fitted)] = fitted
    return keypoints, np.array([dataset.info.clips[index].label for index in indices], np.int64)


def _retimed(clip: Floats, wanted: ClipFormat, recipe: Recipe, random: np.random.Generator) -> Floats:
    """Crop the clip at random, hold its first and last poses, and vary its speed."""
    length = max(1, round(clip.shape[1] * random.uniform(recipe.min_crop, 1)))
    start = random.integers(clip.shape[1] - length + 1)
    window = clip[:, start : start + length]
    if not (recipe.hold or recipe.uneven_speed):
        return window
    lead, trail = recipe.hold * length * random.random(2) ** 2
    frames = max(2, wanted.frames if wanted.fit == "resample" else round(lead + length + trail))
    speeds = np.exp(recipe.uneven_speed * random.uniform(-1, 1, _SPEEDS))
    elapsed = np.r_[0, np.interp(np.linspace(0, _SPEEDS - 1, frames - 1), np.arange(_SPEEDS), speeds).cumsum()]
    return poses_at(window, (elapsed / elapsed[-1] * (lead + length - 1 + trail) - lead).clip(0, length - 1))
