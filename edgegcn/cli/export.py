"""edgegcn export"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edgegcn.cli.common import (
    PATH,
    FilesOption,
    command,
    file_options,
    given,
    names,
    note,
    output_options,
)
from edgegcn.cli.inputs import INPUT_OPTIONS, input_options
from edgegcn.errors import InputError

if TYPE_CHECKING:
    from edgegcn.export.exporter import Report


@command("export", "edgegcn export default --target jetson-orin --out model.bundle")
@click.argument("source", type=click.Path(readable=False), metavar="MODEL")
@output_options("BUNDLE", "The folder to write.")
@click.option(
    "--backend",
    "backends",
    multiple=True,
    metavar="B",
    help="fused, tensorrt, onnxruntime, openvino, torchscript or torch-tensorrt. Repeatable "
    "(default: onnxruntime, and fused for GPU targets).",
)
@click.option(
    "--target",
    "targets",
    multiple=True,
    metavar="T",
    help="host (the default), cpu, jetson-orin, jetson-thor or sm_NN. Repeatable.",
)
@click.option("--streams", type=names, metavar="A,B", help="Ship only these (default: all of the model's).")
@click.option(
    "--early-exit",
    type=float,
    is_flag=False,
    flag_value=0.995,
    metavar="[SHARE]",
    help="Stop each clip once it is decided, keeping the full label on this share of clips (default: 0.995).",
)
@click.option(
    "--tune",
    type=int,
    is_flag=False,
    flag_value=1,
    metavar="[BATCH]",
    help="Time the fused kernels' variants on this machine's GPU, and keep the fastest for this batch (default: 1).",
)
@click.option("--tune-seconds", type=float, metavar="S", help="Stop tuning after this long (default: 300).")
@click.option("--candidates", is_flag=True, default=None, help="Add kernels for `edgegcn tune` to time on the device.")
@click.option("--tiles", metavar="YAML", help="Use the tiles that `edgegcn tune` or an earlier --tune found.")
@click.option("--engine-batch", type=int, metavar="N", help="A TensorRT engine's largest batch (default: 16).")
@click.option("--config", type=PATH, metavar="YAML", help="A recipe with backends, targets and engine_batch.")
@click.option(
    "--clips",
    "clip_paths",
    cls=FilesOption,
    help="Also verify on these, and calibrate early exit if there are enough. They are not stored.",
)
@file_options
@input_options
def run(
    source: str,
    out: Path,
    force: bool,
    streams: list[str] | None,
    config: Path | None,
    clip_paths: tuple[Path, ...],
    **options: Any,
) -> None:
    """Compile a model into a verified bundle.

    MODEL is a .safetensors file, or default.
    """
    from edgegcn import records
    from edgegcn.data.clip_file import find_clips, read_fitted
    from edgegcn.data.mapping import declare
    from edgegcn.export.exporter import export
    from edgegcn.export.request import Request
    from edgegcn.models.model_file import load_model
    from edgegcn.models.subset import with_streams
    from edgegcn.runtime.options import InputOptions

    recipe = records.read_yaml(config) if config else {}
    settings = given(
        options, "backends", "targets", "engine_batch", "early_exit", "tune", "tune_seconds", "tiles", "candidates"
    )
    request = records.parse(Request, recipe | settings, "export")
    model = load_model(source)
    if streams:
        model = with_streams(model, streams)
    wanted, files = model.config.clip_format, find_clips(clip_paths)
    clips = read_fitted(files, wanted, declare(options["layout"], options["channels"], wanted))
    inputs = InputOptions(**given(options, *INPUT_OPTIONS))
    if not (inputs.check_input or clips):
        raise InputError("--no-input-check applies only to --clips; a bundle does not store it")
    report = export(model, out, request, clips, force, inputs, lambda at: repr(files[at].name))
    show(report)
    note(f"wrote {out}")


def show(report: "Report") -> None:
    from tabulate import tabulate

    rows = [
        (
            *(row.backend, row.ran_on, f"{row.clips} ({row.agreement.clips})"),
            *(f"{row.agreement.max_error:.1e}", f"{row.agreement.same_labels} of {row.agreement.clips}"),
        )
        for row in report.measurements
    ]
    print(tabulate(rows, ("back end", "ran on", "clips", "largest logit error", "same label"), disable_numparse=True))
    if exits := report.early_exit:
        steps = [
            (stage.stream, f"{stage.margin:.2f}", f"{share:.1%}")
            for stage, share in zip(exits.stages, exits.stopped, strict=True)
        ]
        print("", tabulate(steps, ("early exit after", "at a lead of", "clips"), disable_numparse=True), sep="\n")
        print(
            f"\n{exits.agreement:.1%} kept the label of the full fusion, with {exits.streams_a_clip:.2f} streams a clip"
        )
        print(f"measured on {exits.source}")
        print(f"that many clips assure {exits.assured:.1%} on new ones like them; check new people with `edgegcn eval`")
    if architectures := sorted({artifact.sm for artifact in report.artifacts if artifact.sm}):
        listed = ", ".join(f"sm_{sm}" for sm in architectures)
        note(f"compiled for {listed}; each GPU is checked when it first loads the bundle")
    if engines := [artifact.file for artifact in report.artifacts if artifact.kind == "engine"]:
        note(f"built {', '.join(engines)}; any other GPU or TensorRT version builds its own at first load")
    elif any(artifact.backend == "tensorrt" for artifact in report.artifacts):
        note("no TensorRT engine can be built here for these targets, so the device will build its own at first load")
    if all(artifact.backend == "onnxruntime" for artifact in report.artifacts):
        note("this bundle runs on the CPU only; for a GPU, add a target such as --target jetson-orin")
