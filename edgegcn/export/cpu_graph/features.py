"""The twin of `ops.Features`: each stream's input, with its own channels alone."""

import functools
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor

from edgegcn.export import ops
from edgegcn.export.cpu_graph.builder import Value
from edgegcn.export.cpu_graph.normalisation import CHANNEL, FRAME, JOINT, PERSON, first_person, normalised
from edgegcn.models.config import STREAMS, ModelConfig, Stream


class Inputs(NamedTuple):
    """Neighbouring streams that have the same number of channels: [R, stream, channel, joint, frame]."""

    value: Value
    streams: slice
    channels: int


def stream_inputs(op: ops.Features, keypoints: Value, groups: list[range]) -> Iterator[list[Inputs]]:
    """The inputs of each group of streams, after the input batch norm."""
    config = op.config
    streams = _Streams(keypoints.permute(0, 1, 4, 3, 2), config)
    for group in groups:
        runs = groupby(group, lambda stream: config.channels(config.streams[stream]))
        yield [_batch_norm(op, streams, keypoints, list(run), channels) for channels, run in runs]


def _batch_norm(op: ops.Features, streams: "_Streams", keypoints: Value, run: list[int], channels: int) -> Inputs:
    config, emit, own = op.config, keypoints.emit, slice(run[0], run[-1] + 1)
    kinds = [STREAMS[name] for name in config.streams[own]]
    values = emit.joined([streams.values(kind) for kind in kinds], CHANNEL)
    if config.frame_step == 2:
        values = values.take(FRAME, torch.arange(config.frames) * 2)
    factors = torch.stack([streams.factors(kind) for kind in kinds])

    def by_slot(constant: Tensor) -> Value | Tensor:
        # Repeated over the frames, because ONNX Runtime broadcasts slowly along a short last axis.
        constant = constant.flatten(1, 2)[..., None].expand(-1, -1, -1, config.frames if config.joint_width else 1)
        if config.persons == 1:
            return constant
        return emit("Slice", constant, [0], keypoints.apply("Shape", start=PERSON, end=PERSON + 1))

    values = values * by_slot(op.scale[:, own, :channels] * factors) + by_slot(op.shift[:, own, :channels])
    return Inputs(values.rows(len(run), channels, len(config.layout), config.frames), own, channels)


class _Streams:
    """Computes streams as [clip, person, channel, joint, frame], and shares the steps that they have in common."""

    def __init__(self, keypoints: Value, config: ModelConfig) -> None:
        self._config, dimensions = config, config.dimensions
        joints = keypoints.narrow(CHANNEL, 0, dimensions) if config.confidence else keypoints
        seen, confidence = (joints.apply("Abs").sum(CHANNEL) > 0.0).to_float(), []
        if config.confidence:
            given = keypoints.narrow(CHANNEL, dimensions, dimensions + 1)
            seen = seen * (given > 0.0).to_float()
            joints, confidence = joints * seen, [given * seen]
        self._joints = normalised(joints, seen, config)
        self._with_confidence = joints.emit.joined([self._joints, *confidence], CHANNEL)
        # The peers' models were trained with a missing joint standing at the origin.
        self._seen = seen if config.takes_any_units else None
        # 1 in each frame that has a next one. Where frames come in pairs, an empty frame follows the clip's last.
        self._continues: Value | Tensor = (torch.arange(config.frames) < config.frames - 1).float()
        if config.frame_step == 2:
            self._continues = _next_frame(first_person(seen, config).amax(JOINT))
        self._masked = functools.cache(self._differences)

    def values(self, stream: Stream) -> Value:
        """The stream, apart from its `factors`."""
        return self._distances() if stream.source == "distance" else self._masked(stream)[0]

    def factors(self, stream: Stream) -> Tensor:
        """[channel, joint]: what is left for the batch norm to multiply by, at no cost."""
        config, joints = self._config, len(self._config.layout)
        if stream.source == "distance":
            return torch.ones(joints, joints)
        halvings = stream.differences + (stream.source == "bone")
        return torch.tensor([1.0] * config.dimensions + [0.5**halvings] * config.confidence)[:, None].expand(-1, joints)

    def _differences(self, stream: Stream) -> tuple[Value, Value | None]:
        """The stream with its confidences summed, and 1 where every joint that it is made from was seen."""
        config = self._config
        if stream == STREAMS["joint"]:
            return self._with_confidence, self._seen
        if stream.differences:
            values, seen = self._masked(stream._replace(differences=stream.differences - 1))
            joined = self._joined(_next_frame(values), values)
            if seen is None:
                return joined * self._continues, None
            seen = seen * _next_frame(seen)
            return joined * seen, seen
        parents = torch.tensor(config.layout.bone_parents)
        bones = self._joined(self._with_confidence, self._with_confidence.take(JOINT, parents))
        if self._seen is None:
            return bones, None
        seen = self._seen * self._seen.take(JOINT, parents)
        return bones * seen, seen

    def _joined(self, end: Value, start: Value) -> Value:
        """The difference of the coordinates, and the sum of the confidences."""
        if not self._config.confidence:
            return end - start
        return end + start * torch.tensor([-1.0] * self._config.dimensions + [1.0])[:, None, None]

    def _distances(self) -> Value:
        """The channel is the joint that is measured to. Axis by axis, the steps fuse into one pass in OpenVINO."""
        joints, frames = len(self._config.layout), self._config.clip_format.frames

        def as_channels(values: Value) -> Value:
            # ONNX Runtime expands faster than it broadcasts.
            return values.apply("Reshape", [0, 0, joints, 1, frames]).apply("Expand", [joints, frames])

        axes = (self._joints.narrow(CHANNEL, axis, axis + 1) for axis in range(self._config.dimensions))
        first, *others = (across * across for across in (as_channels(axis) - axis for axis in axes))
        distances = sum(others, first).apply("Sqrt")
        return distances if self._seen is None else distances * as_channels(self._seen) * self._seen


def _next_frame(values: Value) -> Value:
    """After the last frame come zeros."""
    return values.apply("Pad", [0, 0, 0, 0, -1, 0, 0, 0, 0, 1])
