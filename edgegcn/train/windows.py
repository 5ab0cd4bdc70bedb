"""Training for live use: windows of continuous motion, each labelled by what happens `lookahead` before its end."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edgegcn.data.pauses import with_flicker, with_noise
from edgegcn.data.store import Dataset
from edgegcn.models.config import ModelConfig
from edgegcn.skeleton.clips import Floats, fit_clip, poses_at
from edgegcn.train.takes import FLICKERING, UNLEARNT, Rehearsal, Take, recorded_takes
from edgegcn.train.unknown_motion import UnknownMotion

_FROM_CLIPS = {"trimmed": 0.2, "rehearsed": 0.52, "pause": 0.1, "frozen": 0.05, "unknown": 0.13}
_FROM_RECORDINGS = {"trimmed": 0.06, "rehearsed": 0.12, "recorded": 0.47, "gap": 0.29, "frozen": 0.02, "unknown": 0.04}
"""The shares of a batch. Some rows stay trimmed clips, so that the model still classifies those."""
_RECORDED_UNKNOWN = 0.5
"""The share of unknown movement that comes from the dataset's own background clips, if it has some."""
_SPEED_SPREAD = 0.25
_MARGIN = 0.1
"""In windows. A window around an action may be about a moment this far outside it."""
_MOST_NOISE = 0.012
_HIDDEN_JOINTS, _HIDDEN_LIMBS, _MOST_JOINTS_HIDDEN = 0.1, 0.15, 0.25
_LEGS, _ARM = "knee|ankle|foot|toe|heel", "elbow|wrist|hand|thumb|index|pinky"
_LIMBS = (_LEGS, _LEGS, f"hip|{_LEGS}", f"left.*({_ARM})", f"right.*({_ARM})")
_MOTION_IN_VIEW = 0.7
"""A limb is not hidden if the other joints move less than this beside it, since it then carries the action."""


