"""Timing every candidate that gives the right result, and picking the winners."""

import logging
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from edgegcn.errors import BackendError
from edgegcn.kernels.tiles import Tile
from edgegcn.runtime.gpu import Gpu
from edgegcn.tuning.candidates import Candidates, LayerCandidates
from edgegcn.tuning.timer import Timer, made_up

_log = logging.getLogger("edgegcn")
_TOLERANCE = 0.005
"""Of the largest value. Tiles differ only in the order of their sums and in where they round to FP16."""
_NOISE = 0.02
"""The table's own choice stays unless another is faster by more than this."""


@dataclass(frozen=True)
class Outcome:
    tile: Tile | None
    """None is the table's own choice, which comes first."""
    microseconds: dict[int, float]
    """By batch size."""
    fault: str = ""
    """Why it was not timed."""


Outcomes = Mapping[str, Sequence[Outcome]]
"""By layer."""


def time_candidates(folder: Path, listed: Candidates, gpu: Gpu, batches: Sequence[int], seconds: float) -> Outcomes:
    """Time the candidates in `folder` at each batch size. After `seconds`, no more are begun."""
    deadline, outcomes = time.monotonic() + seconds, {}
    with closing(Timer(folder, gpu.ordinal)) as timer:
        for layer in tqdm(listed.layers, f"tuning on {gpu.name}", leave=False, unit="layer", disable=None):
            if layer.candidates and time.monotonic() < deadline:
                outcomes[layer.name] = list(_time_layer(timer, layer, listed.persons, batches, deadline))
    return outcomes


def winner(outcomes: Sequence[Outcome], batches: Sequence[int]) -> Outcome:
    """The fastest by the geometric mean over `batches`."""

    def cost(outcome: Outcome) -> float:
        mean = math.prod(outcome.microseconds[batch] for batch in batches) ** (1 / len(batches))
        return mean * (1 - _NOISE if outcome.tile is None else 1)

    return min((outcome for outcome in outcomes if not outcome.fault), key=cost)


def winning_tiles(outcomes: Outcomes, batches: Sequence[int]) -> dict[str, Tile]:
    """For the layers on which a candidate beat the table's own choice."""
    return {name: tile for name, tried in outcomes.items() if (tile := winner(tried, batches).tile)}


def summary(counts: Mapping[str, int], outcomes: Outcomes, batch: int) -> str:
    """One line on what tuning gained. `counts` says how many layers of each name the model has."""
    reached = [(count, outcomes[name]) for name, count in counts.items() if name in outcomes]
    before = sum(count * tried[0].microseconds[batch] for count, tried in reached)
    after = sum(count * winner(tried, [batch]).microseconds[batch] for count, tried in reached)
    rest = "; time ran out, so the rest keep their default tiles" if len(reached) < len(counts) else ""
    return f"tuned {len(reached)} of {len(counts)} kinds of layer: from {before:,.0f} to {after:,.0f} µs a call{rest}"


def provenance(gpu: Gpu, batch: int) -> str:
    """The comment that heads a tuned table."""
    return f"Tuned on {gpu.name} (sm_{gpu.sm}) for a batch of {batch}."


def _time_layer(
    timer: Timer, layer: LayerCandidates, persons: int, batches: Sequence[int], deadline: float
) -> Iterator[Outcome]:
    """Candidates are held to the table's own choice. Export then holds the whole bundle to the FP32 model."""
    inputs, expected = [*map(made_up, layer.inputs)], None
    for candidate in layer.candidates:
        tile = candidate.tile
        if tile and time.monotonic() >= deadline:
            return
        if candidate.fault:
            yield Outcome(tile, {}, candidate.fault)
            continue
        try:
            runs = {n: timer.run(layer.folder + candidate.plan, inputs, layer.output, n, persons) for n in batches}
        except BackendError as error:
            raise BackendError(f"tuning {layer.name} with {tile or 'its default tile'}: {error}") from None
        found = np.stack([result for result, _ in runs.values()])
        expected = found if expected is None else expected
        if tile is None or np.abs(found - expected).max() <= _TOLERANCE * np.abs(expected).max():
            yield Outcome(tile, {batch: microseconds for batch, (_, microseconds) in runs.items()})
        else:
            _log.warning("left out %s for %s: its result is wrong", tile.settings(), layer.name)
            yield Outcome(tile, {}, "its result is wrong")
