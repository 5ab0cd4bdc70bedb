"""Compiling each layer's candidate tiles, as launch plans that `edgegcn.tuning` can time."""

import json
import math
import multiprocessing
import os
import signal
import tempfile
import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import asdict
from pathlib import Path

import torch
from tqdm import tqdm

from edgegcn import storage
from edgegcn.errors import BackendError
from edgegcn.export.fused_plan import variant_of, write_compiled_plan
from edgegcn.export.launches import Launched, Layer, program_layers
from edgegcn.export.launches.call import Buffer
from edgegcn.export.program import Program
from edgegcn.kernels.compiler import Binary, Variant, try_compiling
from edgegcn.kernels.tiles import Tile, Tiles
from edgegcn.runtime import bundle
from edgegcn.runtime.gpu import Gpu
from edgegcn.tuning.candidates import LIST, Array, Candidate, Candidates, LayerCandidates, candidates_folder
from edgegcn.tuning.search import Outcomes, time_candidates

_MOST_COMPILERS = 16
_COMPILING_SHARE = 0.8
"""Of the time for tuning. Timing a candidate is much quicker than compiling it."""


def layer_counts(program: Program, tiles: Tiles) -> Counter[str]:
    """How many of the program's tunable layers have each name."""
    return Counter(layer.name for layer in program_layers(program, tiles))


def choices_of(layer: Layer, tiles: Tiles) -> dict[Tile | None, Launched]:
    """The table's own choice first, under None, and then each tile that gives this layer other code."""
    distinct: dict[tuple[Variant, ...], tuple[Tile | None, Launched]] = {}
    for tile in (None, *tiles.candidates_for(layer.kernel)):
        calls, output = layer.calls(tiles, tile)
        distinct.setdefault(tuple(map(variant_of, calls)), (tile, (calls, output)))
    return dict(distinct.values())


def write_candidates(
    program: Program, tiles: Tiles, sm: int, root: Path, seconds: float = math.inf, without: Collection[str] = ()
) -> Candidates:
    """Write the candidates and their list under `root`, leaving out the layers named in `without`.

    The costliest layers come first. One that is not begun within `seconds` is listed with no candidates.
    """
    deadline, counts = time.monotonic() + seconds, layer_counts(program, tiles)
    distinct = {layer.name: layer for layer in program_layers(program, tiles) if layer.name not in without}
    layers = sorted(distinct.values(), key=lambda layer: -counts[layer.name] * layer.cost)
    choices = [choices_of(layer, tiles) for layer in layers]
    launches = (call for some in choices for calls, _ in some.values() for call in calls)
    workers = min(_MOST_COMPILERS, len(os.sched_getaffinity(0)))
    end_quietly = signal.SIGINT, signal.SIG_DFL  # A terminal sends Ctrl-C to the workers too.
    compilers = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), signal.signal, end_quietly)
    listed = []
    try:
        compiled = {v: compilers.submit(try_compiling, v, sm) for v in dict.fromkeys(map(variant_of, launches))}
        for index, layer in enumerate(tqdm(layers, f"candidates for sm_{sm}", leave=False, unit="layer", disable=None)):
            written = _write_layer(layer, choices[index], compiled, root, f"{candidates_folder(sm)}/{index}")
            arrays = tuple(map(_array, layer.inputs)), _array(choices[index][None][1])
            candidates = tuple(written) if time.monotonic() < deadline else ()
            listed.append(LayerCandidates(layer.name, counts[layer.name], *arrays, candidates))
    except BrokenProcessPool:
        raise BackendError("a compiler's process died while tuning, perhaps out of memory") from None
    finally:
        compilers.shutdown(cancel_futures=True)
    result, file = Candidates(sm, program.config.persons, tiles, tuple(listed)), root / candidates_folder(sm) / LIST
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(asdict(result)), encoding="utf-8")
    return result


def compile_and_time(
    program: Program, tiles: Tiles, gpu: Gpu, batches: Sequence[int], seconds: float, without: Collection[str] = ()
) -> Outcomes:
    """Both halves of tuning on one machine, in about `seconds`. Layers named in `without` are left out."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, start = Path(scratch), time.monotonic()
        listed = write_candidates(program, tiles, gpu.sm, folder, _COMPILING_SHARE * seconds, without)
        storage.seal(folder, bundle.FORMAT, listed)  # The library reads plans only from a sealed folder.
        left = max(seconds - (time.monotonic() - start), (1 - _COMPILING_SHARE) * seconds)
        return time_candidates(folder, listed, gpu, batches, left)


def _write_layer(
    layer: Layer,
    choices: Mapping[Tile | None, Launched],
    compiled: Mapping[Variant, Future[Binary | str]],
    root: Path,
    folder: str,
) -> Iterator[Candidate]:
    for index, (tile, (calls, output)) in enumerate(choices.items()):
        results = {variant: compiled[variant].result() for variant in map(variant_of, calls)}
        binaries = {variant: result for variant, result in results.items() if isinstance(result, Binary)}
        if fault := next((result for result in results.values() if isinstance(result, str)), None):
            if tile is None:
                raise BackendError(fault)
            yield Candidate(tile, fault=fault)
        else:
            yield Candidate(
                tile, write_compiled_plan(calls, binaries, root, f"{folder}/{index}", [*layer.inputs, output])
            )


def _array(buffer: Buffer) -> Array:
    return Array(buffer.shape, "float16" if buffer.dtype == torch.float16 else "float32")
