"""A launch plan, with its cubins and PTX, for each architecture."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from edgegcn.export.candidates import compile_and_time, layer_counts, write_candidates
from edgegcn.export.fused_plan import launch_work, write_plan
from edgegcn.export.launches import program_calls
from edgegcn.export.program import Program
from edgegcn.export.request import Request, host_architecture
from edgegcn.export.work import program_work, write_work
from edgegcn.kernels.tiles import Tiles
from edgegcn.runtime.bundle import Artifact
from edgegcn.runtime.gpu import Gpu
from edgegcn.tuning.search import Outcome, provenance, summary, winning_tiles

TUNED_TILES = "tiles.yaml"
_log = logging.getLogger("edgegcn")
_timed: dict[Request, dict[str, Sequence[Outcome]]] = defaultdict(dict)
"""The stages of early exit are written one by one, and have most of their layers in common."""


def write(program: Program, request: Request, folder: Path) -> list[Artifact]:
    work, artifacts = program_work(program), []
    for sm in request.kernel_architectures:
        tiles, comment = request.tiles_for(sm), None
        if request.tune and sm == host_architecture():
            gpu = Gpu()
            tiles = _tuned(program, tiles, gpu, request, request.tune)
            comment = provenance(gpu, request.tune)
        calls = program_calls(program, tiles)
        plan = write_plan(calls, sm, folder, "fused")
        write_work(launch_work(work, calls), (folder / plan).parent)
        if comment:
            (folder / plan).with_name(TUNED_TILES).write_text(tiles.as_yaml(comment), encoding="utf-8")
        if request.candidates:
            write_candidates(program, tiles, sm, folder)
        artifacts.append(Artifact("fused", "plan", plan, sm))
    return artifacts


def _tuned(program: Program, tiles: Tiles, gpu: Gpu, request: Request, batch: int) -> Tiles:
    timed = _timed[request]
    timed |= compile_and_time(program, tiles, gpu, [batch], request.tune_seconds, without=set(timed))
    _log.info(summary(layer_counts(program, tiles), timed, batch))
    return tiles.with_tuned(winning_tiles(timed, [batch]))
