"""Rules that label each frame of captured motion from its 3D geometry. Nobody has checked their intervals."""

import re

import numpy as np
from numpy.typing import NDArray

from edgegcn.motion import motion
from edgegcn.motion.motion import ANKLES, FPS, HIPS, KNEES, SHOULDERS, middle, runs, smoothed

_SITTING = re.compile(r"\bsit|chair|stool", re.IGNORECASE)
_RUNNING = re.compile(r"run|jog", re.IGNORECASE)
_MARGIN = FPS // 3
"""A change of posture starts this many frames before the old posture is left, and ends as long after."""
_LONGEST_CHANGE = 6 * FPS


def label_frames(poses: np.ndarray, description: str) -> NDArray[np.int8]:
    """An index into `LABELS` for each of `poses` [frames, 17, 3]. Later rules override earlier ones."""
    labels = np.full(len(poses), motion.BACKGROUND, np.int8)
    hips, shoulders, knees, ankles = (middle(poses, pair) for pair in (HIPS, SHOULDERS, KNEES, ANKLES))
    floor = poses[..., 2].min(1)
    thighs, shins = poses[:, KNEES] - poses[:, HIPS], poses[:, ANKLES] - poses[:, KNEES]
    leg = np.linalg.norm(thighs[0, 0]) + np.linalg.norm(shins[0, 0])
    # Heights are in legs, so that standing gives the hips a height of 1 on any body.
    hip_height, shoulder_height, knee_height = ((point[:, 2] - floor) / leg for point in (hips, shoulders, knees))
    lean = _degrees_between(shoulders - hips, np.array([0, 0, 1]))
    thigh_lift = _degrees_between(thighs, np.array([0, 0, -1])).min(1)
    knee_bend = _degrees_between(thighs, shins).min(1)
    speed = np.linalg.norm(smoothed(np.gradient(hips[:, :2], axis=0), FPS // 2), axis=1) * FPS
    stride = smoothed(np.linalg.norm(np.gradient(poses[:, ANKLES] - hips[:, None], axis=0), axis=2).mean(1), FPS // 2)

    stepping = (hip_height > 0.75) & (lean < 45) & (speed > 0.3) & (stride * FPS > 0.25)
    labels[_lasting(stepping, FPS)] = motion.WALK
    labels[_lasting(stepping & (speed > (1.3 if _RUNNING.search(description) else 2.2)), FPS // 2)] = motion.RUN

    upright = (hip_height > 0.9) & (lean < 25)
    lying = _lasting((shoulder_height < 0.4) & (hip_height < 0.35) & (lean > 60), FPS // 3)
    unbalanced = np.linalg.norm((ankles - (hips + shoulders) / 2)[:, :2], axis=1) / leg
    seated = (thigh_lift > 50) & (lean < 50) & (speed < 0.25)
    seated = _lasting(seated & (unbalanced > (0.08 if _SITTING.search(description) else 0.45)), FPS // 5)
    near_seat = smoothed(seated, 2 * _MARGIN) > 0
    on_feet = (knee_height > 0.2) & ~near_seat
    labels[_widened((lean > 50) & (hip_height > 0.65) & on_feet)] = motion.BEND
    folded = (hip_height < 0.68) & (knee_bend > 80) & (thigh_lift > 45)
    labels[_widened(folded & (lean < 65) & (speed < 0.4) & on_feet)] = motion.SQUAT

    for start, end in runs(_airborne(floor, hips[:, 2]) & (labels != motion.RUN)):
        labels[max(0, start - _MARGIN) : end + _MARGIN] = motion.JUMP
    _label_changes(labels, upright, seated, motion.SIT_DOWN, motion.STAND_UP)
    raised = upright | seated
    raised[[0, -1]] = shoulder_height[[0, -1]] > 0.7  # Some trials begin or end in a crouch.
    _label_changes(labels, raised, lying, motion.LIE_DOWN, motion.GET_UP)
    return labels


def _label_changes(labels: NDArray[np.int8], high: np.ndarray, low: np.ndarray, down: int, up: int) -> None:
    """Label the frames between a `high` posture and a `low` one."""
    for start, end in runs(~high & ~low):
        if start > 0 and end < len(labels) and high[start - 1] != high[end] and end - start <= _LONGEST_CHANGE:
            labels[max(0, start - _MARGIN) : end + _MARGIN] = down if high[start - 1] else up


def _airborne(lowest: np.ndarray, hip_height: np.ndarray) -> np.ndarray:
    """Both feet are well above where they have just been, and the hips are in free fall."""
    nearby = np.lib.stride_tricks.sliding_window_view(np.pad(lowest, FPS // 2, mode="edge"), FPS + 1)
    acceleration = np.gradient(np.gradient(smoothed(hip_height, 1))) * FPS**2
    return _lasting((lowest - nearby.min(1) > 0.1) & (acceleration < -5), 3)


def _lasting(mask: np.ndarray, frames: int) -> np.ndarray:
    kept = np.zeros_like(mask)
    for start, end in runs(mask):
        kept[start:end] = end - start >= frames
    return kept


def _widened(mask: np.ndarray) -> np.ndarray:
    return smoothed(_lasting(mask, FPS // 6), _MARGIN) > 0


def _degrees_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    cosine = (first * second).sum(-1) / (np.linalg.norm(first, axis=-1) * np.linalg.norm(second, axis=-1))
    return np.degrees(np.arccos(cosine.clip(-1, 1)))
