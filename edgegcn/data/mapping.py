"""Mapping what a file says to the layout, channels and persons that a model or a dataset has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edgegcn import records
from edgegcn.data.identities import checked_identities
from edgegcn.data.joint_names import agreement, by_name, contradiction
from edgegcn.data.persons import main_persons
from edgegcn.data.recording import Recording, require_size
from edgegcn.data.shapes import reshaped
from edgegcn.errors import InputError
from edgegcn.skeleton.clips import MAX_COORDINATE, Floats, PoseFormat, check_clip, without_wild_joints
from edgegcn.skeleton.layout import Layout, built_in, built_in_names, find_layout

CHANNELS = {"xy": (2, False), "xyz": (3, False), "xyc": (2, True), "xyzc": (3, True)}
_ONLY_3D = ("ntu-25", "nw-ucla-20")
_NEVER_GUESSED = ("azure-kinect-32", "openni-15", "utd-mhad-20")
"""Too many other skeletons have as many joints or values."""
_EXTRA_COLUMN = " (if the first column or the last is a label, frame or time, name it in a header)"


@dataclass(frozen=True)
class Declared:
    """What the user says about files that do not say it themselves."""

    layout: Layout | None = None
    channels: str | None = None


def declare(layout: str | None, channels: str | None, model: PoseFormat | None = None) -> Declared:
    """From `--layout` and `--channels`."""
    if channels is not None:
        records.require_known("channels", channels, CHANNELS)
    return Declared(None if layout is None else find_layout(layout, model.layout if model else None), channels)


def clip_of(mapped: Recording, wanted: PoseFormat, persons: int) -> tuple[Floats, int]:
    """From what `map_poses` gives: a checked clip [persons, frames, joints, channels], and how many are left out."""
    if not mapped.arranged:
        clip, left_out = main_persons(mapped, wanted.dimensions, persons)
        return check_clip(clip, wanted), left_out
    clip = check_clip(mapped.poses.reshape(-1, mapped.length, *mapped.poses.shape[1:]), wanted)
    if len(clip) > persons and (present := clip.any(axis=(1, 2, 3)).sum()) > persons:
        raise InputError(f"the clip has {present} persons; expected at most {persons}")
    return clip, 0


def map_poses(recording: Recording, wanted: PoseFormat, declared: Declared, nan_is_missing: bool = False) -> Recording:
    """The same frames and tracks, with FP32 poses in the wanted layout and channels. A missing joint is all zeros."""
    if not len(recording.poses):
        raise InputError("the clip is empty: no frame shows a person; expected at least one")
    recording = reshaped(recording, declared.layout, wanted.layout)
    require_size(recording.length)
    poses = _shaped(recording, wanted, declared)
    sources = _sources(recording, poses.shape[1], wanted.layout, declared.layout)
    dimensions, confidence = _channels(recording, poses.shape[2], declared, wanted)
    if dimensions != wanted.dimensions:
        raise InputError(f"expected {wanted.dimensions}D keypoints, but the file's are {dimensions}D")
    if nan_is_missing:
        poses = without_wild_joints(poses)
    poses = _finite(poses, recording)
    poses = poses.astype(np.float32, copy=False)
    if confidence:
        # Some estimators score a joint that they cannot see below zero. In a bare array, that betrays a z axis.
        if recording.confidence is None and (lowest := poses[..., -1].min()) < 0:
            raise InputError(f"expected a confidence of 0 or more in the last channel, got {lowest:g}")
        seen = (poses[..., -1:] > 0) & poses[..., :-1].any(axis=2, keepdims=True)
        poses = np.where(seen, poses, np.float32(0))[..., : wanted.channels]
    elif wanted.confidence:
        poses = np.concatenate([poses, poses.any(axis=2, keepdims=True)], axis=2)
    poses = _gather(poses, sources)
    mapped = replace(recording, poses=poses, joints=tuple(wanted.layout.joints), confidence=wanted.confidence)
    return checked_identities(mapped, dimensions)


def own_format(recording: Recording, declared: Declared) -> PoseFormat:
    """The format to store a file in when no model says. Asks where none or several fit."""
    recording = reshaped(recording, declared.layout)
    shape, layout = recording.poses.shape[1:], declared.layout or _layout_of(recording, declared.channels)
    channels = shape[1] if len(shape) == 2 else _channels_a_joint(recording, layout)
    return PoseFormat(layout, *_channels(recording, channels, declared, None))


def _layout_of(recording: Recording, channels: str | None) -> Layout:
    """The built-in layout that a file's joint names point to, or else the only usual one of its size."""
    shape, names = recording.poses.shape[1:], recording.joints
    counts = [len(channels)] if channels else [2, 3, 4]

    def fits(layout: Layout) -> bool:
        return len(layout) == shape[0] if len(shape) == 2 else shape[0] in [len(layout) * count for count in counts]

    same_size = [one for one in map(built_in, built_in_names()) if fits(one)]
    if names is not None:
        usual = [built_in(name) for name in recording.layouts or ()]
        complete = [one for one in usual or same_size if all(by_name(names, one))]
        alike = [one for one in same_size if agreement(names, one) >= 0.75 and not contradiction(names, one)]
        found = [one for one in complete if one in alike] or complete[:1] or alike
        return _only(found, f"{len(names)} joints ({', '.join(names[:3])}, ...)")
    if recording.layouts is not None:
        return _only([one for one in same_size if one.name in recording.layouts], _described(recording))

    def is_usual(layout: Layout) -> bool:
        values = shape[1] if len(shape) == 2 else shape[0] // len(layout)
        flat = values == 2 or channels == "xyc"
        return layout.name not in _NEVER_GUESSED and not (flat and layout.name in _ONLY_3D)

    return _only(list(filter(is_usual, same_size)), _described(recording), same_size)


