"""Time every candidate tile of the presets on this GPU, and write its table: python -m benchmarks.sweep --out DIR"""

import argparse
import json
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

from benchmarks.workloads import seeded_model
from edgegcn.cli.common import names
from edgegcn.errors import EdgeGcnError
from edgegcn.export.candidates import compile_and_time, layer_counts
from edgegcn.export.lower import lower
from edgegcn.export.program import Program
from edgegcn.kernels.architectures import ARCHITECTURES
from edgegcn.kernels.tiles import Tile, Tiles
from edgegcn.models.config import PRESETS
from edgegcn.runtime.gpu import Gpu
from edgegcn.tuning.search import summary, winning_tiles


def batches_of(preset: str) -> tuple[int, int]:
    """One clip, and enough to fill a large GPU."""
    return 1, 256 if preset.endswith(("edge", "lite")) else 16


def table_for(out: Path, preset: str, batch: int) -> Path:
    return out / f"{preset}-batch-{batch}.yaml"


def sweep(programs: Iterable[tuple[str, Program]], gpu: Gpu, tiles: Tiles, seconds: float, out: Path) -> None:
    """`sm_NN.yaml` weighs both batch sizes alike. Files are rewritten after each preset, so a cut run leaves them."""
    deadline, record = time.monotonic() + seconds, {}
    tuned: dict[str, Tile] = {}
    for preset, program in programs:
        counts, batches = layer_counts(program, tiles), batches_of(preset)
        outcomes = compile_and_time(program, tiles, gpu, batches, deadline - time.monotonic())
        tuned |= winning_tiles(outcomes, batches)
        record[preset] = {name: list(map(asdict, tried)) for name, tried in outcomes.items()}
        (out / "sweep.json").write_text(json.dumps(record))
        _write(out / f"sm_{gpu.sm}.yaml", tiles.with_tuned(tuned), gpu, list(record))
        for batch in batches:
            _write(table_for(out, preset, batch), tiles.with_tuned(winning_tiles(outcomes, [batch])), gpu, [preset])
            print(f"{preset}, batch {batch}: {summary(counts, outcomes, batch)}")
        if time.monotonic() >= deadline:
            break


def _write(path: Path, tiles: Tiles, gpu: Gpu, presets: Sequence[str]) -> None:
    path.write_text(tiles.as_yaml(f"Tuned by benchmarks.sweep on {gpu.name}, for {', '.join(presets)}."))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--presets", type=names, default=list(PRESETS), help="default: all, in order")
    parser.add_argument("--seconds", type=float, default=540)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    arguments = parser.parse_args()
    try:
        gpu = Gpu()
        arguments.out.mkdir(parents=True, exist_ok=True)
        programs = ((preset, lower(seeded_model(preset))) for preset in arguments.presets)
        sweep(programs, gpu, ARCHITECTURES[gpu.sm].tiles, arguments.seconds, arguments.out)
    except EdgeGcnError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