class LiveWindows:
    """Cuts windows from the clips at `indices`, and from their recordings and those in which nothing happens."""

    def __init__(self, dataset: Dataset, indices: Sequence[int], config: ModelConfig) -> None:
        assert config.live and config.fps
        self._wanted, self._background = config.clip_format, config.labels.index(config.background)
        self._window, self._lookahead = config.live.settings["window"], config.live.lookahead
        at_own_rate = max(2, min(config.frames, round(self._window * config.fps) + 1))
        self._samples = config.frames if self._wanted.fit == "resample" else at_own_rate
        self._rehearsal = Rehearsal(dataset, indices, config)
        self._idle_clips = self._rehearsal.idle_clips
        self._unknown = UnknownMotion(config.layout, config.dimensions)
        names = [name.lower() for name in config.layout.joints]
        self._limbs = np.array([[bool(re.search(limb, name)) for name in names] for limb in _LIMBS])

        self._stretches: dict[int, list[tuple[Take, float, float]]] = defaultdict(list)
        for number, learnt in _recordings_of(dataset, indices).items():
            for take in recorded_takes(dataset, number, learnt, config):
                for frames in np.split(np.arange(len(take.labels)), np.flatnonzero(np.diff(take.labels)) + 1):
                    start, end = take.times[frames[[0, -1]]]
                    self._stretches[take.labels[frames[0]]].append((take, start, end))
        self._gap_ends = np.cumsum([end - start for _, start, end in self._stretches[self._background]])

    def mix_into(
        self, keypoints: Floats, labels: NDArray[np.int64], indices: NDArray[np.intp], random: np.random.Generator
    ) -> None:
        """Replace most of a batch of the trimmed clips at `indices` with windows."""
        shares = _FROM_RECORDINGS if len(self._gap_ends) else _FROM_CLIPS
        kinds = random.choice(list(shares), len(indices), p=list(shares.values()))
        for row, (index, kind) in enumerate(zip(indices.tolist(), kinds.tolist(), strict=True)):
            if kind == "trimmed":
                continue
            window, label = self._window_of(kind, index, labels[row], random)
            if label != UNLEARNT and window.any():
                fitted = fit_clip(self._degraded(window, label != self._background, random), self._wanted)
                keypoints[row, : len(fitted)], keypoints[row, len(fitted) :], labels[row] = fitted, 0, label

    def _window_of(self, kind: str, index: int, label: int, random: np.random.Generator) -> tuple[Floats, int]:
        if kind == "unknown" and self._idle_clips and random.random() < _RECORDED_UNKNOWN:
            kind, index = "rehearsed", self._idle_clips[random.integers(len(self._idle_clips))]
        if kind in ("frozen", "unknown"):
            still = self._frozen(index, random)
            if kind == "unknown":
                still = np.stack([self._unknown(person, random) for person in still])
            return still, self._background
        if kind == "gap":
            gap = np.searchsorted(self._gap_ends, random.uniform(0, self._gap_ends[-1]))
            take, start, end = self._stretches[self._background][gap]
        elif kind == "recorded" and (stretches := self._stretches[label]):
            take, start, end = stretches[random.integers(len(stretches))]
        else:
            take, start, end = self._rehearsal.take(index, random)
        if kind == "pause":
            outside = random.uniform(0, self._window / 2)
            return self._cut(take, start - outside if random.random() < 0.5 else end + outside, random)
        margin = _MARGIN * self._window
        return self._cut(take, random.uniform(start - margin, end + margin), random)

    def _cut(self, take: Take, moment: float, random: np.random.Generator) -> tuple[Floats, int]:
        """The window about `moment`, and its label. As in the runtime, a take's first and last poses are held."""
        offsets = (np.linspace(-1, 0, self._samples) + self._lookahead) * self._window
        times = moment + offsets * np.exp(random.uniform(-_SPEED_SPREAD, _SPEED_SPREAD))
        positions = np.interp(np.append(times, moment), take.times, np.arange(len(take.times)))
        return poses_at(take.motion, positions[:-1]), take.labels[round(positions[-1])]

    def _frozen(self, index: int, random: np.random.Generator) -> Floats:
        """Holding still is not an action, whatever the pose."""
        clip = self._rehearsal.motion(index)
        frame = (0, -1, int(random.integers(clip.shape[1])))[random.integers(3)]
        still = np.repeat(clip[:, [frame]], self._samples, axis=1)
        return with_flicker(still, clip, random) if self._wanted.confidence and random.random() < FLICKERING else still

    def _degraded(self, window: Floats, is_action: bool, random: np.random.Generator) -> Floats:
        """Actions get the same noise and occlusions as pauses, so that neither says anything about the label."""
        dimensions, chance = self._wanted.dimensions, random.random()
        window = with_noise(window, dimensions, _MOST_NOISE * random.random() ** 3, random)
        if chance >= _HIDDEN_JOINTS + _HIDDEN_LIMBS:
            return window
        persons, frames, joints = window.shape[:3]
        if chance < _HIDDEN_JOINTS:
            hidden = random.choice(joints, 1 + int(random.random() * _MOST_JOINTS_HIDDEN * joints))
        else:
            hidden = self._limbs[random.integers(len(self._limbs))]
            motion = window[..., :dimensions].std(axis=1).max(axis=(0, 2))
            if is_action and motion[~hidden].max(initial=0) < _MOTION_IN_VIEW * motion.max():
                return window
        start, end = (0, frames) if random.random() < 0.6 else np.sort(random.integers(0, frames + 1, 2))
        occluded = window.copy()
        occluded[random.integers(persons), start:end, hidden] = 0
        return occluded if occluded.any() else window


def _recordings_of(dataset: Dataset, indices: Sequence[int]) -> dict[int, list[bool]]:
    """The training recordings that are not wholly held out, each with which of its clips are among `indices`."""
    info, chosen = dataset.info, set(indices)
    found = {number: list[bool]() for number, recording in enumerate(info.recordings) if recording.split == "train"}
    for index, clip in enumerate(info.clips):
        if clip.recording in found:
            found[clip.recording].append(index in chosen)
    return {number: learnt for number, learnt in found.items() if any(learnt) or not learnt}
