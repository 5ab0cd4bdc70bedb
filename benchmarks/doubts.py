"""How often a bundle is confidently wrong on changed test clips, with and without its input check.

python -m benchmarks.doubts BUNDLE DATASET [--clips N]
"""

import argparse
import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np
from tabulate import tabulate

import edgegcn
from edgegcn.data.store import Dataset
from edgegcn.evaluate.clips import LabelledClips
from edgegcn.runtime.guard import Guard
from edgegcn.skeleton.clips import Floats

CONFIDENT = 0.65
"""Where a live event begins."""
_RANDOM = np.random.default_rng(0)


def tipped(clip: Floats, shares: np.ndarray) -> Floats:
    """Turned sideways about the first pose's middle, in each frame by a share of a right angle."""
    middle, angles = clip[0, 0].mean(axis=0), shares[:, None] * np.pi / 2
    turned, x, y = clip - middle, *(clip[..., axis] - middle[axis] for axis in (0, 1))
    turned[..., 0], turned[..., 1] = x * np.cos(angles) - y * np.sin(angles), x * np.sin(angles) + y * np.cos(angles)
    return turned + middle


def _noisy(share: float) -> Callable[[Floats], Floats]:
    return lambda clip: clip + _RANDOM.normal(0, share * np.ptp(clip[0, 0], axis=0).max(), clip.shape)


def _flipped(axis: int) -> Callable[[Floats], Floats]:
    return lambda clip: clip * np.where(np.arange(clip.shape[-1]) == axis, -1, 1)


CHANGES: dict[str, Callable[[Floats], Floats]] = {
    "none": lambda clip: clip,
    "a generated fall": lambda clip: tipped(clip, np.linspace(0, 2, clip.shape[1]).clip(0, 1) ** 2),
    "root-relative": lambda clip: clip - clip[:, :, :1],
    "x 1000": lambda clip: clip * 1000,
    "x 3.3": lambda clip: clip * 3.3,
    "/ 500": lambda clip: clip / 500,
    "y flipped": _flipped(1),
    "x flipped": _flipped(0),
    "z up": lambda clip: clip[..., [0, 2, 1]] * [1, -1, 1],
    "y and z swapped": lambda clip: clip[..., [0, 2, 1]],
    "x and y swapped": lambda clip: clip[..., [1, 0, 2][: clip.shape[-1]]],
    "each axis to [0, 1]": lambda clip: (clip - clip.min((0, 1, 2))) / np.ptp(clip, axis=(0, 1, 2)),
    "joints off by one": lambda clip: np.roll(clip, 1, axis=2),
    "joints shuffled": lambda clip: clip[:, :, _RANDOM.permutation(clip.shape[2])],
    "noise, 3% of height": _noisy(0.03),
    "noise, 10% of height": _noisy(0.1),
}
_ONLY_IN_3D = ("z up", "y and z swapped", "root-relative")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--clips", type=int, help="run the network on so many; the check always sees all")
    arguments = parser.parse_args()
    logging.getLogger("edgegcn").setLevel(logging.ERROR)
    unchecked, dataset = edgegcn.load(arguments.bundle, threads=1, check_input=False), Dataset(arguments.dataset)
    wanted = unchecked.manifest.clip
    guard = Guard(wanted, unchecked.manifest.expectations)
    clips = LabelledClips(dataset, dataset.indices("test"), wanted, unchecked.labels)
    originals, rows = list(clips.raw()), []
    run = np.sort(_RANDOM.permutation(len(originals))[: arguments.clips])
    for name, change in CHANGES.items():
        if wanted.dimensions == 2 and name in _ONLY_IN_3D:
            continue
        changed = [change(clip) for clip in originals]
        doubts = guard.admit(
            [unchecked.fit(clip) for clip in changed], str, first=1
        )  # From 1, so that none is refused.
        marked = np.array([doubt is not None for doubt in doubts])
        result = unchecked.predict(changed[index] for index in run)
        right = result.logits.argmax(axis=1) == clips.labels[run]
        misled = ~right & (result.probabilities.max(axis=1) >= CONFIDENT)
        shares = right.mean(), misled.mean(), (misled & ~marked[run]).mean(), marked.mean()
        cause = max(filter(None, sorted(set(doubts), key=str)), key=doubts.count, default="")
        rows.append([name, *(f"{100 * share:.1f}" for share in shares), cause])
    print(f"% of {len(run)} test clips; in doubt, of all {len(originals)}")
    print(tabulate(rows, ["change", "right", "confidently wrong", "with the check", "in doubt", "mostly"]))


if __name__ == "__main__":
    main()
