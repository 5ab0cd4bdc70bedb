"""Count five real repetitions, back to back: python -m benchmarks.repetitions BUNDLE DATASET

A set is five clips in a row of one class by one subject of the test split, with no pause between them. IRDS's clips
are also grouped by the position that ends their names, since nobody stands up in the middle of a set.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import edgegcn
from edgegcn.data.pauses import main_person
from edgegcn.data.store import Dataset
from edgegcn.runtime.live.follow import follow
from edgegcn.skeleton.clips import Floats

REPETITIONS, REST_SECONDS = 5, 1.5


def sets_of(dataset: Dataset, indices: Sequence[int]) -> Iterator[tuple[str, Floats]]:
    """Each set's label and motion, with its first and last poses held."""
    info, groups = dataset.info, defaultdict(list)
    for index in indices:
        clip = info.clips[index]
        groups[clip.subject, clip.label, Path(clip.name).stem.rpartition("_")[2]].append(index)
    rest = round(REST_SECONDS * (info.fps or 30))
    for (_, label, _), own in groups.items():
        for first in range(0, len(own) - REPETITIONS + 1, REPETITIONS):
            motion = np.concatenate([main_person(dataset.keypoints(one)) for one in own[first : first + REPETITIONS]])
            yield info.labels[label], np.pad(motion, [(rest, rest), (0, 0), (0, 0)], "edge")


def labels_found(recognizer: edgegcn.Recognizer, motions: Sequence[Floats], fps: float) -> list[list[str]]:
    """The labels of each motion's events."""
    frames = (
        (frame / fps, {track: motion[frame] for track, motion in enumerate(motions) if frame < len(motion)})
        for frame in range(max(map(len, motions)))
    )
    found = defaultdict(list)
    for _, event in follow(recognizer.live(max_tracks=len(motions)), frames):
        if event.end is not None:
            found[event.track].append(event.label)
    return [found[track] for track in range(len(motions))]


def report(recognizer: edgegcn.Recognizer, dataset: Dataset, indices: Sequence[int]) -> None:
    labels, motions = zip(*sets_of(dataset, indices), strict=True)
    found = labels_found(recognizer, motions, dataset.info.fps or 30)
    counted = np.mean([len(events) == REPETITIONS for events in found])
    named = np.mean([events == [label] * REPETITIONS for label, events in zip(labels, found, strict=True)])
    print(f"{len(found)} sets: {counted:.1%} give five events, and {named:.1%} five with the right label")
    print("sets by their number of events:", dict(sorted(Counter(map(len, found)).items())))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle")
    parser.add_argument("dataset", type=Path)
    arguments = parser.parse_args()
    stored = Dataset(arguments.dataset)
    report(edgegcn.load(arguments.bundle), stored, stored.indices("test"))
