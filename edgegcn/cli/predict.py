"""edgegcn predict"""

import json
from pathlib import Path
from typing import Any

import click

from edgegcn.cli.common import (
    PATH,
    cell,
    command,
    device_options,
    file_options,
    given,
    json_option,
    note,
)
from edgegcn.cli.inputs import INPUT_OPTIONS, doubt_column, input_options
from edgegcn.errors import ClipError, InputError


@command("predict", "edgegcn predict model.bundle clip.npy clip.csv")
@click.argument("bundle", type=PATH)
@click.argument("files", type=PATH, nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--backend", default="auto", metavar="B", help="auto (the default), fused, tensorrt, onnxruntime, openvino, ..."
)
@json_option("Print a JSON line a clip.")
@file_options
@device_options
@input_options
def run(bundle: Path, files: tuple[Path, ...], backend: str, as_json: bool, **options: Any) -> None:
    """Classify clips.

    BUNDLE is from `edgegcn export`, or is default or everyday. Each FILE is a pose file, a video, or a folder of them.
    """
    from tqdm import tqdm

    from edgegcn.data.clip_file import find_clips, read_clip
    from edgegcn.data.mapping import declare
    from edgegcn.runtime.recognizer import load
    from edgegcn.runtime.short_job import is_short_cpu_job

    clips = find_clips(files)
    short = backend == "auto" and is_short_cpu_job(bundle, len(clips))
    settings = given(options, "device", "threads", *INPUT_OPTIONS)
    with load(bundle, "onnxruntime" if short else backend, **settings) as recognizer:
        if short:
            note(f"running {recognizer.backend} on {recognizer.device}")
        wanted = recognizer.manifest.clip
        declared = declare(options["layout"], options["channels"], wanted)
        try:
            with tqdm(clips, "classifying", unit="clip", leave=False, disable=None) as shown:
                result = recognizer.predict(
                    (read_clip(clip, wanted, declared) for clip in shown), lambda index: repr(clips[index].name)
                )
        except ClipError as error:
            raise InputError(f"{clips[error.index].name}: {error.reason}") from None
    for clip, label, probabilities, logits, doubt in zip(
        clips, result.labels, result.probabilities, result.logits, result.doubts, strict=True
    ):
        probability = float(probabilities.max())
        if as_json:
            line = {"file": clip.name, "label": label, "doubt": doubt, "probability": probability}
            print(json.dumps(line | {"logits": logits.tolist()}))
        else:
            print(f"{cell(clip.name)}\t{cell(label)}\t{probability:.3f}{doubt_column(doubt)}")
