"""Models made from part of another: some of its streams, other fusion weights, or its trunk under a new head."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from edgegcn import records
from edgegcn.models.config import ModelConfig
from edgegcn.models.network import Model

_TIED_TO_JOINTS = ("input_norm.", "encoder.merge.")


def with_streams(model: Model, streams: Sequence[str]) -> Model:
    """The kept weights grow to the old total, so that probabilities stay about as sharp. A plain sum stays one."""
    config = model.config
    for stream in streams:
        records.require_known("stream of this model", stream, config.streams)
    weights = [config.fusion_weights[config.streams.index(stream)] for stream in streams]
    total, kept = sum(map(abs, config.fusion_weights)), sum(map(abs, weights))
    growth = total / kept if kept and set(config.fusion_weights) != {1.0} else 1.0
    grown = tuple(weight * growth for weight in weights)
    return _rebuilt(model, replace(config, streams=tuple(streams), fusion_weights=grown))


def stream_alone(model: Model, stream: str) -> Model:
    """What one stream adds to the model's logits."""
    weight = model.config.fusion_weights[model.config.streams.index(stream)]
    return _rebuilt(model, replace(model.config, streams=(stream,), fusion_weights=(weight,)))


def with_fusion_weights(model: Model, weights: Sequence[float]) -> Model:
    return _rebuilt(model, replace(model.config, fusion_weights=tuple(weights)))


def _rebuilt(model: Model, config: ModelConfig) -> Model:
    rebuilt, tensors = Model(config), model.state_dict()
    rebuilt.load_state_dict({name: tensors[name] for name in rebuilt.state_dict()})
    if model.validation_logits is not None:
        rebuilt.validation_logits = model.validation_logits[list(map(model.config.streams.index, config.streams))]
    return rebuilt.eval()


@torch.no_grad()
def inherit(model: Model, source: Model) -> None:
    """Copy into a new `model` all of `source` that still applies. Both have the same blocks.

    What is tied to other joints, channels or person slots stays new, as do the classes that `source` lacks.
    """
    new, old = model.config, source.config
    known = [row for row, label in enumerate(new.labels) if label in old.labels]
    rows = [old.labels.index(new.labels[row]) for row in known]
    same_joints = list(new.layout.joints) == list(old.layout.joints)
    for stream, network in zip(new.streams, model.networks, strict=True):
        learnt = source.networks[old.streams.index(stream)].state_dict()
        for name, tensor in network.state_dict().items():
            by_joint = name.startswith(_TIED_TO_JOINTS) or tensor.shape[-2:] == (len(new.layout),) * 2
            if name.startswith("classifier."):
                tensor[known] = learnt[name][rows]
            elif name in learnt and learnt[name].shape == tensor.shape and (same_joints or not by_joint):
                tensor.copy_(learnt[name])
