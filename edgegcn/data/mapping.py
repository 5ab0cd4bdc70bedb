"""Mapping what a file says to the layout, channels and persons that a model or a dataset has."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from edgegcn import records
from edgegcn.data.persons import main_persons
from edgegcn.data.recording import Recording, require_size
from edgegcn.errors import InputError
from edgegcn.skeleton.clips import MAX_COORDINATE, Floats, PoseFormat, check_clip, without_wild_joints
from edgegcn.skeleton.layout import Layout, built_in, built_in_names, find_layout
from edgegcn.skeleton.names import joint_key, words

CHANNELS = {"xy": (2, False), "xyz": (3, False), "xyc": (2, True), "xyzc": (3, True)}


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
    require_size(recording.length)
    poses = _shaped(recording, wanted, declared)
    sources = _sources(recording, poses.shape[1], wanted.layout, declared.layout)
    dimensions, confidence = _channels(recording, poses.shape[2], declared, wanted)
    if dimensions != wanted.dimensions:
        raise InputError(f"expected {wanted.dimensions}D keypoints, but the file's are {dimensions}D")
    if nan_is_missing:
        poses = without_wild_joints(poses)
    _require_finite(poses, recording)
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
    return replace(recording, poses=poses, joints=tuple(wanted.layout.joints), confidence=wanted.confidence)


def own_format(recording: Recording, declared: Declared) -> PoseFormat:
    """The format to store a file in when no model says. Asks where several fit."""
    shape = recording.poses.shape[1:]
    counts = [len(declared.channels)] if declared.channels else [2, 3, 4]
    layout = declared.layout
    if layout is None:
        fitting = [
            one
            for one in map(built_in, built_in_names() if recording.layouts is None else recording.layouts)
            if (len(one) == shape[0] if len(shape) == 2 else shape[0] in [len(one) * count for count in counts])
        ]
        if names := recording.joints:
            fitting = [one for one in fitting if set(_keys(names, one)) == set(_keys(tuple(one.joints), one))] or [
                one for one in fitting if not _contradiction(names, one)
            ]
        layout = _only(fitting, _described(recording))
    channels = shape[1] if len(shape) == 2 else _channels_a_joint(recording, layout)
    return PoseFormat(layout, *_channels(recording, channels, declared, None))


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
            f"got {_described(recording)}"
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
        found = _by_name(names, wanted)
        if all(found) or (declared is None and (len(wanted) != count or _contradiction(names, wanted))):
            return _complete(found, wanted, f"the file, with {count} joints,")
    elif layout is None and recording.layouts is not None:
        layout = _only([one for one in map(built_in, recording.layouts) if len(one) == count], f"{count} joints")
    layout = layout or wanted
    if len(layout) != count:
        raise InputError(f"expected the {len(layout)} joints of {layout.name}; got {count}")
    if names is not None and (contradiction := _contradiction(names, layout)):
        raise InputError(contradiction)
    if list(layout.joints) == list(wanted.joints):
        return [(joint,) for joint in range(count)]
    return _complete(_by_name(tuple(layout.joints), wanted), wanted, f"the file's layout, {layout.name},")


def _only(layouts: list[Layout], described: str) -> Layout:
    if len(layouts) > 1:
        raise InputError(f"{described} fit {' and '.join(one.name for one in layouts)}: say which with --layout")
    if not layouts:
        raise InputError(
            f"no built-in layout is known to have these {described}: pass --layout, with a name or with a YAML file "
            "that gives a centre and each joint's parent, as in {centre: hip, joints: {hip: hip, knee: hip}}"
        )
    return layouts[0]


def _complete(found: list[tuple[int, ...]], wanted: Layout, source: str) -> list[tuple[int, ...]]:
    if lacking := [joint for joint, sources in zip(wanted.joints, found, strict=True) if not sources]:
        raise InputError(f"expected {len(wanted)} joints ({wanted.name}), but {source} lacks {', '.join(lacking)}")
    return found


def _by_name(names: tuple[str, ...], layout: Layout) -> list[tuple[int, ...]]:
    """As `_sources`, with nothing for a joint that is not among `names`, or is there twice."""
    if names == tuple(layout.joints):
        return [(joint,) for joint in range(len(names))]
    keys, own = _keys(names, layout), _keys(tuple(layout.joints), layout)
    where = {joint: keys.index(key) for joint, key in zip(layout.joints, own, strict=True) if keys.count(key) == 1}
    ends = [(joint,) if joint in where else (layout.midpoints or {}).get(joint, (joint,)) for joint in layout.joints]
    return [tuple(where[end] for end in pair) if all(end in where for end in pair) else () for pair in ends]


def _contradiction(names: tuple[str, ...], layout: Layout) -> str | None:
    """Why the named joints cannot be in the layout's order, if one of them shows it."""
    for own, (joint, sources) in enumerate(zip(layout.joints, _by_name(names, layout), strict=True)):
        if len(sources) == 1 and sources[0] != own:
            return f"the file has {joint} as joint {sources[0]}, but {layout.name} has it as joint {own}"
    return None


def _keys(names: tuple[str, ...], layout: Layout) -> list[str]:
    return _cached_keys(names, tuple(layout.joints))


@functools.lru_cache(maxsize=64)
def _cached_keys(names: tuple[str, ...], known: tuple[str, ...]) -> list[str]:
    """Without a prefix that all the names share, like "pose", and without numbers unless the known names have some."""
    vocabulary = {word for name in known for word in words(name)} | {"l", "r"}
    prefix = set.intersection(*(set(words(name)) for name in names)) - vocabulary
    numbered = any(word.isdecimal() for word in vocabulary)
    return [
        joint_key("_".join(word for word in words(name) if word not in prefix and (numbered or not word.isdecimal())))
        for name in names
    ]


def _gather(poses: Floats, sources: list[tuple[int, ...]]) -> Floats:
    if sources == [(joint,) for joint in range(poses.shape[1])]:
        return poses
    first, second = poses[:, [ends[0] for ends in sources]], poses[:, [ends[-1] for ends in sources]]
    return (first + second) / 2 * (first.any(axis=2, keepdims=True) & second.any(axis=2, keepdims=True))


def _require_finite(poses: np.ndarray, recording: Recording) -> None:
    if not (float(poses.min()) >= -MAX_COORDINATE and float(poses.max()) <= MAX_COORDINATE):
        pose, joint, channel = np.argwhere(~(np.abs(poses.astype(np.float64)) <= MAX_COORDINATE))[0]
        value = poses[pose, joint, channel]
        raise InputError(
            f"frame {recording.frames[pose]}, joint {joint} holds {'NaN' if np.isnan(value) else value}; "
            f"expected finite numbers within ±{MAX_COORDINATE:g} (write a missing joint as zeros)"
        )
