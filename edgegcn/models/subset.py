"""Models made from part of another: some of its streams, or other fusion weights."""

from collections.abc import Sequence
from dataclasses import replace

from edgegcn import records
from edgegcn.models.config import ModelConfig
from edgegcn.models.network import Model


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
