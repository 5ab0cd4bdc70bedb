"""Loading a bundle and classifying clips."""

import ctypes
import json
import os
import weakref
from collections.abc import Callable, Iterable, Sequence
from ctypes import byref, c_char_p, c_double, c_int, c_size_t, c_void_p
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edgegcn import packaged, records, storage
from edgegcn.errors import ClipError, InputError
from edgegcn.runtime.agreement import Precision
from edgegcn.runtime.backends import BACKENDS, Backend, FunctionBackend
from edgegcn.runtime.backends.callbacks import Callbacks
from edgegcn.runtime.bundle import FORMAT, Manifest
from edgegcn.runtime.library import LOG, address, check, function, interruptible, naming, packed_clip
from edgegcn.runtime.live.recognizer import LiveRecognizer
from edgegcn.runtime.options import COptions, InputOptions, Options
from edgegcn.skeleton.clips import Floats, as_clip
from edgegcn.skeleton.expectations import Doubt

CLIPS_AT_ONCE = 1024


class _Description(ctypes.Structure):
    """`edgegcn_description`, without the part that the manifest repeats."""

    _fields_ = (
        ("backend", c_char_p),
        ("device", c_char_p),
        ("from_the_manifest", c_void_p * 12),
        ("software", c_char_p),
        ("precision", c_char_p),
        ("device_bytes", c_size_t),
        ("plan_sm", c_int),
    )


_load = function("edgegcn_load", c_char_p, c_void_p, c_void_p)
_create = function("edgegcn_create", c_char_p, c_void_p, c_void_p, c_void_p)
_describe = function("edgegcn_describe", c_void_p, restype=ctypes.POINTER(_Description))
_set_log = function("edgegcn_set_log", c_void_p, c_void_p, c_void_p)
_predict = function("edgegcn_predict_part", c_void_p, c_char_p, c_size_t, c_size_t, *[c_void_p] * 4)
_fit = function("edgegcn_fit", c_void_p, c_char_p, c_void_p, c_void_p)
_logits = function("edgegcn_logits", c_void_p, c_char_p, c_size_t, c_void_p)
_streams_a_clip = function("edgegcn_streams_a_clip", c_void_p, c_void_p)
_close = function("edgegcn_close", c_void_p)
_free = function("edgegcn_free", c_void_p, restype=None)


@dataclass(frozen=True)
class Result:
    """A row a clip. Columns follow `Recognizer.labels`."""

    labels: list[str]
    probabilities: Floats
    logits: Floats
    doubts: list[Doubt | None]
    """Why a clip is unlike those of training, or None. The probabilities of a clip in doubt are nearly even."""


