"""Does starting from the everyday model help with a few clips a class? python -m benchmarks.few_clips DATASET

Each seed draws its own training clips, and both starts learn the same ones. The test split is only scored.
"""

import argparse
import statistics
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from edgegcn.data.store import Dataset, write_dataset
from edgegcn.train.batches import by_class
from edgegcn.train.run import run_training
from edgegcn.train.settings import Settings


def write_few(dataset: Dataset, out: Path, clips: int, seed: int) -> None:
    """Copy the test split, and `clips` training clips of each class."""
    random, classes = np.random.default_rng(seed), by_class(dataset, dataset.indices("train"))
    kept = [index for group in classes for index in random.permutation(group)[:clips]] + dataset.indices("test")
    write_dataset(out, replace(dataset.info, clips=()), ((dataset.info.clips[i], dataset.keypoints(i)) for i in kept))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--model", default="everyday")
    parser.add_argument("--clips", type=int, default=5, help="for each class")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    starts = {
        f"--from {arguments.model}": Settings("lite", start_from=arguments.model),
        "from scratch": Settings("lite"),
    }
    scores = {name: [] for name in starts}
    for seed in range(arguments.seeds):
        with tempfile.TemporaryDirectory() as folder:
            few = Path(folder, "few.dataset")
            write_few(Dataset(arguments.dataset), few, arguments.clips, seed)
            for name, settings in starts.items():
                summary = run_training(few, Path(folder, "run"), replace(settings, training={"seed": seed}), force=True)
                scores[name].append(summary.test.top1)
                print(f"seed {seed}, {name}: {scores[name][-1]:.1%}", flush=True)
    for name, values in scores.items():
        print(f"{name}: mean top-1 {statistics.mean(values):.1%}")


if __name__ == "__main__":
    main()
