"""Augmentation on the device. Keypoints are [clip, person, frame, joint, channel]; missing joints stay zero."""

import math
import re

import numpy as np
import torch
from torch import Tensor, nn

from edgegcn.data.store import Dataset
from edgegcn.skeleton.layout import Layout
from edgegcn.train.recipe import Recipe

_CLIPS_FOR_VERTICAL = 256
_TRUNK_ENDS = "hip|pelvis", "shoulder|neck"


class Augment(nn.Module):
    """From a fitted batch and its labels to changed ones. It draws from PyTorch's generator for the device."""

    mirrored_joints: Tensor
    mirrored_labels: Tensor
    reflection: Tensor
    is_fine: Tensor
    parents: Tensor
    chains: Tensor

    def __init__(self, dataset: Dataset, recipe: Recipe) -> None:
        super().__init__()
        info = dataset.info
        self.recipe, self.dimensions, self.vertical = recipe, info.dimensions, vertical_axis(dataset)
        self.mirrors = recipe.mirror and info.mirrored_labels is not None
        self.register_buffer("mirrored_joints", torch.tensor(info.layout.mirrored))
        # The last entry of each is for unknown movement, or the background class that a `live` recipe may add.
        self.register_buffer("mirrored_labels", torch.tensor((*(info.mirrored_labels or ()), len(info.labels))))
        self.register_buffer("reflection", torch.tensor([-1.0] + [1.0] * (info.channels - 1)))
        self.register_buffer("is_fine", torch.tensor([label in recipe.fine_labels for label in (*info.labels, None)]))
        self.register_buffer("parents", torch.tensor(info.layout.bone_parents))
        self.register_buffer("chains", torch.tensor(info.layout.chains).float())

    def forward(self, keypoints: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        if self.mirrors:
            chosen = torch.rand(len(labels), device=labels.device) < 0.5
            mirrored = keypoints.index_select(3, self.mirrored_joints) * self.reflection
            keypoints = torch.where(chosen.view(-1, 1, 1, 1, 1), mirrored, keypoints)
            labels = torch.where(chosen, self.mirrored_labels[labels], labels)
        joints, confidence = keypoints.tensor_split([self.dimensions], dim=-1)
        joints = self._other_bodies(joints)
        joints = (joints.flatten(1, 3) @ self._views(labels)).view(joints.shape)
        return torch.cat([joints, confidence], -1), labels

    def _other_bodies(self, joints: Tensor) -> Tensor:
        """As if someone with other proportions and habits made the movement, before a noisier, moving camera."""
        recipe, clips, frames = self.recipe, len(joints), joints.shape[2]
        seen = joints.any(-1, keepdim=True)
        if recipe.min_motion < 1:
            shrink = (1 - recipe.min_motion) * self._uniform(clips, 1, 1, 1, 1).square()
            joints = joints + shrink * (joints[:, :, :1] - joints) * seen[:, :, :1]
        if recipe.bone_stretch or recipe.bone_bend or recipe.bone_motion or recipe.noise or recipe.drift:
            shown = seen & seen.index_select(3, self.parents)
            bones = (joints - joints.index_select(3, self.parents)) * shown
            lengths = bones.norm(dim=-1, keepdim=True)
            size = lengths.sum((2, 3), keepdim=True) / (lengths > 0).sum((2, 3), keepdim=True).clamp(min=1)
            offsets = torch.randn_like(joints[:, :, :1]) + torch.randn_like(joints) / 2
            joints = joints + self.chains @ self._bone_changes(bones, lengths, shown)
            joints = joints + offsets * size * recipe.noise * self._uniform(clips, 1, 1, 1, 1)
            if recipe.drift:
                elapsed = torch.linspace(0, 1, frames, device=joints.device).view(-1, 1, 1)
                travel = torch.randn_like(joints[:, :1, :1, :1]) * self._uniform(clips, 1, 1, 1, 1)
                joints = joints + elapsed * travel * recipe.drift * size[:, :1]
        return joints * seen

    def _bone_changes(self, bones: Tensor, lengths: Tensor, shown: Tensor) -> Tensor:
        """What to add to each bone. Every draw holds for the whole clip, so the motion stays smooth."""
        recipe, (clips, persons, _, count, _) = self.recipe, bones.shape
        changes = bones * recipe.bone_stretch * self._uniform(clips, persons, 1, count, 1)
        frames_shown = shown.sum(2, keepdim=True).clamp(min=1)
        if recipe.bone_bend:
            mean_lengths = lengths.sum(2, keepdim=True) / frames_shown
            changes = changes + torch.randn_like(bones[:, :, :1]) * mean_lengths * recipe.bone_bend
        if recipe.bone_motion:
            swings = (bones - bones.sum(2, keepdim=True) / frames_shown) * shown
            changes = changes + swings * recipe.bone_motion * self._uniform(clips, persons, 1, count, 1)
        return changes

    def _views(self, labels: Tensor) -> Tensor:
        """A matrix a clip. The turn comes before the tilt, as when a camera is moved."""
        recipe, clips = self.recipe, len(labels)
        views = torch.diag_embed(1 + recipe.stretch * self._uniform(clips, self.dimensions))
        if self.dimensions == 3:
            limits = {(0, 3 - self.vertical): recipe.turn_degrees, (1, 2): recipe.tilt_degrees, (0, self.vertical): 0}
        else:
            limits = {(0, 1): recipe.tilt_degrees}
        fine = self.is_fine[labels] * recipe.fine_degrees
        for (first, second), degrees in limits.items():
            angles = (degrees + fine) * (math.pi / 180) * self._uniform(clips)
            rotations = torch.eye(self.dimensions, device=labels.device).repeat(clips, 1, 1)
            rotations[:, first, first] = rotations[:, second, second] = angles.cos()
            rotations[:, first, second], rotations[:, second, first] = -angles.sin(), angles.sin()
            views = views @ rotations
        return views

    def _uniform(self, *shape: int) -> Tensor:
        return 2 * torch.rand(shape, device=self.reflection.device) - 1


def vertical_axis(dataset: Dataset) -> int:
    """1 (y), or 2 (z) if that is the way most trunks point at the start of a training clip, as lifted poses' do."""
    trunk = _trunk(dataset.info.layout)
    if dataset.info.dimensions == 2 or not trunk:
        return 1
    indices = dataset.indices("train")
    chosen = indices[:: 1 + len(indices) // _CLIPS_FOR_VERTICAL]
    ends = np.stack([dataset.keypoints(index)[0, 0, trunk] for index in chosen])
    along_y, along_z = np.abs(ends[:, 1] - ends[:, 0])[np.all(ends.any(axis=2), axis=1), 1:3].T
    return 2 if (along_z > along_y).sum() > (along_z < along_y).sum() else 1


def _trunk(layout: Layout) -> list[int]:
    """The spine's ends, or else a hip and a shoulder by their names. Empty for a hand."""
    if layout.spine:
        return [layout.index(joint) for joint in layout.spine]
    ends = [[at for at, name in enumerate(layout.joints) if re.search(part, name.lower())] for part in _TRUNK_ENDS]
    return [joints[0] for joints in ends] if all(ends) else []
