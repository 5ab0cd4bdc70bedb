"""A training run, from a stored dataset to a folder with the model in it."""

import json
import logging
import math
from collections import Counter
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from edgegcn import outputs
from edgegcn.data.store import Dataset
from edgegcn.errors import InputError
from edgegcn.evaluate.clips import LabelledClips
from edgegcn.evaluate.report import Report
from edgegcn.evaluate.run import evaluate_model
from edgegcn.evaluate.scores import ClassScore, accuracy, class_scores, confusion
from edgegcn.models.model_file import load_model, save_model, weights_checksum
from edgegcn.models.network import Model
from edgegcn.models.subset import with_fusion_weights
from edgegcn.train.curves import draw_curves
from edgegcn.train.folder import CURVES, MODEL, SUMMARY, RunFolder
from edgegcn.train.fusion import Fusion, fit_fusion
from edgegcn.train.holdout import fewest_to_validate, hold_out
from edgegcn.train.loop import Epoch, State, Trainer
from edgegcn.train.phases import link_phase, live_phases, training_phase
from edgegcn.train.processes import Processes, join
from edgegcn.train.rare_classes import rare_class_margins
from edgegcn.train.recipe import Recipe, recipe_for
from edgegcn.train.settings import Settings, starting_model
from edgegcn.train.thresholds import Thresholds, fit_thresholds

_log = logging.getLogger("edgegcn")
_MOST_VALIDATION_CLIPS_KEPT = 2000


@dataclass(frozen=True)
class Validation:
    clips: int
    subjects: list[str]
    fusion: Fusion
    top1: float
    """Of the saved model, which never learnt these clips; or of a live model before it went on to learn them."""
    classes: list[ClassScore]
    thresholds: Thresholds | None = None


@dataclass(frozen=True)
class Summary:
    preset: str
    recipe: Recipe
    train_clips: int
    validation: Validation | None
    test: Report | None
    history: list[Epoch]


def run_training(
    dataset_path: Path, out: Path, settings: Settings, half: bool = False, force: bool = False
) -> Summary | None:
    """Train, or resume the unfinished run in `out`. Under `torchrun`, only the leading process gets the summary.

    `half` stores the weights as FP16, and `force` replaces an earlier run. The test split is scored once, after the
    model is saved.
    """
    dataset = Dataset(dataset_path)
    everything = dataset.indices("train")
    if not everything:
        raise InputError(f"{dataset_path} has no training clips")
    recipe = recipe_for(settings.preset, dataset.info, settings.start_from is not None, **settings.training)
    model = starting_model(dataset, settings, recipe.seed, recipe.live, recipe.tilt_degrees)
    learnt, held = hold_out(dataset, recipe.validation, recipe.seed)
    phases = live_phases(recipe, learnt, held, everything) if recipe.live else [training_phase(recipe, learnt, held)]
    if model.config.actional_width and settings.start_from is None:
        phases.insert(0, link_phase(recipe, learnt))
    with join() as processes:
        trainer = Trainer(model, dataset, recipe, processes)
        folder = RunFolder(out, _identity(dataset, model, recipe, settings, processes))
        resume = processes.broadcast(folder.open(force) if processes.is_leader else None)
        if processes.is_leader:
            _announce(dataset, recipe, held, resume, processes)
        trainer.train(phases, resume, folder.save)
    if not processes.is_leader:
        return None
    if recipe.balance and not recipe.live:  # A live model has a threshold for each class instead.
        _favour_rare_classes(trainer, learnt)
    validation = None
    if held:
        model, validation = _calibrated(trainer, held, keep_ratios="fusion_weights" in settings.model)
        if recipe.live:
            validation = replace(validation, thresholds=_fit_thresholds(model, trainer, held))
    elif recipe.false_alarms is not None:
        _log.warning("no clips validate, so the thresholds are not fitted to false_alarms")
    save_model(model, out / MODEL, half)
    tested = evaluate_model(load_model(out / MODEL).to(processes.device), dataset) if dataset.indices("test") else None
    summary = Summary(settings.preset, recipe, len(everything), validation, tested, trainer.history)
    with outputs.atomic(out / SUMMARY) as draft:
        draft.write_text(json.dumps(asdict(summary), indent=1), encoding="utf-8")
    draw_curves(trainer.history, out / CURVES)
    folder.finish()
    return summary


