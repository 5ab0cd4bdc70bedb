"""Fitting each class's threshold on held-out subjects, by following them live at each of several thresholds."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from edgegcn.data.store import Dataset
from edgegcn.evaluate.clips import LabelledClips
from edgegcn.evaluate.events import Untrimmed, score_events
from edgegcn.evaluate.joined import joined
from edgegcn.evaluate.live import manifest_of
from edgegcn.evaluate.untrimmed import stored
from edgegcn.live_profile import LiveProfile
from edgegcn.models.network import Model
from edgegcn.runtime.live.recognizer import LiveRecognizer
from edgegcn.runtime.options import InputOptions
from edgegcn.runtime.recognizer import from_function
from edgegcn.skeleton.clips import Floats
from edgegcn.train.profile import THRESHOLD

_log = logging.getLogger("edgegcn")
_TRIED = np.array([0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.87, 0.93, 0.97])
_MOST_CLIPS = 1000
_EVIDENCE_NEEDED = 12.0
"""Events that a class must gain to move its threshold by 1, so that a few held-out actions cannot move it far."""
_PRICE_FOR_F1 = 0.8
_PRICES = np.geomspace(0.1, 1000, 200)
"""Of a false alarm, in missed actions."""


@dataclass(frozen=True)
class Thresholds:
    """The fitted thresholds, and what they gave on the held-out subjects."""

    by_label: dict[str, float]
    recall: float
    false_alarms_an_hour: float

    def applied_to(self, profile: LiveProfile) -> LiveProfile:
        fitted = {label: replace(profile.actions[label], threshold=value) for label, value in self.by_label.items()}
        return replace(profile, actions=profile.actions | fitted)


def fit_thresholds(model: Model, dataset: Dataset, held: Sequence[int], false_alarms: float | None) -> Thresholds:
    """For the best F1 on the clips at `held`, or for the most actions found within `false_alarms` an hour."""
    assert model.config.live
    # A threshold that the user set is kept.
    labels = [label for label, action in model.config.live.actions.items() if action.threshold == THRESHOLD]
    recognizer = from_function(manifest_of(model.config), _remembering(model.logits), InputOptions(check_input=False))
    recordings = [replace(one, frames=list(one.frames)) for one in _held_out(dataset, held, recognizer.live())]
    found, false = np.zeros((2, len(_TRIED), len(labels)))
    for row, threshold in enumerate(_TRIED.tolist()):
        report = score_events(recognizer.live(threshold=threshold), recordings)
        for event in report.outcomes:
            if event.source == "event" and event.label in labels:
                (found if event.matched else false)[row, labels.index(event.label)] += 1
    rows = choose(found, false, None if false_alarms is None else false_alarms * report.hours)
    hits, alarms = (float(counts[rows, np.arange(len(rows))].sum()) for counts in (found, false))
    if false_alarms is not None and (alarms > false_alarms * report.hours or false_alarms * report.hours < 3):
        message = "%.0f held-out minutes, with %d false alarms, cannot confirm %g an hour: measure with `edgegcn eval`"
        _log.warning(message, 60 * report.hours, alarms, false_alarms)
    by_label = dict(zip(labels, _TRIED[rows].tolist(), strict=True))
    return Thresholds(by_label, hits / max(report.actions, 1), alarms / report.hours)


def choose(found: NDArray[np.float64], false: NDArray[np.float64], most_false: float | None) -> NDArray[np.intp]:
    """Each class's best row of counts [threshold, class], at the lowest price that keeps to `most_false` in all."""
    for price in [_PRICE_FOR_F1] if most_false is None else _PRICES:
        rows = (found - price * false - _EVIDENCE_NEEDED * np.abs(_TRIED - THRESHOLD)[:, None]).argmax(axis=0)
        if most_false is not None and false[rows, np.arange(len(rows))].sum() <= most_false:
            break
    return rows


def _held_out(dataset: Dataset, held: Sequence[int], live: LiveRecognizer) -> list[Untrimmed]:
    """The recordings that are wholly held out, or else the held-out clips, joined."""
    model, info, chosen = live.manifest, dataset.info, set(held)
    assert model.fps
    learnt = {clip.recording for index, clip in enumerate(info.clips) if index not in chosen}
    if numbers := {number for index in held if (number := info.clips[index].recording) is not None} - learnt:
        return list(stored(LabelledClips(dataset, held, model.clip, model.labels), numbers, model.background))
    some = held[:: 1 + len(held) // _MOST_CLIPS]
    return list(joined(LabelledClips(dataset, some, model.clip, model.labels), live, model.fps))


def _remembering(logits: Callable[[Sequence[Floats]], Floats]) -> Callable[[Floats], Floats]:
    """Every threshold sees nearly the same windows, so the network need score each only once."""
    known: dict[int, Floats] = {}

    def remembered(windows: Floats) -> Floats:
        keys = [hash(window.tobytes()) for window in windows]
        if new := [row for row, key in enumerate(keys) if key not in known]:
            known.update(zip([keys[row] for row in new], logits(list(windows[new])), strict=True))
        return np.stack([known[key] for key in keys])

    return remembered
