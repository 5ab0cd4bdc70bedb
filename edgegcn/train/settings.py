"""What a user asks of a run, and the model that follows from it and the data."""

import logging
import math
import statistics
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import torch

from edgegcn import records
from edgegcn.data.pauses import main_person
from edgegcn.data.store import Dataset
from edgegcn.errors import InputError
from edgegcn.models.config import PRESETS, ModelConfig, can_align, from_preset
from edgegcn.models.fine_tuning import inherit
from edgegcn.models.model_file import load_model
from edgegcn.models.network import Model
from edgegcn.skeleton.clips import seen_shares
from edgegcn.train.pose_statistics import training_expectations
from edgegcn.train.profile import clip_seconds, frames_needed, starting_profile

_log = logging.getLogger("edgegcn")
_CLIPS_SAMPLED = 256
_LIVE_LITE = {"frames": 16, "strides": (1, 1, 2, 1)}
"""A stream scores each moment in many windows, so one needs fewer frames than a clip. Short actions add some."""
_FROM_DATA = ("layout", "labels", "dimensions", "confidence", "fps", "credit")
_MODEL_KEYS = tuple(key.name for key in fields(ModelConfig) if key.name not in (*_FROM_DATA, "expectations"))
_FINE_TUNING_KEYS = (
    "streams",
    "fusion_weights",
    "frames",
    "persons",
    "preprocess",
    "image_size",
    "action_seconds",
    "background",
    "live",
)


@dataclass(frozen=True)
class Settings:
    preset: str = "edge"
    model: dict[str, Any] = field(default_factory=dict)
    """Overrides the preset's `ModelConfig`."""
    training: dict[str, Any] = field(default_factory=dict)
    """Overrides the preset's `Recipe`."""
    start_from: str | Path | None = None
    """A model to fine-tune. It replaces the preset's architecture."""


def read_sections(path: Path) -> dict[str, dict[str, Any]]:
    """A YAML file's `model` and `training` sections."""
    sections = records.read_yaml(path)
    if not all(isinstance(keys, dict | None) for keys in sections.values()):
        raise InputError(f"{path}: expected the sections model and training, each with keys and values")
    for section in sections:
        records.require_known("section", section, ("model", "training"))
    return {section: {str(key): value for key, value in (keys or {}).items()} for section, keys in sections.items()}


def starting_model(dataset: Dataset, settings: Settings, seed: int, live: bool = False, tilt: float = 0.0) -> Model:
    """The model before its first step. It has a slot for every person, unless the settings say how many."""
    records.require_known("preset", settings.preset, PRESETS)
    source = None if settings.start_from is None else load_model(settings.start_from)
    kind, keys = ("model key", _MODEL_KEYS) if source is None else ("model key for fine-tuning", _FINE_TUNING_KEYS)
    for key in settings.model:
        records.require_known(kind, key, keys)
    crowded = max(dataset.info.clips, key=lambda clip: clip.persons)
    from_data = _from_data(dataset, settings.model)
    if live and not from_data["fps"]:
        raise InputError("training for live use needs the dataset's frame rate: convert it again with --fps")
    if live and from_data["background"] is None:
        from_data |= {"labels": (*dataset.info.labels, "background"), "background": "background"}
    if source is None:
        persons = max(PRESETS[settings.preset]["persons"], crowded.persons)
        from_data |= _fitting_preprocess(PRESETS[settings.preset]["preprocess"], dataset, settings.model)
        for_live_use = _LIVE_LITE if live and settings.preset == "lite" and "widths" not in settings.model else {}
        config = from_preset(settings.preset, **{"persons": persons} | for_live_use | from_data | settings.model)
    else:
        from_data |= _fitting_preprocess(source.config.preprocess, dataset, settings.model)
        config = _fine_tuned(source.config, from_data, settings.model, crowded.persons)
    if live and not (config.background and 0 < (config.action_seconds or 0) < math.inf):
        raise InputError("training for live use needs a background class, and an action_seconds above 0")
    if config.persons < crowded.persons:
        raise InputError(f"{crowded.name} has {crowded.persons} persons, but the model would take {config.persons}")
    if live:
        chose_lookahead = "lookahead" in (settings.model.get("live") or {})
        config = replace(config, live=starting_profile(dataset, config, chose_lookahead))
    if live and source is None and "frames" not in settings.model:
        config = replace(config, frames=frames_needed(config))
    torch.manual_seed(seed)
    model = Model(replace(config, expectations=training_expectations(dataset, config, tilt)))
    if source is not None:
        inherit(model, source)
    return model


def _from_data(dataset: Dataset, chosen: dict[str, Any]) -> dict[str, Any]:
    """Unless `chosen` names another, a class called "background" is the one in which nothing happens."""
    info = dataset.info
    background = chosen.get("background", next((name for name in info.labels if name.lower() == "background"), None))
    timed = zip(info.clips, clip_seconds(info), strict=True) if info.fps else ()
    lengths = [length for clip, length in timed if clip.split == "train" and info.labels[clip.label] != background]
    seconds = statistics.median(lengths) if lengths else None
    for_live_use = {"background": background, "action_seconds": seconds, "seen_share": _seen_share(dataset)}
    return {key: getattr(info, key) for key in _FROM_DATA} | for_live_use


def _fitting_preprocess(usual: str, dataset: Dataset, chosen: dict[str, Any]) -> dict[str, str]:
    """Stands in for a preset's or a starting model's preprocessing, where that cannot take this data."""
    info = dataset.info
    aligns = usual == "2s-agcn" or (usual == "pyskl" and info.dimensions == 3)
    if "preprocess" in chosen or not aligns or can_align(info.layout, info.dimensions):
        return {}
    _log.info("using preprocess gravity, since %s needs 3D keypoints on a layout with a spine and shoulders", usual)
    return {"preprocess": "gravity"}


def _seen_share(dataset: Dataset) -> float:
    indices = dataset.indices("train")
    persons = (main_person(dataset.keypoints(index)) for index in indices[:: 1 + len(indices) // _CLIPS_SAMPLED])
    return statistics.median(float(seen_shares(person, dataset.info).mean()) for person in persons)


def _fine_tuned(source: ModelConfig, from_data: dict[str, Any], chosen: dict[str, Any], persons: int) -> ModelConfig:
    credit = " ".join(dict.fromkeys(filter(None, (source.credit, from_data["credit"]))))
    renewed = {"persons": max(source.persons, persons), "fusion_weights": (), "credit": credit, "live": None}
    config = records.parse(ModelConfig, asdict(source) | from_data | renewed | chosen, "model")
    for stream in config.streams:
        records.require_known("stream of the model to fine-tune", stream, source.streams)
    return config
