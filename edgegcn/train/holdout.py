"""Splitting validation clips from the training split."""

import math
from collections import Counter, defaultdict

import numpy as np

from edgegcn.data.store import Dataset

_FEWEST_CLIPS = 5
_MOST_OVERSHOOT = 2.5
"""Whole subjects may take up to this many times the share that was asked for."""


def hold_out(dataset: Dataset, share: float, seed: int) -> tuple[list[int], list[int]]:
    """The indices to learn from, and about `share` of the training split to validate on.

    Whole subjects are held out where all are known and some can be spared. Any class that they leave out gives a
    share of its own clips, and at least one. A class of fewer than `fewest_to_validate` clips gives none.
    """
    indices, random = dataset.indices("train"), np.random.default_rng(seed)
    if not share:
        return indices, []
    clips = dataset.info.clips
    counts = Counter(clips[index].label for index in indices)
    spare = Counter({label: count // 2 for label, count in counts.items() if count >= fewest_to_validate(share)})
    if len(spare) < 2:
        return indices, []  # A model that always gives one class would validate perfectly.
    digests = [dataset.digest(index) for index in range(len(clips))]
    copies = Counter(digests)
    # A copy of a test clip would let the test split choose, and a copy of a learnt clip would flatter.
    unique = {index for index in indices if copies[digests[index]] == 1}
    held = _whole_subjects(dataset, indices, share, spare, random)
    validation = [index for index in held if index in unique]
    for label in sorted(set(spare) - {clips[index].label for index in validation}):
        members = [index for index in sorted(unique.difference(held)) if clips[index].label == label]
        validation += random.permutation(members)[: max(1, round(share * counts[label]))].tolist()
    return sorted(set(indices) - {*held, *validation}), sorted(validation)


def fewest_to_validate(share: float) -> int:
    """How many clips a class needs to spare one: it loses no more than a fifth, unless `share` asks for more."""
    return min(_FEWEST_CLIPS, math.ceil(1 / share))


def _whole_subjects(
    dataset: Dataset, indices: list[int], share: float, spare: Counter[int], random: np.random.Generator
) -> list[int]:
    """The clips of some subjects, with no more of each class than `spare` allows. Empty if a subject is unknown.

    A recording stands for its subject, where those are not named.
    """
    clips, subjects = dataset.info.clips, defaultdict(list)
    for index in indices:
        subjects[clips[index].subject or clips[index].recording].append(index)
    if None in subjects:
        return []
    groups, wanted = list(subjects.values()), share * len(indices)
    held: list[int] = []
    for position in random.permutation(len(groups)):
        group = groups[position]
        taken = Counter(clips[index].label for index in group)
        nearer = len(held) + len(group) / 2 <= wanted or (not held and len(group) <= _MOST_OVERSHOOT * wanted)
        if nearer and taken <= spare:
            held += group
            spare = spare - taken
    return held
