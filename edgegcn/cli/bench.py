"""edgegcn bench"""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from edgegcn.cli.common import (
    PATH,
    FilesOption,
    command,
    device_options,
    file_options,
    force_option,
    given,
    integers,
    json_option,
    note,
)


@command("bench", "edgegcn bench model.bundle --batches 1,16 --json")
@click.argument("bundle", type=PATH, required=False)
@click.option("--backend", "backends", multiple=True, metavar="B", help="Only this one, or pytorch. Repeatable.")
@click.option("--batches", type=integers, metavar="A,B", help="Batch sizes (default: 1,4,16).")
@click.option("--seconds", type=float, metavar="S", help="Time spent on each batch size (default: 1).")
@click.option("--persons", type=int, metavar="N", help="In each generated clip (default: the model's most).")
@click.option("--clips", cls=FilesOption, help="Time these in turn, in place of generated clips.")
@json_option("Print JSON, with the hardware and versions.")
@click.option("--plot", type=PATH, metavar="FILE", help="Also draw a chart, such as a .png or .svg.")
@force_option("FILE")
@file_options
@device_options
def run(
    bundle: Path | None, clips: tuple[Path, ...], as_json: bool, plot: Path | None, force: bool, **options: Any
) -> None:
    """Time a bundle on each back end, and in eager PyTorch.

    Without a BUNDLE, the default model is exported and timed.
    """
    from edgegcn.bench.measure import benchmark
    from edgegcn.bench.table import render
    from edgegcn.data.clip_file import find_clips, read_clip
    from edgegcn.data.mapping import declare
    from edgegcn.runtime.bundle import Bundle
    from edgegcn.runtime.options import Options

    if clips and options["persons"] is not None:
        raise click.UsageError("--persons is for generated clips, so it cannot be used with --clips")
    if plot:
        from edgegcn import pictures
        from edgegcn.bench import chart

        pictures.check_output(plot, force)
    settings = given(options, "backends", "batches", "seconds", "persons")
    with tempfile.TemporaryDirectory() as scratch:
        bundle = bundle or _export_default(Path(scratch) / "default.bundle")
        if clips:
            wanted = Bundle(bundle).manifest.clip
            declared = declare(options["layout"], options["channels"], wanted)
            settings["clips"] = [read_clip(clip, wanted, declared) for clip in find_clips(clips)]
        measured = benchmark(bundle, options=Options(options["device"], options["threads"]), **settings)
    print(json.dumps(asdict(measured), indent=1) if as_json else render(measured))
    measured.require_agreement()
    if plot and measured.results:
        chart.draw_chart(measured, plot, force)
        note(f"wrote {plot}")


def _export_default(out: Path) -> Path:
    from edgegcn.export.exporter import export
    from edgegcn.models.model_file import load_model

    note("exporting the default model")
    export(load_model("default"), out)
    return out
