"""Starting a model from another's weights."""

from collections.abc import Sequence

import torch
from torch import Tensor

from edgegcn.models.config import STREAMS, ModelConfig
from edgegcn.models.layers.merged import FrameEncoder
from edgegcn.models.network import Model
from edgegcn.skeleton.names import joint_key

Matches = tuple[list[int], list[int]]
"""The positions of the same names in the new model, and in the old one."""


@torch.no_grad()
def inherit(model: Model, source: Model) -> None:
    """Copy into a new `model` all of `source` that still applies. Both have the same blocks.

    Classes are matched by name, and so are the joints and channels of `lite`'s encoder. Whatever else is tied to
    other joints, channels or person slots stays new.
    """
    new, old = model.config, source.config
    classes, old_classes = _shared(new.labels, old.labels)
    same_joints = list(new.layout.joints) == list(old.layout.joints)
    for stream, network in zip(new.streams, model.networks, strict=True):
        trained = source.networks[old.streams.index(stream)]
        learnt = trained.state_dict()
        for name, tensor in network.state_dict().items():
            by_joint = name.startswith("input_norm.") or _is_graph(name, tensor, new)
            if name.startswith("classifier."):
                tensor[classes] = learnt[name][old_classes]
            elif name in learnt and learnt[name].shape == tensor.shape and (same_joints or not by_joint):
                tensor.copy_(learnt[name])
        if network.encoder is not None and trained.encoder is not None:
            joints = _shared(_joint_keys(new), _joint_keys(old))
            channels = _shared(new.clip_format.channel_names, old.clip_format.channel_names)
            is_distance = STREAMS[stream].source == "distance"
            _inherit_encoder(network.encoder, trained.encoder, joints, joints if is_distance else channels)


def _inherit_encoder(new: FrameEncoder, old: FrameEncoder, joints: Matches, channels: Matches) -> None:
    _copy_inputs(new.embed.linear.weight, old.embed.linear.weight, channels)
    by_joint = (-1, new.embed.linear.out_features)
    _copy_inputs(new.merge.linear.weight.unflatten(1, by_joint), old.merge.linear.weight.unflatten(1, by_joint), joints)
    here, there = (torch.tensor(positions, dtype=torch.int64) for positions in joints)
    for graph, learnt in zip(new.graphs, old.graphs, strict=True):
        graph[here[:, None], here] = learnt[there[:, None], there]


def _copy_inputs(weight: Tensor, learnt: Tensor, inputs: Matches) -> None:
    """Inputs that the old model lacked start at zero, so that they do not drown the ones that it learnt."""
    if inputs[0]:
        weight.zero_()
        weight[:, inputs[0]] = learnt[:, inputs[1]]


def _is_graph(name: str, tensor: Tensor, config: ModelConfig) -> bool:
    return not name.endswith("weight") and tensor.shape[-2:] == (len(config.layout),) * 2


def _joint_keys(config: ModelConfig) -> list[str]:
    return [joint_key(joint) for joint in config.layout.joints]


def _shared(new: Sequence[str], old: Sequence[str]) -> Matches:
    positions = [position for position, name in enumerate(new) if name in old]
    return positions, [old.index(new[position]) for position in positions]
