"""edgegcn eval"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from edgegcn.cli.common import (
    PATH,
    cell,
    command,
    device_options,
    force_option,
    given,
    json_option,
    note,
)
from edgegcn.cli.inputs import INPUT_OPTIONS
from edgegcn.cli.stream import LIVE_SETTINGS, live_options
from edgegcn.errors import InputError

_FOR_EVENTS = ("fps", "layout", "channels", "thin_to", "drop")


@command("eval", "edgegcn eval run/model.safetensors irds.dataset --picture confusion.png")
@click.argument("source", type=click.Path(readable=False), metavar="MODEL|BUNDLE")
@click.argument("dataset", type=PATH)
@click.option("--split", type=click.Choice(["test", "train"]), default="test", help="Default: test.")
@click.option("--backend", metavar="B", help="A bundle's back end (default: auto).")
@click.option("--ablation", is_flag=True, help="Score each stream of a bundle too, in PyTorch.")
@click.option("--picture", type=PATH, metavar="FILE", help="Draw the confusion matrix, or the timeline of events.")
@force_option("FILE")
@json_option("Print everything, as JSON.")
@device_options
@click.option("--events", is_flag=True, help="Score live recognition, on recordings or joined clips.")
@click.option("--thin-to", type=float, metavar="FPS", help="For events: keep only so many frames a second.")
@click.option("--drop", type=float, metavar="SHARE", help="For events: lose this share of the frames.")
@live_options
def run(source: str, dataset: Path, events: bool, as_json: bool, **options: Any) -> None:
    """Measure the accuracy of a model or a bundle.

    MODEL is a .safetensors file, or default. DATASET is from `edgegcn data convert`, or is a table of actions.
    """
    if options["picture"]:
        from edgegcn import pictures

        pictures.check_output(options["picture"], options["force"])
    if events or dataset.is_file():
        _score_events(source, dataset, as_json, options)
    elif unused := given(options, *_FOR_EVENTS, *LIVE_SETTINGS):
        raise InputError(f"--{next(iter(unused)).replace('_', '-')} is for scoring events: add --events")
    else:
        _score_clips(source, dataset, as_json, options)
    if options["picture"]:
        note(f"wrote {options['picture']}")


def _score_events(source: str, dataset: Path, as_json: bool, options: dict[str, Any]) -> None:
    from edgegcn.evaluate.event_tables import render_events
    from edgegcn.evaluate.live import LiveEvaluation
    from edgegcn.runtime.options import InputOptions

    if options["ablation"]:
        raise InputError("--ablation is for trimmed clips, not for events")
    settings = given(options, "split", "backend", "device", "threads", *_FOR_EVENTS)
    inputs = InputOptions(**given(options, *INPUT_OPTIONS))
    evaluation = LiveEvaluation(given(options, *LIVE_SETTINGS), inputs=inputs, **settings)
    found = evaluation.run(source, dataset, curve=options["picture"] is not None)
    print(json.dumps(asdict(found)) if as_json else render_events(found, cell))
    if options["picture"]:
        from edgegcn.evaluate.timeline import draw_timeline

        draw_timeline(found, options["picture"], options["force"])


def _score_clips(source: str, dataset: Path, as_json: bool, options: dict[str, Any]) -> None:
    from edgegcn.data.store import Dataset
    from edgegcn.evaluate.run import evaluate
    from edgegcn.evaluate.tables import render
    from edgegcn.runtime.options import InputOptions

    settings = given(options, "split", "backend", "ablation", "device", "threads")
    found = evaluate(
        source,
        Dataset(dataset),
        inputs=InputOptions(**given(options, *INPUT_OPTIONS)),
        **settings,
    )
    print(json.dumps(asdict(found)) if as_json else render(found, options["split"], cell))
    if options["picture"]:
        from edgegcn.evaluate.picture import draw_confusion

        draw_confusion(found, options["picture"], options["force"])
