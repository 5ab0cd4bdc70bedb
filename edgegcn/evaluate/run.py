"""Evaluating a model file, or one back end of a bundle."""

from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from edgegcn import packaged
from edgegcn.data.store import Dataset, Split
from edgegcn.errors import ClipError, InputError
from edgegcn.evaluate.clips import LabelledClips
from edgegcn.evaluate.report import Report, report
from edgegcn.runtime.bundle import MODEL
from edgegcn.runtime.guard import Guard
from edgegcn.runtime.options import InputOptions
from edgegcn.runtime.recognizer import CLIPS_AT_ONCE, load
from edgegcn.skeleton.expectations import Doubt

if TYPE_CHECKING:
    from edgegcn.models.network import Model


def evaluate(
    source: str | Path,
    dataset: Dataset,
    split: Split = "test",
    backend: str = "auto",
    ablation: bool = False,
    device: int = 0,
    threads: int | None = None,
    inputs: InputOptions | None = None,
) -> Report:
    """`source` is a bundle, a model file or a packaged model's name. `ablation` runs a bundle's model in PyTorch."""
    if not is_bundle(source, backend):
        return evaluate_model(load_on_device(source, device, threads), dataset, split, inputs)
    with load(source, backend, device=device, threads=threads, **vars(inputs or InputOptions())) as recognizer:
        model = load_on_device(packaged.bundle_path(source) / MODEL, device, threads) if ablation else None
        clips = LabelledClips(dataset, split_indices(dataset, split), recognizer.manifest.clip, recognizer.labels)
        try:
            result = recognizer.predict(clips.raw(), clips.quoted_name)
        except ClipError as error:
            raise clips.blame(error.index, error.reason) from None
        found = report(recognizer.backend, result.logits, clips, doubts=result.doubts)
        found = replace(found, streams_a_clip=recognizer.streams_a_clip)
    return found if model is None else replace(found, ablation=evaluate_model(model, dataset, split, inputs).ablation)


def evaluate_model(
    model: "Model", dataset: Dataset, split: Split = "test", inputs: InputOptions | None = None
) -> Report:
    """In PyTorch, on the model's device, with the ablation table."""
    from edgegcn.evaluate.ablation import ablation
    from edgegcn.models.input_limits import expectations_of

    clips = LabelledClips(dataset, split_indices(dataset, split), model.config.clip_format, model.config.labels)
    guard, fitted = Guard(clips.wanted, expectations_of(model), inputs), clips.fitted()
    parts, doubts = [], list[Doubt | None]()
    while batch := [guard.prepared(clip) for clip in islice(fitted, CLIPS_AT_ONCE)]:
        try:
            doubts += guard.admit(batch, clips.quoted_name, first=len(doubts))
        except ClipError as error:
            raise clips.blame(error.index, error.reason) from None
        parts.append(model.eval().logits_by_stream(batch))
    logits = np.concatenate(parts, axis=1)
    return report("pytorch", model.fused(logits), clips, ablation(model, logits, clips.labels), doubts)


def is_bundle(source: str | Path, backend: str) -> bool:
    if source in packaged.NAMES:
        return backend != "auto"
    if Path(source).is_dir():
        return True
    if backend != "auto":
        raise InputError(f"{source} is not a bundle, so it has no back end {backend}: export it first")
    return False


def load_on_device(source: str | Path, device: int, threads: int | None) -> "Model":
    import torch

    from edgegcn.models.model_file import load_model

    if threads is not None:
        if threads < 1:
            raise InputError(f"expected 1 or more threads, got {threads}")
        torch.set_num_threads(threads)
    if not torch.cuda.is_available():
        return load_model(source)
    if not 0 <= device < torch.cuda.device_count():
        raise InputError(f"expected a device from 0 to {torch.cuda.device_count() - 1}, got {device}")
    return load_model(source).cuda(device)


def split_indices(dataset: Dataset, split: Split) -> list[int]:
    if indices := dataset.indices(split):
        return indices
    other = "train" if split == "test" else "test"
    raise InputError(f"the dataset has no {split} clips; to score all that it holds, pass --split {other}")
