"""Holding a freshly written bundle to the FP32 model."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from edgegcn.errors import UnavailableError
from edgegcn.export.program import Program
from edgegcn.export.stand_ins import stand_ins
from edgegcn.runtime.agreement import Agreement, compare
from edgegcn.runtime.bundle import Bundle
from edgegcn.runtime.options import InputOptions, Options
from edgegcn.runtime.recognizer import Recognizer, from_backend, open_bundle
from edgegcn.skeleton.clips import Floats

ClipSets = dict[str, tuple[list[Floats], Floats]]
"""By name: fitted clips, and the FP32 model's logits for them."""

_FP16_ADVICE = ". If the clips are in the model's units, FP16 does not suit it: export for --target cpu"


@dataclass(frozen=True)
class Measurement:
    backend: str
    ran_on: str
    clips: str
    agreement: Agreement


def verify(bundle: Bundle, programs: Sequence[Program], clip_sets: ClipSets) -> list[Measurement]:
    """Run every back end of the bundle, or its stand-in. Raises `VerificationError` at the first that disagrees.

    `programs` is the whole model, or each stage of early exit.
    """
    measurements = []
    for name in tqdm(bundle.backends, "verifying", leave=False, unit="back end", disable=None):
        for parts in _runnable(name, bundle, programs):
            device, precision = parts[0].device, parts[0].precision
            with ExitStack() as opened:
                for part in parts:
                    opened.enter_context(part)
                for source, (clips, expected) in clip_sets.items():
                    agreement = compare(np.sum([part.logits(clips) for part in parts], axis=0), expected, precision)
                    agreement.require(f"on {source} clips, {name} ({device})", _FP16_ADVICE * (precision == "FP16"))
                    measurements.append(Measurement(name, device, source, agreement))
    return measurements


def _runnable(name: str, bundle: Bundle, programs: Sequence[Program]) -> list[list[Recognizer]]:
    """Each way of running a back end here, as the recognizers whose logits add up to the model's."""
    try:
        return [[open_bundle(bundle.folder.path, name, Options(), InputOptions(check_input=False), replay=False)]]
    except UnavailableError:
        if name in ("onnxruntime", "torchscript"):  # Only a GPU back end has a stand-in.
            raise
    stages = (stand_ins(name, *stage) for stage in zip(bundle.stages() or [bundle], programs, strict=True))
    return [[from_backend(bundle.manifest, stand_in) for stand_in in alike] for alike in zip(*stages, strict=True)]
