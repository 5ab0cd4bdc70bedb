"""edgegcn import"""

from pathlib import Path
from typing import Any

import click

from edgegcn.cli.common import (
    PATH,
    command,
    given,
    names,
    note,
    numbers,
    output_options,
    printable,
)


def image_size(text: str) -> list[int]:
    return [] if text.lower() == "auto" else [int(side) for side in text.lower().split("x")]


@command("import", "edgegcn import joint.pt bone.pt --streams joint,bone --out agcn.safetensors")
@click.argument("checkpoints", type=PATH, nargs=-1, required=True, metavar="CHECKPOINT...")
@click.option("--streams", type=names, required=True, metavar="A,B", help="In the checkpoints' order.")
@output_options("MODEL", "The .safetensors file to write.")
@click.option("--preprocess", type=click.Choice(["2s-agcn", "pyskl", "none"]), help="The normalisation.")
@click.option("--frames", type=int, metavar="T", help="The clip length.")
@click.option("--persons", type=int, metavar="M", help="The person slots.")
@click.option("--layout", metavar="NAME|YAML", help="The joints.")
@click.option("--image-size", type=image_size, metavar="WxH|auto", help="For PYSKL's 2D models.")
@click.option("--labels", type=names, metavar="A,B", help="The class names (default: 0, 1, ...).")
@click.option("--weights", "fusion_weights", type=numbers, metavar="A,B", help="Each stream's weight in the fusion.")
@click.option("--fps", type=float, metavar="N", help="The frame rate.")
def run(checkpoints: tuple[Path, ...], streams: list[str], out: Path, force: bool, **options: Any) -> None:
    """Make a model from ST-GCN, 2s-AGCN, AAGCN or ST-GCN++ checkpoints.

    Give one CHECKPOINT a stream. The options from --preprocess on say what the weights do not record. Each defaults to
    what the checkpoint's toolkit usually uses.
    """
    from edgegcn import outputs
    from edgegcn.models.importers.importer import import_checkpoints
    from edgegcn.models.model_file import save_model
    from edgegcn.skeleton.layout import find_layout

    settings = given(options, "preprocess", "frames", "persons", "labels", "fusion_weights", "fps")
    if options["layout"] is not None:
        settings["layout"] = find_layout(options["layout"])
    if options["image_size"] is not None:
        settings["image_size"] = options["image_size"] or None
    with outputs.atomic(out, force) as draft:
        imported = import_checkpoints(checkpoints, streams, **settings)
        save_model(imported.model, draft)
    print(f"found: {printable(imported.found)}")
    for assumption in imported.assumed:
        print(f"assumed: {printable(assumption)}")
    note(f"wrote {out}")