def _shaped(recording: Recording, wanted: PoseFormat, declared: Declared) -> np.ndarray:
    """[poses, joints, channels]. A bare file is in the model's format unless the user says otherwise."""
    poses, layout = recording.poses, declared.layout or wanted.layout
    unsaid = recording.bare and declared.layout is None
    channels = len(declared.channels) if declared.channels else wanted.channels
    if poses.ndim == 2:
        fits = poses.shape[1] == len(layout) * channels
    else:
        fits = poses.shape[1] == len(layout) and (recording.confidence is not None or poses.shape[2] == channels)
    if unsaid and not fits:
        values = f"{len(layout) * channels} values a line: " if poses.ndim == 2 else ""
        raise InputError(
            f"expected {values}{len(layout)} joints ({layout.name}) of {channels} channels; "
            f"got {_described(recording)} (for a file in another format, pass --layout and --channels)"
        )
    return poses if poses.ndim == 3 else poses.reshape(len(poses), len(layout), _channels_a_joint(recording, layout))


def _channels_a_joint(recording: Recording, layout: Layout) -> int:
    channels, rest = divmod(recording.poses.shape[1], len(layout))
    if rest or channels not in (2, 3, 4):
        raise InputError(
            f"expected 2, 3 or 4 values for each of the {len(layout)} joints of {layout.name}; "
            f"got {_described(recording)}{_EXTRA_COLUMN * (rest == 1)}"
        )
    return channels


def _described(recording: Recording) -> str:
    shape = recording.poses.shape
    return f"{shape[1]} values a frame" if len(shape) == 2 else f"{shape[1]} joints of {shape[2]} channels"


def _channels(recording: Recording, count: int, declared: Declared, wanted: PoseFormat | None) -> tuple[int, bool]:
    """The file's dimensions, and whether a confidence follows them."""
    fitting = [name for name in CHANNELS if len(name) == count and recording.confidence in (None, CHANNELS[name][1])]
    if not fitting:
        raise InputError(f"expected 2 or 3 coordinates a joint, and perhaps a confidence; got {count} channels")
    if declared.channels is not None:
        if declared.channels not in fitting:
            raise InputError(f"--channels is {declared.channels}, but the file holds {' or '.join(fitting)}")
        return CHANNELS[declared.channels]
    if len(fitting) == 1:
        return CHANNELS[fitting[0]]
    if wanted is not None and wanted.channels == count:
        return wanted.dimensions, wanted.confidence
    raise InputError("the file does not say whether its third channel is z or a confidence: pass --channels xyz or xyc")


def _sources(recording: Recording, count: int, wanted: Layout, declared: Layout | None) -> list[tuple[int, ...]]:
    """For each wanted joint, the file's joint, or the two that it lies midway between."""
    names, layout = recording.joints, declared
    if names is not None:
        found = by_name(names, wanted)
        if all(found) or (declared is None and (len(wanted) != count or contradiction(names, wanted))):
            return _complete(found, wanted, f"the file, with {count} joints,")
    elif layout is None and recording.layouts is not None:
        layout = _only([one for one in map(built_in, recording.layouts) if len(one) == count], f"{count} joints")
    layout = layout or wanted
    if len(layout) != count:
        raise InputError(f"expected the {len(layout)} joints of {layout.name}; got {count}")
    if names is not None and (reason := contradiction(names, layout)):
        raise InputError(reason)
    if list(layout.joints) == list(wanted.joints):
        return [(joint,) for joint in range(count)]
    return _complete(by_name(tuple(layout.joints), wanted), wanted, f"the file's layout, {layout.name},")


def _only(layouts: list[Layout], described: str, same_size: Sequence[Layout] = ()) -> Layout:
    if len(layouts) > 1:
        raise InputError(f"{described} fit {' and '.join(one.name for one in layouts)}: say which with --layout")
    if not layouts:
        hint = f" ({' and '.join(one.name for one in same_size)} would fit)" if same_size else ""
        raise InputError(
            f"no built-in layout is known to have these {described}: pass --layout, with a name{hint} or with a YAML "
            "file that gives a centre and each joint's parent, as in {centre: hip, joints: {hip: hip, knee: hip}}"
        )
    return layouts[0]


def _complete(found: list[tuple[int, ...]], wanted: Layout, source: str) -> list[tuple[int, ...]]:
    if lacking := [joint for joint, sources in zip(wanted.joints, found, strict=True) if not sources]:
        raise InputError(f"expected {len(wanted)} joints ({wanted.name}), but {source} lacks {', '.join(lacking)}")
    return found


def _gather(poses: Floats, sources: list[tuple[int, ...]]) -> Floats:
    if sources == [(joint,) for joint in range(poses.shape[1])]:
        return poses
    first, second = poses[:, [ends[0] for ends in sources]], poses[:, [ends[-1] for ends in sources]]
    return (first + second) / 2 * (first.any(axis=2, keepdims=True) & second.any(axis=2, keepdims=True))


def _finite(poses: np.ndarray, recording: Recording) -> np.ndarray:
    """NaN marks a joint that was not seen. Infinite and absurd numbers are errors."""
    if float(poses.min()) >= -MAX_COORDINATE and float(poses.max()) <= MAX_COORDINATE:
        return poses
    poses = np.where(np.isnan(poses).any(axis=2, keepdims=True), 0, poses)
    if (wild := np.abs(poses.astype(np.float64)) > MAX_COORDINATE).any():
        pose, joint, channel = np.argwhere(wild)[0]
        raise InputError(
            f"frame {recording.frames[pose]}, joint {joint} holds {poses[pose, joint, channel]}; "
            f"expected finite numbers within ±{MAX_COORDINATE:g} (write a missing joint as zeros or NaN)"
        )
    return poses
