"""From fitted keypoints to each stream's input. Training and every export share this one definition.

Tensors are [clip, person, frame, joint, channel]. `seen` has one channel: 1 for a joint that is not missing.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from edgegcn.models.config import MAX_ASPECT, STREAMS, ModelConfig, Stream
from edgegcn.skeleton.clips import MAX_COORDINATE

ALIGNED_BELOW = 1e-6
"""2s-AGCN leaves a clip unrotated when the line to align, or the axis to turn it about, is shorter."""


class StreamFeatures(nn.Module):
    parents: Tensor
    has_bone: Tensor
    axes: Tensor
    countdown: Tensor
    half_image: Tensor

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.centre = config.layout.index(config.layout.centre)
        parents = torch.tensor(config.layout.bone_parents)
        self.register_buffer("parents", parents, persistent=False)
        self.register_buffer("has_bone", (parents != torch.arange(len(parents))).float()[:, None], False)
        self.register_buffer("axes", torch.eye(3), persistent=False)
        self.register_buffer("half_image", torch.tensor(config.image_size or (2, 2)) / 2, persistent=False)
        self.register_buffer("countdown", torch.arange(config.frames, 0.0, -1)[:, None, None], persistent=False)

    def forward(self, keypoints: Tensor) -> list[Tensor]:
        dimensions = self.config.dimensions
        joints, confidence = keypoints, None
        if self.config.confidence:
            joints, confidence = keypoints[..., :dimensions], keypoints[..., dimensions:]
        seen = (joints.abs().sum(-1, keepdim=True) > 0).to(joints.dtype)
        if confidence is not None:
            seen = seen * (confidence > 0)
            joints, confidence = joints * seen, confidence * seen
        normalisation = self.config.normalisation
        if normalisation == "gravity":
            return self._streams(self._keep_gravity(joints, seen), confidence, seen)
        if normalisation == "extent":
            return self._streams(_fill_extent(joints, seen), confidence, seen)
        if normalisation in ("follow", "align"):
            joints = self._align_body(joints, seen, follow=normalisation == "follow")
        elif normalisation != "none":
            joints = (joints / self.half_image - 1 if normalisation == "image" else _fill_box(joints, seen)) * seen
        # The peers' models were trained with a missing joint standing at the origin.
        streams = self._streams(joints, confidence, None)
        return streams if self.config.frame_step == 1 else self._first_of_each_pair(streams, seen)

    def _first_of_each_pair(self, streams: list[Tensor], seen: Tensor) -> list[Tensor]:
        """The clip's last frame is paired with an empty one, and has no velocity."""
        continues = seen[:, :1, 1::2].amax(3, keepdim=True)
        return [
            values[:, :, ::2] * continues if STREAMS[name].differences else values[:, :, ::2]
            for name, values in zip(self.config.streams, streams, strict=True)
        ]

    def _keep_gravity(self, keypoints: Tensor, seen: Tensor) -> Tensor:
        """Measure from where the first person first stands, in units of their mean bone length."""
        main, main_seen = keypoints[:, :1], seen[:, :1]
        earliness = main_seen.amax(3, keepdim=True) * self.countdown
        first = (earliness == earliness.amax(2, keepdim=True)).to(seen.dtype)
        pose, pose_seen = (main * first).sum(2, keepdim=True), (main_seen * first).sum(2, keepdim=True)
        centroid = pose.sum(3, keepdim=True) / pose_seen.sum(3, keepdim=True).clamp(min=1)
        centre = slice(self.centre, self.centre + 1)
        origin = torch.where(pose_seen[:, :, :, centre] > 0, pose[:, :, :, centre], centroid)
        bone_seen = main_seen * self._at_parent(main_seen) * self.has_bone
        length = (_length(main - self._at_parent(main)) * bone_seen).sum((2, 3), keepdim=True)
        size = length / bone_seen.sum((2, 3), keepdim=True).clamp(min=1)
        return (keypoints - origin) / torch.where(size > 0, size, 1.0) * seen

    def _align_body(self, keypoints: Tensor, seen: Tensor, follow: bool) -> Tensor:
        """Centre every frame or only the first, then turn the first frame's spine to +z and its shoulders to +x."""
        layout = self.config.layout
        assert layout.spine and layout.shoulders
        centred = (keypoints - keypoints[:, :1, : None if follow else 1, self.centre : self.centre + 1]) * seen
        pose = centred[:, 0, 0]
        spine, shoulders = (
            pose[:, layout.index(end)] - pose[:, layout.index(start)] for start, end in (layout.spine, layout.shoulders)
        )
        upright = self._rotation(spine, self.axes[2])
        facing = self._rotation((upright * shoulders[:, None]).sum(-1), self.axes[0])
        # Products and sums, where a matrix product could be given to a GPU's low-precision units.
        rotation = (facing[..., None] * upright[:, None]).sum(2)
        return (rotation[:, None, None, None] * centred[..., None, :]).sum(-1)

    def _rotation(self, line: Tensor, target: Tensor) -> Tensor:
        """Rodrigues' matrices [N, 3, 3] that turn each line [N, 3] onto the unit vector `target`."""
        normal = _cross(line, target)
        length = _length(line).clamp(min=ALIGNED_BELOW / 2)
        cosine = ((line * target).sum(-1, keepdim=True) / length)[..., None]
        axis = normal / _length(normal).clamp(min=ALIGNED_BELOW / 2)
        skew = _cross(self.axes, (normal / length)[:, None])
        rotation = cosine * self.axes + skew + (1 - cosine) * axis[:, :, None] * axis[:, None, :]
        aligned = normal.abs().sum(-1, keepdim=True) < ALIGNED_BELOW
        return torch.where(aligned[..., None], self.axes, rotation)

    def _streams(self, joints: Tensor, confidence: Tensor | None, seen: Tensor | None) -> list[Tensor]:
        """A difference has its two ends' mean confidence. With `seen`, it is zero if either end is missing."""
        streams = []
        for name in self.config.streams:
            stream = STREAMS[name]
            if stream.source == "distance":
                across = [(axis[..., None] - axis[..., None, :]).square() for axis in joints.unbind(-1)]
                values = sum(across[1:], across[0]).sqrt()
                streams.append(values if seen is None else values * seen * seen.transpose(-1, -2))
                continue
            values = self._combine(joints, stream, torch.sub)
            if confidence is not None:
                values = torch.cat([values, self._combine(confidence, stream, lambda a, b: (a + b) / 2)], -1)
            streams.append(values if seen is None else values * self._combine(seen, stream, torch.mul))
        return streams

    def _combine(self, values: Tensor, stream: Stream, join: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
        """Join each joint with its parent for a bone, then each frame with the one before for each difference."""
        if stream.source == "bone":
            values = join(values, self._at_parent(values))
        for _ in range(stream.differences):
            values = functional.pad(join(values[:, :, 1:], values[:, :, :-1]), (0, 0, 0, 0, 0, 1))
        return values

    def _at_parent(self, values: Tensor) -> Tensor:
        return values.index_select(3, self.parents)


def _fill_box(joints: Tensor, seen: Tensor) -> Tensor:
    """PYSKL's `auto` mode: stretch the clip to [-1, 1] on each axis, if both sides are over 10 and so in pixels."""
    low, half = _box(joints, seen)
    return torch.where(half.amin(-1, keepdim=True) > 5, (joints - low) / half - 1, joints)


def _fill_extent(joints: Tensor, seen: Tensor) -> Tensor:
    """Stretch the space that the first person covers to [-1, 1] on each axis."""
    low, half = _box(joints[:, :1], seen[:, :1])
    longest = half.amax(-1, keepdim=True)
    size = torch.where(longest > 0, torch.maximum(half, longest / MAX_ASPECT), 1.0)
    return (joints - torch.where(longest < 0, 0.0, low + half)) / size * seen


def _box(joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
    """The low corner and the half-sides of the box round a clip. They are negative if nothing is seen."""
    low = torch.where(seen > 0, joints, MAX_COORDINATE).amin((1, 2, 3), keepdim=True)
    return low, (torch.where(seen > 0, joints, -MAX_COORDINATE).amax((1, 2, 3), keepdim=True) - low) / 2


def _length(vectors: Tensor) -> Tensor:
    return vectors.square().sum(-1, keepdim=True).sqrt()


def _cross(a: Tensor, b: Tensor) -> Tensor:
    (ax, ay, az), (bx, by, bz) = a.unbind(-1), b.unbind(-1)
    return torch.stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx], -1)
