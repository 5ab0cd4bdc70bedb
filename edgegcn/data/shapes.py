"""Bringing a file's poses into the shape [poses, joints, channels], where that takes more than a reshape."""

from dataclasses import replace

import numpy as np

from edgegcn.data.recording import Recording, from_slots
from edgegcn.errors import InputError
from edgegcn.skeleton.layout import Layout, built_in
from edgegcn.skeleton.names import joint_key

_CHANNELS = (2, 3, 4)
_BODY_FIRST = {
    26: "coco-17",
    133: "coco-17",
    136: "coco-17",
    501: "mediapipe-33",
    543: "mediapipe-33",
    553: "mediapipe-33",
}
"""Halpe, COCO-WholeBody and MediaPipe Holistic, by their numbers of joints, with the layout of their body joints."""
_HOLISTIC_VALUES = (258, 1662, 1692)
"""The pose's 33 x, y, z and visibility, then x, y and z for the hands, or for the face and hands."""
_FACE, _HAND = 468, 21


def reshaped(recording: Recording, declared: Layout | None, wanted: Layout | None = None) -> Recording:
    """Return the recording with its axes in order, and with only the body of a whole-body skeleton.

    `declared` is the layout that the user gives for the file, and `wanted` that of the model or dataset.
    """
    if recording.axes_unsure and (layout := declared or wanted):
        recording = _frames_first(recording, len(layout))
    if recording.poses.ndim == 2 and (layout := declared or wanted):
        recording = _without_leading_clock(recording, len(layout))
    if declared is not None and recording.bare and recording.length == len(recording.poses):
        recording = _joints_gathered(recording, len(declared))
    return _body_of(recording, declared, wanted)


def _frames_first(recording: Recording, joints: int) -> Recording:
    poses = recording.poses
    sizes = [joints] if poses.ndim == 3 else [joints * channels for channels in _CHANNELS]
    if poses.shape[1] in sizes or len(poses) not in sizes:
        return recording
    turned = from_slots(poses.swapaxes(0, 1)[None])
    return replace(recording, poses=turned.poses, frames=turned.frames, length=turned.length, tracks=turned.tracks)


def _without_leading_clock(recording: Recording, joints: int) -> Recording:
    """One value too many on each line, of which the first always rises, is a frame number or a time."""
    count = len(recording.poses)
    if (recording.poses.shape[1] - 1) / joints not in _CHANNELS or count < 3 or count != recording.length:
        return recording
    first = recording.poses[:, 0].astype(np.float64)
    if not (np.isfinite(first).all() and ((steps := np.diff(first)) > 0).all()):
        return recording
    recording = replace(recording, poses=recording.poses[:, 1:])
    if recording.times is None and np.median(steps) < 1:
        return replace(recording, times=first, notes=(*recording.notes, "took the first value for the time"))
    return replace(recording, notes=(*recording.notes, "ignored the first value, which only counts up"))


def _joints_gathered(recording: Recording, joints: int) -> Recording:
    """A table of nothing but coordinates, with a line for each joint."""
    values = recording.poses[0].size
    if values not in _CHANNELS or values >= 2 * joints or recording.length == 1:
        return recording
    length, rest = divmod(recording.length, joints)
    if rest:
        raise InputError(f"expected {joints} lines a frame, one for each joint; got {recording.length:,} lines in all")
    times = None if recording.times is None else recording.times[::joints]
    poses, frames = recording.poses.reshape(length, joints, values), np.arange(length)
    return replace(recording, poses=poses, frames=frames, length=length, tracks=None, ids=(), numbers=None, times=times)


def _body_of(recording: Recording, declared: Layout | None, wanted: Layout | None) -> Recording:
    poses = recording.poses
    if poses.ndim == 2 and poses.shape[1] in _HOLISTIC_VALUES:
        poses = poses[:, : 33 * 4].reshape(-1, 33, 4)
        if (poses[..., 3] < 0).any() or (poses[..., 3] > 1).any():
            raise InputError("expected MediaPipe Holistic's values to start with the pose's x, y, z and visibility")
        return _named(replace(recording, confidence=True), poses, "mediapipe-33")
    if poses.ndim == 2:
        counts = [count for count in _BODY_FIRST if count > 100 and poses.shape[1] / count in _CHANNELS]
        poses = poses.reshape(len(poses), counts[0], -1) if counts else poses
    count = poses.shape[1]
    if poses.ndim != 3 or count not in _BODY_FIRST or any(one and len(one) == count for one in (declared, wanted)):
        return recording
    body = built_in(_BODY_FIRST[count])
    if recording.joints is not None:
        # Named joints map by their names, so all of them stay. The body's layout is only the one to store.
        same = list(map(joint_key, recording.joints[: len(body)])) == list(map(joint_key, body.joints))
        return replace(recording, layouts=(body.name,)) if same else recording
    if count == 26 and recording.layouts is None and (declared is None or declared.name != body.name):
        return recording  # Other skeletons have 26 joints too, so only an estimator's file is surely Halpe's.
    if count == 543 and 2 * _spread(poses[:, :_FACE]) < _spread(poses[:, _FACE + _HAND : -_HAND]):
        poses = poses[:, _FACE + _HAND :]  # Google's own data sets order it face, left hand, pose, right hand.
    return _named(recording, poses[:, : len(body)], body.name)


def _named(recording: Recording, poses: np.ndarray, layout: str) -> Recording:
    return replace(recording, poses=poses, joints=tuple(built_in(layout).joints), layouts=(layout,))


def _spread(poses: np.ndarray) -> float:
    """The usual height of a group of joints."""
    heights = np.ptp(np.nan_to_num(poses[..., 1]), axis=1)
    return float(np.median(heights[heights > 0])) if heights.any() else 0.0
