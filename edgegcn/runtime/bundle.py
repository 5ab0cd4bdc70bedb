"""A bundle: a sealed folder with a manifest, each back end's files, and clips to check them with."""

import copy
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from edgegcn import packaged, storage
from edgegcn.errors import InputError, StorageError
from edgegcn.live_profile import LiveProfile
from edgegcn.skeleton.clips import ClipFormat, Floats
from edgegcn.skeleton.expectations import Expectations

FORMAT = storage.Format("bundle", 3, "export")
MODEL = "model.safetensors"
CHECK_KEYPOINTS = "check/keypoints.f32"
CHECK_LOGITS = "check/logits.f32"


@dataclass(frozen=True)
class Artifact:
    backend: str
    kind: Literal["plan", "graph", "trunk", "engine", "module"]
    """A `graph` is ONNX from keypoints on, and a `trunk` is ONNX from the feature kernel's output on."""
    file: str
    sm: int | None = None
    """The GPU architecture that it was compiled for, if any."""
    library: str | None = None
    """For an engine, the library and version that built it."""
    source: str | None = None
    """For an engine, the ONNX file that it was built from."""


@dataclass(frozen=True)
class Stage:
    """One step of early exit. A clip stops here if the sum of its logits so far has a lead of `margin`."""

    stream: str
    folder: str
    """It holds its own copy of each artifact."""
    margin: float
    scale: float
    """What that sum is then multiplied by, to stand for every stream."""


@dataclass(frozen=True)
class Manifest:
    clip: ClipFormat
    labels: tuple[str, ...]
    streams: tuple[str, ...]
    fps: float | None
    credit: str
    check_clips: int
    engine_batch: int
    artifacts: tuple[Artifact, ...]
    action_seconds: float | None = None
    background: str | None = None
    seen_share: float = 1.0
    stages: tuple[Stage, ...] = ()
    expectations: Expectations | None = None
    live: LiveProfile | None = None
    axes: str | None = None
    scale: tuple[float, ...] = ()
    """With `axes`, what a host applies to every keypoint unless it is told otherwise."""

    def __post_init__(self) -> None:
        expected, clip = self.expectations, self.clip
        if expected and (len(expected.parents), len(expected.up)) != (len(clip.layout), clip.dimensions):
            raise InputError("expectations: expected the clip's joints and dimensions")


class Bundle:
    def __init__(self, path: Path) -> None:
        self.folder = storage.SealedFolder(packaged.bundle_path(path), FORMAT)
        self.manifest = self.folder.manifest(Manifest)
        self.folder.check_every_file()

    @property
    def backends(self) -> list[str]:
        return list(dict.fromkeys(artifact.backend for artifact in self.manifest.artifacts))

    def artifacts(self, backend: str, kind: str | None = None) -> list[Artifact]:
        return [item for item in self.manifest.artifacts if item.backend == backend and kind in (None, item.kind)]

    def stages(self) -> list["Bundle"]:
        """Each stage of early exit, as a back end sees it: a bundle of one stream."""
        views = [copy.copy(self) for _ in self.manifest.stages]
        for view, stage in zip(views, self.manifest.stages, strict=True):
            view.folder = self.folder.within(stage.folder)
            view.manifest = replace(self.manifest, streams=(stage.stream,), stages=())
        return views

    def check_clips(self) -> tuple[list[Floats], Floats]:
        """The generated clips, fitted, for every number of persons, and the FP32 model's logits for them."""
        manifest = self.manifest
        persons = manifest.clip.persons
        keypoints = self._floats(CHECK_KEYPOINTS, (manifest.check_clips, *manifest.clip.shape(persons)))
        logits = self._floats(CHECK_LOGITS, (persons * manifest.check_clips, len(manifest.labels)))
        return with_each_person_count(keypoints), logits

    def _floats(self, name: str, shape: tuple[int, ...]) -> Floats:
        values = np.fromfile(self.folder.file(name), "<f4")
        if values.size != math.prod(shape):
            raise StorageError(f"{self.folder.file(name)} is damaged: expected {list(shape)} FP32 values")
        return values.reshape(shape)


def with_each_person_count(keypoints: Floats) -> list[Floats]:
    """Every clip of [N, M, T, V, C] with its first person, then every clip with its first two, and so on."""
    return [clip[:persons] for persons in range(1, keypoints.shape[1] + 1) for clip in keypoints]
