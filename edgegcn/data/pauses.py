"""Generated pauses, which turn trimmed clips into continuous motion.

Motion is [frames, joints, channels] or [persons, frames, joints, channels], and a pose is the same without frames.
"""

from collections.abc import Sequence

import numpy as np

from edgegcn.skeleton.clips import Floats, blend, resample

SENSOR_NOISE = 0.002
"""As a share of a person's size: about 3 mm."""
_FRAMES_A_DRIFT = 12


def pause(before: Floats, after: Floats, frames: int, random: np.random.Generator) -> Floats:
    """Hold the pose `before`, ease into `after` over a random stretch, and hold that."""
    start, end = np.sort(random.uniform(0, frames, 2))
    share = np.clip((np.arange(frames) - start) / max(end - start, 1e-3), 0, 1).astype(np.float32)[:, None, None]
    return blend(before[..., None, :, :], after[..., None, :, :], share * share * (3 - 2 * share))


def with_flicker(still: Floats, clip: Floats, random: np.random.Generator) -> Floats:
    """Replay a real clip's confidences and lost joints, or a network would know a pause by its steady confidence."""
    length = clip.shape[-3]
    replayed = clip[..., (random.integers(length) + np.arange(still.shape[-3])) % length, :, -1:]
    flickering = np.concatenate([still[..., :-1], replayed], axis=-1) * ((replayed > 0) & (still[..., -1:] > 0))
    return np.where(flickering.any(axis=(-2, -1), keepdims=True), flickering, still)


def with_noise(motion: Floats, dimensions: int, level: float, random: np.random.Generator) -> Floats:
    """Add an estimator's jitter and slow drift, and a body's sway, each of about `level` times the person's size."""
    if motion.ndim == 4:
        return np.stack([with_noise(person, dimensions, level, random) for person in motion])
    seen = motion.any(axis=2, keepdims=True)
    if not seen.any():
        return motion
    frames, joints = motion.shape[:2]
    pose = motion[seen.sum(axis=(1, 2)).argmax()]
    size = np.ptp(pose[pose.any(axis=1), :dimensions], axis=0).max()
    knots = frames // _FRAMES_A_DRIFT + 2
    slow = random.normal(size=(1, knots, joints, dimensions)) + random.normal(size=(1, knots, 1, dimensions))
    jitter = random.standard_normal((frames, joints, dimensions), np.float32)
    noisy = motion.copy()
    noisy[..., :dimensions] += (jitter + resample(slow.astype(np.float32), frames)[0] / 2) * (level * size) * seen
    return noisy


def join(
    clips: Sequence[Floats], pauses: Sequence[int], random: np.random.Generator, confidence: bool = False
) -> tuple[Floats, list[tuple[int, int]]]:
    """Put a pause of so many frames before, between and after `clips`. Also gives each clip's first and last frame."""
    firsts, lasts = ([clip[..., frame, :, :] for clip in clips] for frame in (0, -1))
    befores, afters = [firsts[0], *lasts], [*firsts, lasts[-1]]
    parts, spans, length = [], [], 0
    for index, (before, after, frames) in enumerate(zip(befores, afters, pauses, strict=True)):
        still = pause(before, after, frames, random)
        parts.append(with_flicker(still, clips[max(index - 1, 0)], random) if confidence else still)
        length += frames
        if index < len(clips):
            parts.append(clips[index])
            spans.append((length, length + clips[index].shape[-3] - 1))
            length += clips[index].shape[-3]
    return np.concatenate(parts, axis=-3), spans


def actors(clip: Floats, most: int) -> Floats:
    """The `most` persons that a clip [persons, frames, ...] shows most, without the frames that show none of them.

    They are in order of x, so that two people do not change places in the pause between two clips.
    """
    shown = np.asarray(clip.any(axis=(2, 3)))
    persons = np.argsort(-shown.sum(axis=1), kind="stable")[:most]
    if len(persons) > 1:
        x = clip[persons, ..., 0]
        persons = persons[np.argsort(x.sum(axis=(1, 2)) / np.maximum(np.count_nonzero(x, axis=(1, 2)), 1))]
    frames = shown[persons].any(axis=0)
    return clip if len(clip) == 1 and frames.all() else clip[persons][:, frames]


def main_person(clip: Floats) -> Floats:
    """The one person that a clip [persons, frames, ...] shows most, as [frames, joints, channels]."""
    return actors(clip, 1)[0]