class Recognizer:
    """A model on one back end, from `edgegcn.load`. Several threads may share it."""

    def __init__(self, manifest: Manifest, handle: c_void_p, callbacks: Callbacks) -> None:
        self.manifest, self.labels, self.handle = manifest, manifest.labels, handle
        # At exit, another thread may still be in a call, so the handle is only closed. `callbacks` must outlive it.
        weakref.finalize(self, _free, handle).atexit = False
        weakref.finalize(self, lambda _: _close(handle), callbacks)
        check(_set_log(handle, LOG, None))
        described = _describe(handle).contents
        self.backend: str = described.backend.decode()
        self.device: str = described.device.decode()
        self.software: str = described.software.decode()
        self.precision: Precision = described.precision.decode()
        self.device_bytes: int = described.device_bytes
        self.plan_sm: int = described.plan_sm

    @property
    def streams_a_clip(self) -> float | None:
        """With early exit, how many streams the clips so far have taken on average."""
        check(_streams_a_clip(self.handle, byref(streams := c_double())))
        return streams.value or None

    def predict(self, clips: Iterable[ArrayLike], name: Callable[[int], str] | None = None) -> Result:
        """Classify clips, and return a `Result` with a row for each.

        Each clip is raw keypoints of any length, as [frames, joints, channels] or [persons, frames, joints, channels].
        `name` turns a clip's index into what the log calls it. A clip that cannot be used raises `InputError`.
        """
        if type(clips) is not list:
            _require_clips(clips)
        wanted, batch, parts = self.manifest.clip, [], list[Result]()
        for index, clip in enumerate(clips):
            try:
                batch.append(as_clip(clip, wanted))
            except InputError as error:
                raise ClipError(index, str(error)) from None
            if len(batch) == CLIPS_AT_ONCE:
                parts.append(self._predict_part(batch, len(parts) * CLIPS_AT_ONCE, name))
                batch = []
        last = self._predict_part(batch, len(parts) * CLIPS_AT_ONCE, name)
        return _joined([*parts, last]) if parts else last

    def _predict_part(self, clips: list[Floats], first: int, name: Callable[[int], str] | None) -> Result:
        count, labels = len(clips), self.labels
        indices, doubts = (c_size_t * count)(), (c_char_p * count)()
        scores = np.empty((2, count, len(labels)), np.float32)
        start, packed = address(scores), b"".join(map(packed_clip, clips))
        naming.name = name
        status = _predict(self.handle, packed, count, first, indices, start, start + scores.nbytes // 2, doubts)
        naming.name = None
        check(status)
        named: list[Any] = [doubt and doubt.decode() for doubt in doubts[:]]
        return Result([labels[index] for index in indices[:]], scores[0], scores[1], named)

    def fit(self, clip: ArrayLike) -> Floats:
        """Check a raw clip, and return it as the bundle's ONNX model takes it: [persons, frames, joints, channels]."""
        wanted = self.manifest.clip
        raw, fitted = as_clip(clip, wanted), np.empty(wanted.shape(wanted.persons), np.float32)
        check(_fit(self.handle, packed_clip(raw), address(fitted), byref(persons := c_size_t())))
        return fitted[: persons.value]

    def logits(self, fitted: Sequence[Floats]) -> Floats:
        """The network's logits [clips, classes] for fitted clips, with no input check and no early exit."""
        clips = [np.ascontiguousarray(clip, np.float32) for clip in fitted]
        logits = np.empty((len(clips), len(self.labels)), np.float32)
        check(_logits(self.handle, b"".join(map(packed_clip, clips)), len(clips), address(logits)))
        return logits

    def live(self, **settings: float) -> LiveRecognizer:
        """Follow one camera's people. `settings` override the model's; `edgegcn.live_profile.SETTINGS` lists them."""
        return LiveRecognizer(self, **settings)

    def close(self) -> None:
        """Free the back end's memory now, without waiting for garbage collection."""
        check(_close(self.handle))

    def __enter__(self) -> "Recognizer":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _require_clips(clips: Any) -> None:
    if isinstance(clips, str | os.PathLike) or not isinstance(clips, Iterable):
        raise InputError(f"expected a list of clips, got {type(clips).__name__}")
    if isinstance(clips, np.ndarray) and clips.dtype != object and clips.ndim < 4:
        raise InputError(f"expected a list of clips, got one array of shape {list(clips.shape)}: pass [clip]")


def _joined(parts: list[Result]) -> Result:
    return Result(
        [label for part in parts for label in part.labels],
        np.concatenate([part.probabilities for part in parts]),
        np.concatenate([part.logits for part in parts]),
        [doubt for part in parts for doubt in part.doubts],
    )


def load(
    bundle: str | os.PathLike[str],
    backend: str = "auto",
    *,
    device: int = 0,
    threads: int | None = None,
    max_batch: int | None = None,
    spin: bool = False,
    check_input: bool = True,
    scale: float | Sequence[float] | None = None,
    axes: str | None = None,
) -> Recognizer:
    """Open a bundle on `backend`, or with "auto" on the first back end that runs here and passes its check.

    `device` picks the GPU, `threads` limits the CPU, and `spin` polls the GPU instead of waiting for it. Batches above
    `max_batch` are run in parts. Every keypoint is given the `axes`, such as "x,z,-y", and then multiplied by `scale`;
    each replaces what the bundle stores. Without `check_input`, no clip is doubted or refused for being unlike those
    of training.
    """
    options, inputs = Options(device, threads, max_batch, spin), InputOptions(check_input, scale, axes)
    return open_bundle(Path(bundle), backend, options, inputs)


def open_bundle(path: Path, backend: str, options: Options, inputs: InputOptions, replay: bool = True) -> Recognizer:
    """As `load`. Without `replay`, the back end's results are not checked, and the caller must do that."""
    records.require_known("back end", backend, ("auto", *BACKENDS))
    folder = storage.SealedFolder(packaged.bundle_path(path), FORMAT)
    manifest, given, handle = folder.manifest(Manifest), COptions(options, inputs), c_void_p()
    callbacks = Callbacks(manifest)
    callbacks.add_plugins(given, options)
    given.backend, given.skip_replay = backend.encode(), not replay
    given.checksums = storage.checksums_name(folder.path).encode()
    with interruptible():
        check(_load(os.fsencode(folder.path), byref(given), byref(handle)))
    recognizer = Recognizer(manifest, handle, callbacks)
    return recognizer


def from_backend(manifest: Manifest, backend: Backend | None, inputs: InputOptions | None = None) -> Recognizer:
    """A recognizer with no bundle, whose network runs in Python. With none, it can only fit and judge clips."""
    callbacks, given, handle = Callbacks(manifest), COptions(Options(), inputs or InputOptions()), c_void_p()
    text = json.dumps(asdict(manifest)).encode()
    check(_create(text, backend and byref(callbacks.network(backend)), byref(given), byref(handle)))
    recognizer = Recognizer(manifest, handle, callbacks)
    return recognizer


def from_function(
    manifest: Manifest, logits: Callable[[Any], Floats], inputs: InputOptions | None = None
) -> Recognizer:
    """The same, for a function from fitted clips [clips, persons, frames, joints, channels] to [clips, classes]."""
    return from_backend(manifest, FunctionBackend(logits), inputs)
