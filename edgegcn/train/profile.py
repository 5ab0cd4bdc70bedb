"""The live defaults that follow from a dataset. Thresholds are fitted later, once there is a model."""

import statistics
from collections import defaultdict
from dataclasses import replace

import numpy as np

from edgegcn.data.pauses import main_person
from edgegcn.data.store import Dataset, DatasetInfo
from edgegcn.live_profile import Action, LiveProfile
from edgegcn.models.config import ModelConfig
from edgegcn.skeleton.clips import Floats
from edgegcn.train.excursion import goes_out_and_back

_CLIPS_A_CLASS = 40
_WINDOW = 1.2
"""In lengths of a typical action."""
_LOOKAHEAD, _SHORT_LOOKAHEAD = 0.3, 0.22
_SHORT_SECONDS = 1.2
"""A model with an action this short is scored twice as often, and looks less far ahead."""
_CONFIRMED_AFTER = 0.14
"""The share of its class's typical length that an event must last."""
THRESHOLD = 0.5
_MOST_FRAMES_ADDED = 32
_SEEN_ENOUGH = 0.45
"""Of the joints that training showed. It is a little less than a body without its hips and legs."""
_MOSTLY = 0.7
_PAIR_MARGIN = 1.25


def clip_seconds(info: DatasetInfo) -> list[float]:
    """Each clip's length. A recording's frames may come unevenly, so its clips are timed by their intervals."""
    assert info.fps
    timed = (interval.end - interval.start for recording in info.recordings for interval in recording.intervals)
    return [clip.frames / info.fps if clip.recording is None else next(timed) for clip in info.clips]


def starting_profile(dataset: Dataset, config: ModelConfig, keeps_lookahead: bool) -> LiveProfile:
    """Whatever `config.live` already says is kept. `keeps_lookahead` says that the user chose its lookahead."""
    assert config.action_seconds
    by_label, seconds = defaultdict(list), clip_seconds(dataset.info)
    for index in dataset.indices("train"):
        if (label := config.labels[dataset.info.clips[index].label]) != config.background:
            by_label[label].append(index)
    actions, lengths, distances = {}, [], []
    for label, indices in by_label.items():
        chosen = indices[:: 1 + len(indices) // _CLIPS_A_CLASS]
        clips = [dataset.keypoints(index)[..., : config.dimensions] for index in chosen]
        lengths.append(statistics.median(seconds[index] for index in indices))
        apart = [distance for clip in clips if (distance := _furthest_apart(clip)) is not None]
        is_paired = len(apart) >= _MOSTLY * len(clips)
        returns = sum(goes_out_and_back(main_person(clip)) for clip in clips) >= _MOSTLY * len(clips)
        distances += apart if is_paired else []
        actions[label] = Action(THRESHOLD, round(_CONFIRMED_AFTER * lengths[-1], 2), 1 + is_paired, returns)
    is_short = min(lengths) < _SHORT_SECONDS
    settings = {
        "window": max(_WINDOW * config.action_seconds, 0.1),
        "rate": 10.0 if is_short else 5.0,
        "smoothing": 0.1,
        "min_seen": _SEEN_ENOUGH * config.seen_share,
        "pair_distance": _PAIR_MARGIN * float(np.quantile(distances, 0.98)) if distances else 0.0,
    }
    given = config.live or LiveProfile()
    if not keeps_lookahead:
        given = replace(given, lookahead=_SHORT_LOOKAHEAD if is_short else _LOOKAHEAD)
    rounded = {name: round(value, 3) for name, value in settings.items()}
    return replace(given, settings=rounded | given.settings, actions=actions | given.actions)


def frames_needed(config: ModelConfig) -> int:
    """A window needs about as many frames a second as it gets scores, or a short action falls between them."""
    assert config.live
    needed = 4 * round(config.live.settings["window"] * config.live.settings["rate"] / 4)
    return max(config.frames, min(needed, _MOST_FRAMES_ADDED))


def _furthest_apart(clip: Floats) -> float | None:
    """The greatest distance between the first two persons' centres, in sizes. None if they are never seen together."""
    if len(clip) < 2 or not (together := clip[:2].any(axis=(2, 3)).all(axis=0)).any():
        return None
    pair = clip[:2, together]
    points = np.where(pair.any(axis=3, keepdims=True), pair, np.nan)
    sizes = (np.nanmax(points, axis=2) - np.nanmin(points, axis=2)).max(axis=(0, 2))
    first, second = np.nanmean(points, axis=2)
    return float((np.linalg.norm(first - second, axis=1) / np.maximum(sizes, 1e-9)).max())
