"""Cut a dataset's training split down, to measure learning from few clips: python -m benchmarks.subset DATASET OUT"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from edgegcn.data.store import Dataset, write_dataset


def write_subset(dataset: Dataset, out: Path, counts: dict[str, int], seed: int) -> None:
    """Keep the classes in `counts`, with all their test clips and that many training clips, drawn at random."""
    info, random = dataset.info, np.random.default_rng(seed)
    # A copy of a test clip would be a large share of what is learnt.
    training = sorted(set(dataset.indices("train")) - set(dataset.leaked().values()))
    clips = []
    for label, (name, count) in enumerate(counts.items()):
        own, tested = (
            [index for index in indices if info.labels[info.clips[index].label] == name]
            for indices in (training, dataset.indices("test"))
        )
        kept = random.choice(own, count, replace=False).tolist() + tested
        clips += [(replace(info.clips[index], label=label), dataset.keypoints(index)) for index in kept]
    mirrored = info.mirrored_labels if tuple(counts) == info.labels else None
    write_dataset(out, replace(info, labels=tuple(counts), mirrored_labels=mirrored), clips)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--classes", nargs="+", help="default: all")
    parser.add_argument("--clips", nargs="+", type=int, required=True, help="one number, or one a class")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    dataset = Dataset(arguments.dataset)
    classes = arguments.classes or dataset.info.labels
    counts = dict(zip(classes, np.broadcast_to(arguments.clips, len(classes)).tolist(), strict=True))
    write_subset(dataset, arguments.out, counts, arguments.seed)


if __name__ == "__main__":
    main()
