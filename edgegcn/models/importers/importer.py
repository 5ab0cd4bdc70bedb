"""Making a model from checkpoints, one a stream."""

import contextlib
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgegcn import records
from edgegcn.errors import InputError
from edgegcn.models.config import ATTENTION, ModelConfig
from edgegcn.models.importers.checkpoint import read_weights
from edgegcn.models.importers.families import Recognised, recognise
from edgegcn.models.importers.state import Translation
from edgegcn.models.input_limits import persons_learnt
from edgegcn.models.network import Model, StreamNetwork
from edgegcn.skeleton.layout import Layout, built_in

_log = logging.getLogger("edgegcn")
_USUAL_LAYOUTS = {17: "coco-17", 18: "openpose-18", 20: "nw-ucla-20", 21: "hand-21", 25: "ntu-25", 34: "nvidia-34"}
_ONE_PERSON_LAYOUTS = ("nw-ucla-20", "hand-21", "nvidia-34")
_IMAGE_LAYOUTS = ("coco-17", "openpose-18", "hand-21")


@dataclass(frozen=True)
class Imported:
    model: Model
    found: str
    assumed: list[str]
    """What the weights do not record and the caller did not say."""


def import_checkpoints(paths: Sequence[Path], streams: Sequence[str], **settings: Any) -> Imported:
    """`settings` are `ModelConfig` fields that weights don't record. They default to the toolkit's usual ones."""
    if len(paths) != len(streams):
        raise InputError(f"expected a stream for each of the {len(paths)} checkpoints, got {list(streams)}")
    checkpoints = [recognise(path, read_weights(path)) for path in paths]
    first = checkpoints[0]
    for path, checkpoint in zip(paths, checkpoints, strict=True):
        if checkpoint.name != first.name:
            raise InputError(f"{path} is {checkpoint.name}, but {paths[0]} is {first.name}; expected one family")
    with _naming_faults(paths[0], first):
        config, usual = _describe(first, streams, settings)
    model = Model(config).eval()
    for path, checkpoint, stream, network in zip(paths, checkpoints, streams, model.networks, strict=True):
        with _naming_faults(path, checkpoint):
            translation = Translation(checkpoint.weights, config)
        _load(network, translation, f"{path} does not fit as the {stream} stream of {checkpoint.name}")
    found = f"{first.name}, {len(config.widths)} blocks, {len(config.layout)} joints, {len(config.labels)} classes"
    assumed = [f"{key} {getattr(value, 'name', value)}" for key, value in usual.items() if key not in settings]
    if first.graph == "masked" and first.toolkit == "pyskl":
        assumed.append("PA multiplies the graph, as in the model zoo")
    if persons := persons_learnt(model):
        _log.warning("person slot %d was always empty in training: pass at most %d a clip", persons + 1, persons)
    return Imported(model, found, assumed)


@contextlib.contextmanager
def _naming_faults(path: Path, checkpoint: Recognised) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InputError(f"{path} is not a whole {checkpoint.name} checkpoint: it lacks {error}") from None
    except (RuntimeError, IndexError) as error:
        raise InputError(f"{path} has the keys of {checkpoint.name}, but not its shapes: {error}") from None


def _describe(
    checkpoint: Recognised, streams: Sequence[str], settings: dict[str, Any]
) -> tuple[ModelConfig, dict[str, Any]]:
    """The configuration, and the usual values of the settings that the weights leave open."""
    weights = checkpoint.weights
    blocks = range(sum(bool(re.fullmatch(r"\d+\.tcn\.bn\.weight", name)) for name in weights))
    joints = weights["0.gcn.PA" if checkpoint.graph == "adaptive" else "0.gcn.A"].shape[-1]
    channels = weights[
        "0.gcn.conv_a.0.weight" if checkpoint.graph in ("adaptive", "tanh") else "0.gcn.conv.weight"
    ].shape[1]
    normalised_persons = len(weights["data_bn.weight"]) // (joints * channels)
    layout = _layout(joints, settings.get("layout"))
    # The official 2s-AGCN takes differences of confidences too, as if they were a third coordinate.
    in_image = layout.name in _IMAGE_LAYOUTS and checkpoint.toolkit != "2s-agcn"
    usual: dict[str, Any] = {"layout": layout, "frames": 100 if checkpoint.toolkit == "pyskl" else 300}
    usual["preprocess"] = {"pyskl": "pyskl", "2s-agcn": "2s-agcn" if joints == 25 else "none"}.get(
        checkpoint.toolkit, "none"
    )
    if normalised_persons == 1:
        usual["persons"] = 1 if layout.name in _ONE_PERSON_LAYOUTS else 2
    found = {
        "labels": [str(label) for label in range(len(weights["fc.weight"]))],
        "widths": [len(weights[f"{block}.tcn.bn.weight"]) for block in blocks],
        "strides": [2 if f"{block}.residual.conv.weight" in weights else 1 for block in blocks],
        "persons": normalised_persons,
        "shared_input_norm": normalised_persons == 1,
        "dimensions": 2 if channels == 2 or in_image else 3,
        "confidence": channels == 3 and in_image,
        "graph": checkpoint.graph,
        "attention": ATTENTION if "0.gcn.conv_sa.weight" in weights else (),
        "motion_before_sampling": True,
        "streams": list(streams),
        "fusion_weights": [1.0] * len(streams),
    }
    if "0.tcn.conv.weight" in weights:
        found["temporal_kernel"] = weights["0.tcn.conv.weight"].shape[2]
    else:
        found["temporal"] = "multi-scale"
    config = records.parse(ModelConfig, found | usual | settings, "model")
    if len(config.labels) != len(weights["fc.weight"]):
        raise InputError(f"expected {len(weights['fc.weight'])} labels, one for each class; got {len(config.labels)}")
    if normalised_persons not in (1, config.persons):
        raise InputError(f"the checkpoint is for {normalised_persons} persons, not {config.persons}")
    if config.preprocess == "pyskl" and config.dimensions == 2 and "image_size" not in settings:
        raise InputError(
            "PYSKL scales 2D keypoints by the size of the image, which the weights do not record: pass "
            "--image-size WIDTHxHEIGHT for your camera, or --image-size auto if it was trained on each clip's own box"
        )
    return config, usual


def _layout(joints: int, given: Layout | None) -> Layout:
    if given is None and joints not in _USUAL_LAYOUTS:
        raise InputError(f"the checkpoint has {joints} joints, and does not say which: pass --layout")
    layout = given or built_in(_USUAL_LAYOUTS[joints])
    if len(layout) != joints:
        raise InputError(f"the checkpoint has {joints} joints, but the layout {layout.name} has {len(layout)}")
    return layout


def _load(network: StreamNetwork, translation: Translation, failure: str) -> None:
    state = dict(translation.state)
    for name, tensor in network.state_dict().items():
        if name.endswith("num_batches_tracked"):
            continue
        if name not in state or state[name].shape != tensor.shape:
            found = list(state[name].shape) if name in state else "nothing"
            raise InputError(f"{failure}: expected {list(tensor.shape)} for {name}, found {found}")
        tensor.copy_(state.pop(name))
    if unused := [*translation.unread, *state]:
        raise InputError(f"{failure}: it also holds {unused[0]}")
