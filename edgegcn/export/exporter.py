"""Exporting a model: lower it once, write each back end's files, verify them, then publish the bundle."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from tqdm import tqdm

from edgegcn import storage
from edgegcn.errors import ClipError, InputError, VerificationError
from edgegcn.export import check_clips
from edgegcn.export.early_exit import Calibration, calibrate
from edgegcn.export.lower import lower
from edgegcn.export.request import Request
from edgegcn.export.verify import ClipSets, Measurement, verify
from edgegcn.export.work import program_work, write_work
from edgegcn.models.input_limits import expectations_of
from edgegcn.models.model_file import save_model
from edgegcn.models.network import Model
from edgegcn.models.subset import stream_alone
from edgegcn.runtime import bundle
from edgegcn.runtime.bundle import Artifact, Manifest
from edgegcn.runtime.guard import Guard
from edgegcn.runtime.options import InputOptions
from edgegcn.skeleton.clips import Floats

_log = logging.getLogger("edgegcn")


@dataclass(frozen=True)
class Report:
    artifacts: tuple[Artifact, ...]
    measurements: list[Measurement]
    early_exit: Calibration | None


def export(
    model: Model,
    out: Path,
    request: Request | None = None,
    clips: Sequence[Floats] = (),
    force: bool = False,
    inputs: InputOptions | None = None,
    name: Callable[[int], str] = "clip {}".format,
) -> Report:
    """Write a bundle at `out`, only if it verifies.

    The bundle stores the axes and scale of `inputs`. `clips` are the user's own, fitted but not yet converted. They
    are verified too, and are not stored. `name` turns a clip's index into what messages call it.
    """
    request, config, inputs = request or Request(), model.config, inputs or InputOptions()
    expectations = expectations_of(model)
    guard = Guard(config.clip_format, expectations, inputs)
    writers = [import_module(f"edgegcn.export.writers.{name.replace('-', '_')}") for name in request.chosen_backends()]
    with storage.new_folder(out, bundle.FORMAT, force) as folder:
        clip_sets = {"generated": _write_check_clips(model, folder)}
        by_stream = None
        if clips:
            own = _converted_and_checked(clips, guard, name)
            by_stream = model.logits_by_stream(tqdm(own, "scoring", unit="clip", leave=False, disable=None))
            clip_sets["your"] = own, model.fused(by_stream)
        _require_finite(clip_sets)
        exits = None if request.early_exit is None else calibrate(model, by_stream, request.early_exit)
        stages = exits.stages if exits else ()
        parts = {folder / stage.folder: stream_alone(model, stage.stream) for stage in stages} or {folder: model}
        programs = [lower(part) for part in parts.values()]
        for number, (place, program) in enumerate(zip(parts, programs, strict=True), 1):
            place.mkdir(parents=True, exist_ok=True)
            write_work(program_work(program), place)
            shown = tqdm(
                writers,
                f"stage {number} of {len(stages)}" if stages else "exporting",
                unit="back end",
                leave=False,
                disable=None,
            )
            # Every stage gives the same list.
            artifacts = tuple(artifact for writer in shown for artifact in writer.write(program, request, place))
        save_model(model, folder / bundle.MODEL)
        manifest = Manifest(
            config.clip_format,
            config.labels,
            config.streams,
            config.fps,
            config.credit,
            check_clips.COUNT,
            request.engine_batch,
            artifacts,
            config.action_seconds,
            config.background,
            config.seen_share,
            stages=stages,
            expectations=expectations,
            live=config.live,
            axes=inputs.axes,
            scale=inputs.factors(),
        )
        storage.seal(folder, bundle.FORMAT, manifest)
        return Report(artifacts, verify(bundle.Bundle(folder), programs, clip_sets), exits)


def _write_check_clips(model: Model, folder: Path) -> tuple[list[Floats], Floats]:
    keypoints = check_clips.generate(model)
    clips = bundle.with_each_person_count(keypoints)
    logits = model.logits(clips, batch=2)
    for name, values in ((bundle.CHECK_KEYPOINTS, keypoints), (bundle.CHECK_LOGITS, logits)):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(values.astype("<f4").tobytes())
    return clips, logits


def _converted_and_checked(clips: Sequence[Floats], guard: Guard, name: Callable[[int], str]) -> list[Floats]:
    prepared = list(map(guard.prepared, clips))
    try:
        doubts = guard.admit(prepared, name)
    except ClipError as error:
        raise InputError(f"{name(error.index)}: {error.reason}") from None
    for doubt, count in Counter(filter(None, doubts)).items():
        _log.warning(
            "%d of your %d clips are in doubt (%s); what is measured on them holds only for input like them",
            *(count, len(clips), doubt),
        )
    return prepared


def _require_finite(clip_sets: ClipSets) -> None:
    for source, (_, logits) in clip_sets.items():
        if not abs(logits).max() < float("inf"):
            raise VerificationError(f"the FP32 model itself gives NaN or infinity on {source} clips")
