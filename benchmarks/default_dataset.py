"""The default model's dataset: python -m benchmarks.default_dataset IRDS_DATASET MOTION_FOLDER OUT

It is IRDS, plus clips of everyday motion capture as the class `background`, moved onto the bodies of IRDS's training
subjects so that only the movement tells them apart.
"""

import argparse
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from edgegcn.data.store import ClipInfo, Dataset, write_dataset
from edgegcn.motion import capture
from edgegcn.skeleton.clips import Floats
from edgegcn.skeleton.layout import Layout, built_in

KINECT, COCO = built_in("ntu-25"), built_in("coco-17")
CLIPS, FRAMES = 500, 120
_EXERCISES = re.compile(r"range of motion|stretch|exercis|abduction|scaption|shoulder|\barms?\b|leg raise|lunge", re.I)
"""Trials that may hold one of the model's own gestures."""
_UPRIGHT_FROM = 0.45
"""A cosine. A lying pose would teach the input check that any axis may be up."""


def on_kinect_body(poses: np.ndarray, body: Floats) -> Floats:
    """Captured `poses` [frames, 17, 3], with z up, as the Kinect pose `body` [25, 3] would perform them from its place.

    Limbs keep their lengths and take the captured directions. The trunk turns as one piece.
    """
    poses = poses[..., [1, 2, 0]]
    across = np.diff(poses[0, [COCO.index("left_shoulder"), COCO.index("right_shoulder")]], axis=0)[0] * [1, 0, 1]
    across /= np.linalg.norm(across)
    poses = poses @ np.stack([across, [0, 1, 0], np.cross(across, [0, 1, 0])], axis=1)  # Facing the camera at first.
    turns = _trunk_axes(body[None], KINECT).swapaxes(1, 2) @ _trunk_axes(poses, COCO)
    bones = body - body[KINECT.bone_parents]
    moved = bones @ turns
    limbs = {"elbow": "elbow", "wrist": "wrist", "hand": "wrist", "knee": "knee", "ankle": "ankle"}
    for joint, name in enumerate(KINECT.joints):
        side, _, part = name.partition("_")
        if part in limbs:
            end = COCO.index(f"{side}_{limbs[part]}")
            direction = _unit(poses[:, end] - poses[:, COCO.bone_parents[end]])
            moved[:, joint] = direction * np.linalg.norm(bones[joint])
    joints = np.array(KINECT.chains) @ moved
    hips = poses[:, [COCO.index("left_hip"), COCO.index("right_hip")]].mean(axis=1, keepdims=True)
    return (joints - joints[:, :1] + hips - hips[0] + body[0]).astype(np.float32)


def _trunk_axes(poses: np.ndarray, layout: Layout) -> np.ndarray:
    """[frames, 3, 3]: across the shoulders, up the trunk, and square to both."""
    left, right, *hips = (
        poses[:, layout.index(f"{side}_{part}")] for part in ("shoulder", "hip") for side in ("left", "right")
    )
    up = _unit(left + right - sum(hips))
    square = _unit(np.cross(right - left, up))
    return np.stack([np.cross(up, square), up, square], axis=1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def unknown_clips(trials: Sequence[capture.Trial], irds: Dataset, count: int) -> Iterator[Floats]:
    """Upright stretches of other movement, each on the first pose of a random training clip."""
    random, bodies = np.random.default_rng(0), irds.indices("train")
    trials = [trial for trial in trials if len(trial.poses) >= FRAMES // 2 and not _EXERCISES.search(trial.description)]
    chances = np.sqrt([len(trial.poses) for trial in trials])
    while count:
        poses = trials[random.choice(len(trials), p=chances / chances.sum())].poses
        start = random.integers(max(len(poses) - FRAMES, 1))
        clip = on_kinect_body(poses[start : start + FRAMES], irds.keypoints(random.choice(bodies))[0, 0])
        if _trunk_axes(clip, KINECT)[:, 1, 1].min() >= _UPRIGHT_FROM:
            count -= 1
            yield clip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("irds", "motion", "out"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    irds = Dataset(arguments.irds)
    info, background = irds.info, len(irds.info.labels)
    items = [(clip, irds.keypoints(index)) for index, clip in enumerate(info.clips)]
    for number, clip in enumerate(unknown_clips(capture.split_trials(arguments.motion)[0], irds, CLIPS)):
        items.append((ClipInfo(f"captured {number}", background, "train", "captured", 1, len(clip)), clip[None]))
    labels, mirrored = (*info.labels, "background"), (*(info.mirrored_labels or ()), background)
    credit = f"{info.credit} {capture.CREDIT}"
    write_dataset(arguments.out, replace(info, labels=labels, mirrored_labels=mirrored, credit=credit), items)


if __name__ == "__main__":
    main()
