"""Compare settings on NW-UCLA's two training views, without its test view: python -m benchmarks.validation DATASET"""

import argparse
from collections.abc import Callable
from pathlib import Path

import torch
from torch.nn import functional

from edgegcn.data.store import ClipInfo, Dataset
from edgegcn.evaluate.clips import LabelledClips
from edgegcn.evaluate.scores import accuracy
from edgegcn.train.loop import Trainer
from edgegcn.train.phases import training_phase
from edgegcn.train.processes import join
from edgegcn.train.recipe import recipe_for
from edgegcn.train.settings import Settings, read_sections, starting_model


def _view(clip: ClipInfo) -> int:
    return int(clip.name[-1])


def _is_in_copied_class(clip: ClipInfo) -> bool:
    """View 2's two-hand pick-ups and trash drops are the test view's."""
    return clip.name.startswith(("a02", "a03"))


LEARNS: dict[str, Callable[[ClipInfo], bool]] = {
    "A": lambda clip: _view(clip) == 1,
    "B": lambda clip: (_view(clip) == 2) != _is_in_copied_class(clip),
    "C": lambda clip: (_view(clip) + int(str(clip.subject))) % 2 == 0,
    "D": lambda clip: (_view(clip) + int(str(clip.subject))) % 2 == 1,
}


def split(dataset: Dataset, name: str) -> tuple[list[int], list[int]]:
    """The indices to learn, and those to score. A copy of a test clip is never scored."""
    training, tested = dataset.indices("train"), set(map(dataset.digest, dataset.indices("test")))
    learnt = [index for index in training if LEARNS[name](dataset.info.clips[index])]
    return learnt, [index for index in sorted(set(training) - set(learnt)) if dataset.digest(index) not in tested]


def validate(dataset: Dataset, settings: Settings, name: str) -> str:
    recipe = recipe_for(settings.preset, dataset.info, **settings.training)
    model, (learnt, scored) = starting_model(dataset, settings, recipe.seed), split(dataset, name)
    with join() as processes:
        Trainer(model, dataset, recipe, processes).train([training_phase(recipe, learnt)])
    clips = LabelledClips(dataset, scored, model.config.clip_format, model.config.labels)
    by_stream = model.logits_by_stream(clips.fitted())
    figures = []
    for stream, logits in zip((*model.config.streams, "fused"), (*by_stream, model.fused(by_stream)), strict=True):
        loss = functional.cross_entropy(torch.from_numpy(logits), torch.from_numpy(clips.labels))
        figures.append(f"{stream} {accuracy(logits, clips.labels).top1:.1%} (cross-entropy {loss:.3f})")
    return f"{name}, {len(scored)} clips: {', '.join(figures)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--preset", default=Settings.preset)
    parser.add_argument("--config", type=Path, help="settings, as for edgegcn train")
    parser.add_argument("--splits", nargs="+", choices=LEARNS, default=list(LEARNS))
    arguments = parser.parse_args()
    sections = read_sections(arguments.config) if arguments.config else {}
    settings = Settings(arguments.preset, sections.get("model", {}), sections.get("training", {}))
    for name in arguments.splits:
        print(validate(Dataset(arguments.dataset), settings, name), flush=True)


if __name__ == "__main__":
    main()
