"""Untrimmed recordings made from a dataset's trimmed clips, with generated pauses between them."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from edgegcn.data.pauses import SENSOR_NOISE, actors, join, with_noise
from edgegcn.data.persons import Frame
from edgegcn.evaluate.clips import LabelledClips
from edgegcn.evaluate.events import Span, Untrimmed
from edgegcn.runtime.live.recognizer import LiveRecognizer
from edgegcn.skeleton.clips import Floats

PAUSE_SECONDS = (1, 3)
_CLIPS_A_RECORDING, _SIDE_BY_SIDE = 200, 32


def joined(clips: LabelledClips, live: LiveRecognizer, fps: float) -> Iterator[Untrimmed]:
    """Each subject's clips in a seeded random order.

    Recordings run side by side, as tracks, to share batches. They cannot where `live` would pair them up.
    """
    pairs = live.settings.pair_distance > 0
    by_subject, random = defaultdict(list), np.random.default_rng(0)
    for position in random.permutation(len(clips.indices)).tolist():
        clip = clips.dataset.info.clips[clips.indices[position]]
        by_subject[clip.subject, min(clip.persons, 2) if pairs else 1].append(position)
    groups = [(part, most) for (_, most), own in by_subject.items() for part in _parts(own, _CLIPS_A_RECORDING)]
    for together in _parts(groups, 1 if pairs else min(_SIDE_BY_SIDE, live.settings.max_tracks)):
        motions, actions, frames = list[Floats](), [], 0
        for positions, most in together:
            performances = [actors(clips.keypoints(position), most) for position in positions]
            pauses = (random.uniform(*PAUSE_SECONDS, len(positions) + 1) * fps).astype(int).tolist()
            motion, spans = join(performances, pauses, random, clips.wanted.confidence)
            noisy = with_noise(motion, clips.wanted.dimensions, SENSOR_NOISE, random)
            for position, (first, last) in zip(positions, spans, strict=True):
                noisy[:, first : last + 1] = motion[:, first : last + 1]  # A recorded clip has its own noise.
                if (label := clips.names[clips.labels[position]]) != live.manifest.background:
                    actions.append(Span(None if pairs else len(motions), label, first / fps, last / fps))
            motions += list(noisy)
            frames += noisy.shape[1]
        yield Untrimmed(_side_by_side(motions, fps), actions, frames / fps)


def _parts(items: list, most: int) -> list[list]:
    return [items[start : start + most] for start in range(0, len(items), most)]


def _side_by_side(motions: list[Floats], fps: float) -> Iterator[Frame]:
    for frame in range(max(map(len, motions))):
        yield frame / fps, {track: motion[frame] for track, motion in enumerate(motions) if frame < len(motion)}
