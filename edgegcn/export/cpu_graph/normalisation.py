"""The twin of the preprocessing in `models.features`.

Values are [clip, person, channel, joint, frame]. With the frames last, every step works on long contiguous runs.
"""

import torch

from edgegcn.export.cpu_graph.builder import Operand, Value
from edgegcn.models.config import MAX_ASPECT, ModelConfig
from edgegcn.models.features import ALIGNED_BELOW
from edgegcn.skeleton.clips import MAX_COORDINATE

PERSON, CHANNEL, JOINT, FRAME = 1, 2, 3, 4


def normalised(joints: Value, seen: Value, config: ModelConfig) -> Value:
    """The coordinates after `config.preprocess`. `seen` is 1 for a joint that is not missing."""
    kind = config.normalisation
    if kind == "gravity":
        return _keep_gravity(joints, seen, config)
    if kind == "extent":
        low, half = _box(first_person(joints, config), first_person(seen, config))
        longest = half.amax(CHANNEL)
        size = _where(longest > 0.0, half.apply("Max", longest / float(MAX_ASPECT)), 1.0)
        return (joints - _where(longest.apply("Less", 0.0), 0.0, low + half)) / size * seen
    if kind == "box":
        low, half = _box(joints, seen)
        return _where(half.amin(CHANNEL) > 5.0, (joints - low) / half - 1.0, joints) * seen
    if kind == "image":
        return (joints / (torch.tensor(config.image_size)[:, None, None] / 2) - 1.0) * seen
    return joints if kind == "none" else _align_body(joints, seen, config)


def _length(vectors: Value) -> Value:
    return (vectors * vectors).sum(CHANNEL).apply("Sqrt")


def _keep_gravity(joints: Value, seen: Value, config: ModelConfig) -> Value:
    layout, main, main_seen = config.layout, first_person(joints, config), first_person(seen, config)
    indices, parents = torch.arange(len(layout)), torch.tensor(layout.bone_parents)
    # The highest rank goes to the first frame's centre or, where that is missing, to all that the frame shows.
    rank = main_seen * (2.0 * torch.arange(config.frames, 0, -1) + (indices == layout.index(layout.centre))[:, None])
    chosen = rank.apply("Equal", rank.amax(JOINT, FRAME)).to_float()
    origin = (main * chosen).sum(JOINT, FRAME) / chosen.sum(JOINT, FRAME)
    bone_seen = main_seen * main_seen.take(JOINT, parents) * (parents != indices).float()[:, None]
    total = (_length(main - main.take(JOINT, parents)) * bone_seen).sum(JOINT, FRAME)
    size = total / bone_seen.sum(JOINT, FRAME).apply("Max", 1.0)
    return (joints - origin) / _where(size > 0.0, size, 1.0) * seen


def _box(joints: Value, seen: Value) -> tuple[Value, Value]:
    shown, limit = seen > 0.0, float(MAX_COORDINATE)
    low = _where(shown, joints, limit).amin(PERSON, JOINT, FRAME)
    return low, (_where(shown, joints, -limit).amax(PERSON, JOINT, FRAME) - low) / 2.0


def _align_body(joints: Value, seen: Value, config: ModelConfig) -> Value:
    layout = config.layout
    assert layout.spine and layout.shoulders
    centre = first_person(joints, config).take(JOINT, [layout.index(layout.centre)])
    centred = (joints - (centre if config.normalisation == "follow" else centre.narrow(FRAME, 0, 1))) * seen
    pose = first_person(centred, config).narrow(FRAME, 0, 1)
    spine, shoulders = (
        pose.take(JOINT, [layout.index(end)]) - pose.take(JOINT, [layout.index(start)])
        for start, end in (layout.spine, layout.shoulders)
    )
    upright = _rotation(spine, 2)
    facing = _rotation(_rotated(upright, shoulders), 0)
    return _rotated(facing, _rotated(upright, centred))


def _rotation(line: Value, target: int) -> Value:
    """Rodrigues' matrices [clip, 1, 3, 3, 1] that turn each line onto the axis `target`."""
    identity = torch.eye(3)[..., None]
    # The cross product of a and b is crossing[i, j, k] * a[j] * b[k], summed over j and k.
    crossing = torch.linalg.cross(torch.eye(3)[:, None], torch.eye(3)[None]).permute(2, 0, 1)
    normal = (_transposed(line) * crossing[:, :, target, None]).sum(JOINT)
    line_length, normal_length = (_length(vector).apply("Max", ALIGNED_BELOW / 2) for vector in (line, normal))
    cosine, axis = line.take(CHANNEL, [target]) / line_length, normal / normal_length
    skew = ((normal / line_length).permute(0, 1, 3, 4, 2) * crossing.mT).sum(FRAME)
    rotation = cosine * identity + skew + line.emit("Sub", 1.0, cosine) * axis * _transposed(axis)
    return _where(normal.apply("Abs").sum(CHANNEL).apply("Less", ALIGNED_BELOW), identity, rotation)


def _rotated(rotation: Value, vectors: Value) -> Value:
    """Products and sums, because a runtime may run a matrix product at low precision."""
    x, y, z = (rotation.take(JOINT, [axis]) * vectors.take(CHANNEL, [axis]) for axis in range(3))
    return x + y + z


def _transposed(vector: Value) -> Value:
    return vector.permute(0, 1, 3, 2, 4)


def first_person(values: Value, config: ModelConfig) -> Value:
    return values.narrow(PERSON, 0, 1) if config.persons > 1 else values


def _where(condition: Value, chosen: Operand, otherwise: Operand) -> Value:
    return condition.apply("Where", chosen, otherwise)
