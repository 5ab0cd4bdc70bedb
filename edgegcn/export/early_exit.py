"""Calibrating early exit: the order of the streams, and the lead at which a clip is decided after each.

Each margin is one shared multiple of how far the streams still to come move a clip's lead. So a single number is
fitted to the rare disagreements, which a small validation set can bear.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from edgegcn.errors import InputError
from edgegcn.models.network import Model
from edgegcn.runtime.bundle import Stage
from edgegcn.skeleton.clips import Floats

_LEAST_MULTIPLE = 1.0
"""Clips on which every stream agrees would otherwise allow any lead at all."""
_CLEARANCE = 1.001


@dataclass(frozen=True)
class Calibration:
    stages: tuple[Stage, ...]
    stopped: tuple[float, ...]
    """The share of the clips that stop at each stage."""
    agreement: float
    assured: float
    """The agreement to expect at least, on new clips like these. Few clips cannot assure the one that was asked for."""
    source: str

    @property
    def streams_a_clip(self) -> float:
        return sum(streams * share for streams, share in enumerate(self.stopped, 1))


@dataclass(frozen=True)
class _Partial:
    """The sum of some of the streams, on every clip."""

    leads: Floats
    differs: NDArray[np.bool_]
    scale: float
    spread: float
    """The root mean square of what the other streams do to the lead, in this sum's units."""


def calibrate(model: Model, own: Floats | None, agreement: float) -> Calibration:
    """On the user's `own` logits by stream if they can show `agreement`, or else on the model's validation logits."""
    weights = np.array(model.config.fusion_weights, np.float32)
    if np.count_nonzero(weights) < 2:
        raise InputError("early exit needs a model with two or more streams")
    logits, source = _evidence(model, own, agreement)
    streams, copies, clips, classes = logits.shape
    weighted = weights[:, None, None] * logits.reshape(streams, -1, classes)
    allowed = max(0, _disagreements_allowed(clips, agreement, copies))
    partial = functools.cache(functools.partial(_partial, weighted, np.abs(weights)))

    def calibrated(order: tuple[int, ...]) -> Calibration:
        sums = [partial(frozenset(order[:count])) for count in range(1, len(order) + 1)]
        multiple = _least_safe_multiple(sums[:-1], allowed)
        margins = [multiple * part.spread for part in sums[:-1]] + [0.0]
        stop = np.argmax([part.leads >= margin for part, margin in zip(sums, margins, strict=True)], axis=0)
        stages = tuple(
            Stage(model.config.streams[stream], f"stages/{position}", margin, part.scale)
            for position, (stream, margin, part) in enumerate(zip(order, margins, sums, strict=True))
        )
        stopped = np.bincount(stop, minlength=len(order)) / len(stop)
        kept = 1 - float(np.choose(stop, [part.differs for part in sums]).mean())
        return Calibration(stages, tuple(stopped.tolist()), kept, kept * clips / (clips + 1), source)

    return min(map(calibrated, permutations(np.flatnonzero(weights).tolist())), key=lambda one: one.streams_a_clip)


def _disagreements_allowed(clips: int, agreement: float, copies: int = 1) -> int:
    """The conformal bound, under which new clips like these agree that often on average. It may be negative.

    Copies of a clip are not independent, so together they count as one clip.
    """
    return math.floor(((clips + 1) * (1 - agreement) - 1) * copies + 1e-9)


def _evidence(model: Model, own: Floats | None, agreement: float) -> tuple[Floats, str]:
    """Logits [stream, copy, clip, class], and what they are of."""
    if own is not None and _disagreements_allowed(own.shape[1], agreement) >= 0:
        return own[:, None], f"your {own.shape[1]:,} clips"
    found = "the model holds no validation logits"
    if model.validation_logits is not None:
        _, copies, held, _ = model.validation_logits.shape
        source = (
            f"{held:,} validation clips and {(copies - 1) * held:,} augmented copies, scored before they were learnt"
        )
        if _disagreements_allowed(copies * held, agreement) >= 0:
            return model.validation_logits.float().numpy(), source
        found = f"the model was validated on only {held:,}"
    needed = math.ceil(1 / (1 - agreement) - 1e-9) - 1
    raise InputError(
        f"an agreement of {100 * agreement:g}% takes {needed:,} clips to calibrate, and {found}: "
        "pass that many with --clips, which need no labels but must not have been trained on"
    )


def _partial(weighted: Floats, weights: Floats, streams: frozenset[int]) -> _Partial:
    chosen = sorted(streams)
    own, full = weighted[chosen].sum(0), weighted.sum(0)
    scale, leads = float(weights.sum() / weights[chosen].sum()), lead(own)
    second, first = np.take_along_axis(full, own.argsort(1)[:, -2:], 1).T
    spread = float(np.sqrt(np.mean(np.square((first - second) / scale - leads))))
    return _Partial(leads, own.argmax(1) != full.argmax(1), scale, max(spread, 1e-6))


def _least_safe_multiple(sums: Sequence[_Partial], disagreements: int) -> float:
    misleading = np.sort(np.max([part.leads * part.differs / part.spread for part in sums], axis=0))
    return max(_LEAST_MULTIPLE, _CLEARANCE * float(misleading[-1 - disagreements]))


def lead(logits: Floats) -> Floats:
    """How far the largest logit of each row is ahead of the next."""
    best = np.partition(logits, -2, axis=-1)
    return best[..., -1] - best[..., -2]
