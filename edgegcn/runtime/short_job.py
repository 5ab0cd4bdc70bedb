"""When a job is too short for the fastest back end to make up for its slower start."""

from pathlib import Path

from edgegcn import packaged, storage
from edgegcn.runtime.bundle import FORMAT, Manifest
from edgegcn.runtime.work import WORK, Work

_SHORT_JOB_FLOPS = 1e11
"""On less work than this, ONNX Runtime is done before OpenVINO has made up for compiling the model."""


def is_short_cpu_job(bundle: Path, clips: int) -> bool:
    """Whether `bundle` runs only on a CPU, where ONNX Runtime would be the first to finish this many clips."""
    folder = storage.SealedFolder(packaged.bundle_path(bundle), FORMAT)
    backends = {artifact.backend for artifact in folder.manifest(Manifest).artifacts}
    if backends != {"onnxruntime"} or WORK not in folder.checksums:
        return False
    return clips * folder.record(Work, WORK).flops < _SHORT_JOB_FLOPS
