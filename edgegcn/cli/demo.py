"""edgegcn demo"""

import itertools
import tempfile
from pathlib import Path

import click

from edgegcn.cli.common import (
    PATH,
    command,
    force_option,
    note,
)
from edgegcn.cli.export import show
from edgegcn.cli.stream import show_events


@command("demo", "edgegcn demo")
@click.option("--render", "out", type=PATH, metavar="FILE", help="Default: edgegcn-demo.gif, numbered if it exists.")
@force_option("FILE")
def run(out: Path | None, force: bool) -> None:
    """Export the default model, run it on synthetic motion, draw that and time it."""
    from tabulate import tabulate

    from edgegcn.bench.measure import benchmark
    from edgegcn.bench.table import render
    from edgegcn.data.irds import GESTURES
    from edgegcn.data.synthetic import gesture, scene
    from edgegcn.export.exporter import export
    from edgegcn.models.model_file import load_model
    from edgegcn.render.film import Film
    from edgegcn.runtime.recognizer import load

    model = load_model("default")
    film = Film(out or _free_name(), model.config.clip_format, force)
    with tempfile.TemporaryDirectory() as scratch:
        bundle = Path(scratch) / "default.bundle"
        note(f"1. Exporting the default model. {model.config.credit}")
        show(export(model, bundle))
        note("")
        note("2. Classifying synthetic gestures, which are generated and not recorded.")
        clips = [gesture(label) for label in GESTURES]
        with load(bundle) as recognizer:
            result = recognizer.predict(clips)
            rows = zip(GESTURES, result.labels, result.probabilities.max(axis=1), strict=True)
            print(tabulate(rows, ("synthetic gesture", "predicted", "probability"), floatfmt=".2f"))
            note("")
            note("3. Following three synthetic people live: track, label, start, end and confidence.")
            show_events(recognizer.live(), film.recording(scene()), film)
        note("")
        note("4. Timing the gestures.")
        print(render(benchmark(bundle, batches=(1, 16), seconds=0.5, clips=clips)))


def _free_name() -> Path:
    names = (Path(f"edgegcn-demo{f'-{number}' if number > 1 else ''}.gif") for number in itertools.count(1))
    return next(name for name in names if not name.exists())
