"""Add the second paper's parts one at a time, at edge size: python -m benchmarks.ablation DATASET OUT"""

import argparse
from pathlib import Path
from typing import Any

from edgegcn.models.config import PRESETS
from edgegcn.train.run import run_training
from edgegcn.train.settings import Settings

PRESET = "as-tem-edge"
_OFF = {"structural_order": 0, "actional_width": 0, "attention": (), "temporal_extension": False}
# A short, plain recipe, with the augmentation usual for NW-UCLA. One stream has no fusion to hold clips out for.
_TRAINING = {"epochs": 40, "learning_rate": 0.008, "validation": 0, "tilt_degrees": 30, "turn_degrees": 60}
_TRAINING |= {"bone_stretch": 0, "min_motion": 1, "noise": 0, "hold": 0, "uneven_speed": 0}
_TRAINING |= {"batch": 32, "consistency": 0, "min_crop": 0.7, "balance": False}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    model: dict[str, Any] = {"streams": ["joint"], **_OFF}
    for part in ("st-gcn", *_OFF):
        model |= {part: PRESETS[PRESET][part]} if part in _OFF else {}
        summary = run_training(arguments.dataset, arguments.out / part, Settings(PRESET, model, _TRAINING))
        assert summary is not None and summary.test is not None
        test, (cost,) = summary.test, summary.test.ablation[:1]
        clean = f", {test.clean.top1:.1%} of the clean {test.clean.clips}" if test.clean else ""
        print(
            f"{part}: {test.top1:.1%} of {test.clips}{clean}; {cost.parameters:,} weights, {cost.flops:,} FLOPs",
            flush=True,
        )


if __name__ == "__main__":
    main()
