"""edgegcn train"""

from pathlib import Path
from typing import Any

import click

from edgegcn.cli.common import (
    PATH,
    command,
    given,
    names,
    note,
    output_options,
    printable,
)


@command("train", "edgegcn train irds.dataset --preset edge --out run")
@click.argument("dataset", type=PATH)
@click.option("--preset", default="edge", metavar="NAME", help="The model and its recipe (default: edge).")
@output_options("RUN", "The folder to write model.safetensors in. The same command resumes it.")
@click.option("--config", type=PATH, metavar="YAML", help="Model and training settings.")
@click.option("--from", "start_from", metavar="MODEL", help="Fine-tune this model, or default.")
@click.option("--streams", type=names, metavar="A,B", help="Default: the preset's.")
@click.option("--epochs", type=int, metavar="N", help="Passes over the training clips (default: the preset's).")
@click.option(
    "--batch",
    type=click.IntRange(max=1 << 20),
    metavar="N",
    help="Clips a step, over all GPUs (default: the preset's).",
)
@click.option("--validation", type=float, metavar="SHARE", help="Of the training clips. 0 holds none out.")
@click.option("--seed", type=int, metavar="N", help="Default: 0.")
@click.option("--live/--no-live", default=None, help="Train for `stream` (default: if the dataset has recordings).")
@click.option("--false-alarms", type=float, metavar="N", help="Fit a live model's thresholds to N an hour.")
@click.option("--half", is_flag=True, help="Store the weights as FP16, which halves the file.")
def run(
    dataset: Path,
    preset: str,
    out: Path,
    force: bool,
    config: Path | None,
    start_from: str | None,
    half: bool,
    **options: Any,
) -> None:
    """Train a model on a dataset, or resume a stopped run.

    DATASET is from `edgegcn data convert`.
    """
    from edgegcn.evaluate.tables import headline, worst_class
    from edgegcn.train.folder import MODEL
    from edgegcn.train.memory import keep_freed_memory
    from edgegcn.train.run import run_training
    from edgegcn.train.settings import Settings, read_sections

    keep_freed_memory()
    sections = read_sections(config) if config else {}
    model = sections.get("model", {}) | given(options, "streams")
    chosen = given(options, "epochs", "batch", "validation", "seed", "live", "false_alarms")
    training = sections.get("training", {}) | chosen
    settings = Settings(preset, model, training, start_from)
    summary = run_training(dataset, out, settings, half, force)
    if summary is None:
        return
    if summary.validation:
        print(f"top-1 {summary.validation.top1:.1%} on the {summary.validation.clips} validation clips")
        print(worst_class(summary.validation.classes, printable))
    if summary.test:
        print(headline(summary.test, "test", printable))
    if not summary.recipe.live:
        note("this model is for trimmed clips; to use `stream`, train with --live")
    note(f"wrote {out / MODEL}")