def _identity(
    dataset: Dataset, model: Model, recipe: Recipe, settings: Settings, processes: Processes
) -> dict[str, Any]:
    config = {key: value for key, value in asdict(model.config).items() if key != "layout"}
    return {
        "dataset checksum": dataset.checksum,
        "starting model": str(settings.start_from),
        "starting model's checksum": settings.start_from and weights_checksum(model.state_dict()),
        "number of processes": processes.count,
        **config,
        **{key: value for key, value in asdict(recipe).items() if key != "compile"},
    }


def _announce(dataset: Dataset, recipe: Recipe, held: list[int], resume: State | None, processes: Processes) -> None:
    info = dataset.info
    counts = Counter(info.clips[index].label for index in dataset.indices("train"))
    _log.info("training on %s: %d clips, of which %d validate", processes.device.type, counts.total(), len(held))
    if recipe.validation:
        fewest = fewest_to_validate(recipe.validation)
        if few := [f"{name} ({counts[label]})" for label, name in enumerate(info.labels) if counts[label] < fewest]:
            _log.warning("too few training clips to validate, which takes %d a class: %s", fewest, ", ".join(few))
        if not held:
            _log.warning("no clips validate, so the fusion weights and the temperature are not fitted")
    if resume:
        _log.info("resuming after epoch %d", len(resume["history"]))


def _favour_rare_classes(trainer: Trainer, learnt: list[int]) -> None:
    model, clips = trainer.model, trainer.dataset.info.clips
    margins = rare_class_margins([clips[index].label for index in learnt], len(model.config.labels))
    for network in model.networks:
        network.classifier.bias.data += margins.to(trainer.processes.device)
    if trainer.validation_logits is not None:
        trainer.validation_logits += margins


def _calibrated(trainer: Trainer, held: list[int], keep_ratios: bool) -> tuple[Model, Validation]:
    assert trainer.validation_logits is not None
    config, clips = trainer.model.config, trainer.dataset.info.clips
    copies = trainer.validation_logits.unflatten(1, (-1, len(held)))
    logits = copies[:, 0].numpy()
    labels = LabelledClips(trainer.dataset, held, config.clip_format, config.labels).labels
    fusion = fit_fusion(logits, labels, config.fusion_weights, keep_ratios or trainer.recipe.live)
    if trainer.recipe.live:
        # Trimmed clips say little about windows. A live model is calibrated by its thresholds.
        fusion = fusion.untempered()
    model = with_fusion_weights(trainer.model, fusion.weights)
    model.validation_logits = copies[:, :, :: math.ceil(len(held) / _MOST_VALIDATION_CLIPS_KEPT)]
    subjects = sorted({subject for index in held if (subject := clips[index].subject) is not None})
    fused = model.fused(logits)
    classes = class_scores(confusion(fused, labels), config.labels)
    return model, Validation(len(held), subjects, fusion, accuracy(fused, labels).top1, classes)


def _fit_thresholds(model: Model, trainer: Trainer, held: list[int]) -> Thresholds:
    """Stores them in `model`. They are fitted with the weights that had not yet learnt the held-out clips."""
    assert trainer.validated_weights and model.config.live
    validated = Model(model.config).to(trainer.processes.device).eval()
    validated.load_state_dict(trainer.validated_weights)
    thresholds = fit_thresholds(validated, trainer.dataset, held, trainer.recipe.false_alarms)
    model.config = replace(model.config, live=thresholds.applied_to(model.config.live))
    _log.info("held out: recall %.2f, %.0f false alarms an hour", thresholds.recall, thresholds.false_alarms_an_hour)
    return thresholds
