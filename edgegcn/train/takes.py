"""Takes: stretches of continuous motion with a label for each frame, from which live windows are cut."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgegcn.data.pauses import actors, pause, with_flicker
from edgegcn.data.store import Dataset
from edgegcn.live_profile import Action
from edgegcn.models.config import ModelConfig
from edgegcn.skeleton.clips import Floats
from edgegcn.train.excursion import excursion
from edgegcn.train.profile import clip_seconds

UNLEARNT = -1
"""The label of a frame that no window may be about."""
FLICKERING = 0.6
"""The share of pauses that replay a clip's confidences. Some estimators' are steady on a still person."""

_LONGEST_GAP = 1.0
"""Seconds. The runtime starts a new track after a longer absence."""
_PAUSES, _REPETITION_PAUSES = (0.1, 1.2), (0.0, 0.15)
"""In windows."""
_REPEATED, _SLOWED, _HELD = 0.5, 0.3, 0.15
"""The shares of out-and-back actions that are repeated at once, performed slowly, and held at their furthest."""
_SPEED_SPREAD, _MOST_SLOWING, _LONGEST_HOLD = 0.2, 2.5, 0.5
_NEWCOMER, _IDLE_NEIGHBOUR = 0.2, 0.15
"""The chances that a take's past ends at any one clip, and that a clip beside it is one of background."""
_AT_REST = 0.2
"""Until an out-and-back action has gone this far, and after it is this near again, it is background."""
_BETWEEN_REPETITIONS = 0.15
"""Seconds of background on either side of the moment at which a recorded action starts again."""


@dataclass(frozen=True)
class Take:
    times: NDArray[np.float64]
    motion: Floats
    """[persons, frames, joints, channels]"""
    labels: NDArray[np.int64]


def action_of(config: ModelConfig, label: int) -> Action:
    """A class that the profile leaves out, as it does the background, takes two people if any class does."""
    assert config.live
    return config.live.actions.get(
        config.labels[label], Action(persons=2 if config.live.settings["pair_distance"] else 1)
    )


def recorded_takes(dataset: Dataset, number: int, learnt: Sequence[bool], config: ModelConfig) -> Iterator[Take]:
    """A recording's takes: each person's, and each acting pair's. `learnt` says which of its intervals may be."""
    assert config.live
    times, motion = dataset.recording(number)
    listed = sorted(zip(dataset.info.recordings[number].intervals, learnt, strict=True), key=lambda one: one[0].start)
    intervals = [interval for interval, _ in listed]
    groups = [
        tuple(sorted(one.persons[: action_of(config, one.label).persons])) if is_learnt else ()
        for one, is_learnt in listed
    ]
    alone = [(slot,) for slot in range(len(motion)) if any(one.persons == 1 for one in config.live.actions.values())]
    main_pair = [(0, 1)] if len(motion) > 1 and config.live.settings["pair_distance"] else []
    background = config.labels.index(config.background)
    for group in filter(None, dict.fromkeys(groups + alone + main_pair)):
        labels = np.full(len(times), background)
        ends: dict[int, float] = {}
        for interval, own in zip(intervals, groups, strict=True):
            inside = (times >= interval.start) & (times <= interval.end)
            if own == group:
                labels[inside] = interval.label
                if interval.start - ends.get(interval.label, -np.inf) < 2 * _BETWEEN_REPETITIONS:
                    labels[np.abs(times - interval.start) < _BETWEEN_REPETITIONS] = background
                ends[interval.label] = interval.end
            elif set(group) & set(interval.persons):
                labels[inside] = UNLEARNT
        poses = motion[list(group)]
        seen = np.flatnonzero(poses.any(axis=(2, 3)).all(axis=0))
        for frames in np.split(seen, np.flatnonzero(np.diff(times[seen]) > _LONGEST_GAP) + 1):
            if len(frames) > 1:
                yield Take(times[frames], poses[:, frames], labels[frames])


