"""edgegcn tune"""

from pathlib import Path

import click

from edgegcn.cli.common import PATH, command, note, output_options


@command("tune", "edgegcn tune orin.bundle --out tiles.yaml")
@click.argument("path", type=PATH, metavar="BUNDLE")
@output_options("YAML", "The table to write, for `edgegcn export --tiles`.")
@click.option("--batch", type=click.IntRange(1, 1024), default=1, metavar="N", help="Clips a call (default: 1).")
@click.option("--device", type=click.IntRange(0, 1024), default=0, metavar="N", help="Which GPU (default: 0).")
def run(path: Path, out: Path, force: bool, batch: int, device: int) -> None:
    """Find the fastest fused kernels for this GPU.

    BUNDLE comes from `edgegcn export --candidates`.
    """
    import math

    from edgegcn.outputs import atomic
    from edgegcn.runtime.bundle import Bundle
    from edgegcn.runtime.gpu import Gpu
    from edgegcn.tuning.candidates import read_candidates
    from edgegcn.tuning.search import provenance, summary, time_candidates, winning_tiles

    folder, gpu = Bundle(path).folder, Gpu(device)
    listed = read_candidates(folder, gpu)
    with atomic(out, force) as draft:
        outcomes = time_candidates(folder.path, listed, gpu, [batch], math.inf)
        tiles = listed.tiles.with_tuned(winning_tiles(outcomes, [batch]))
        draft.write_text(tiles.as_yaml(provenance(gpu, batch)), encoding="utf-8")
    print(summary({layer.name: layer.count for layer in listed.layers}, outcomes, batch))
    note(f"wrote {out}; export again with --tiles {out}")