class Rehearsal:
    """Generates a take around one clip: other clips before it and one after it, with pauses between them."""

    def __init__(self, dataset: Dataset, indices: Sequence[int], config: ModelConfig) -> None:
        assert config.live and config.fps
        self._dataset, self._config, self._fps = dataset, config, config.fps
        self._window, self._background = config.live.settings["window"], config.labels.index(config.background)
        self._seconds = clip_seconds(dataset.info)
        self.idle_clips = [index for index in indices if dataset.info.clips[index].label == self._background]
        self._neighbours: dict[tuple[str | None, int], list[int]] = {}
        for index in indices:
            self._neighbours.setdefault(self._kind(index), []).append(index)

    def take(self, index: int, random: np.random.Generator) -> tuple[Take, float, float]:
        """Also gives the times at which the clip starts and ends."""
        returns = action_of(self._config, self._dataset.info.clips[index].label).returns
        slowing = _MOST_SLOWING ** random.random() if returns and random.random() < _SLOWED else 1
        own = self._performance(index, slowing, random)
        follows, is_followed = (returns and random.random() < _REPEATED for _ in range(2))
        parts, past = [own], 0.0
        while len(parts) == 1 or (past < self._window / 2 and random.random() > _NEWCOMER):
            other, seconds = self._neighbour(index, own, slowing if follows else None, random)
            parts = [other, self._pause(other, parts[0], seconds, random), *parts]
            past += other.times.sum() + seconds
        first = sum(len(part.times) for part in parts[:-1])
        other, seconds = self._neighbour(index, own, slowing if is_followed else None, random)
        parts += [self._pause(own, other, seconds, random), other]
        times = np.concatenate([part.times for part in parts]).cumsum()
        motion = np.concatenate([part.motion for part in parts], axis=1)
        take = Take(times, motion, np.concatenate([part.labels for part in parts]))
        return take, times[first], times[first + len(own.times) - 1]

    def motion(self, index: int) -> Floats:
        """The persons who perform a clip."""
        persons = action_of(self._config, self._dataset.info.clips[index].label).persons
        return actors(self._dataset.keypoints(index), persons)

    def _kind(self, index: int) -> tuple[str | None, int]:
        clip = self._dataset.info.clips[index]
        return clip.subject, min(clip.persons, action_of(self._config, clip.label).persons)

    def _neighbour(
        self, index: int, own: Take, slowing: float | None, random: np.random.Generator
    ) -> tuple[Take, float]:
        """A clip to go beside `own`, and the seconds of the pause between. With a `slowing`, it is a repetition."""
        if slowing:
            pause = slowing * self._window * random.uniform(*_REPETITION_PAUSES)
            return self._performance(index, slowing, random), pause
        is_idle = self.idle_clips and random.random() < _IDLE_NEIGHBOUR
        others = self.idle_clips if is_idle else self._neighbours[self._kind(index)]
        other = self._performance(others[random.integers(len(others))], 1, random)
        return other if len(other.motion) == len(own.motion) else own, self._window * random.uniform(*_PAUSES)

    def _performance(self, index: int, slowing: float, random: np.random.Generator) -> Take:
        """A clip at a speed of its own. Until the parts are joined, `times` holds each frame's duration."""
        motion, label = self.motion(index), self._dataset.info.clips[index].label
        frames = motion.shape[1]
        step = self._seconds[index] / self._dataset.info.clips[index].frames
        steps = np.full(frames, slowing * step * np.exp(random.uniform(-_SPEED_SPREAD, _SPEED_SPREAD)))
        labels = np.full(frames, label)
        if action_of(self._config, label).returns:
            progress = excursion(motion[0, ..., : self._config.dimensions])
            if len(away := np.flatnonzero(progress >= _AT_REST)):
                labels[: away[0]] = labels[away[-1] + 1 :] = self._background
            if random.random() < _HELD:
                steps[progress.argmax()] += self._window * random.uniform(0, _LONGEST_HOLD)
        return Take(steps, motion, labels)

    def _pause(self, before: Take, after: Take, seconds: float, random: np.random.Generator) -> Take:
        frames = round(seconds * self._fps)
        still = pause(before.motion[:, -1], after.motion[:, 0], frames, random)
        if frames and self._config.confidence and random.random() < FLICKERING:
            still = with_flicker(still, before.motion, random)
        return Take(np.full(frames, 1 / self._fps), still, np.full(frames, self._background))
