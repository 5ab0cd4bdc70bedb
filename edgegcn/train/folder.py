"""A run's folder. It holds a checkpoint exactly while the run is unfinished."""

import fcntl
import io
import logging
import warnings
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from edgegcn import outputs, storage
from edgegcn.errors import StorageError
from edgegcn.train.loop import State

FORMAT = storage.Format("checkpoint", 1)
MODEL, SUMMARY, CURVES, CHECKPOINT = "model.safetensors", "summary.json", "curves.png", "checkpoint.pt"
_LOCK = ".lock"

_log = logging.getLogger("edgegcn")


@dataclass(frozen=True)
class _Header:
    identity: dict[str, Any]


class RunFolder:
    """`identity` names all that decides the result. A checkpoint is resumed only by a run with the same."""

    def __init__(self, path: Path, identity: dict[str, Any]) -> None:
        self.path, self.identity, self.checkpoint = path, identity, path / CHECKPOINT

    def open(self, force: bool) -> State | None:
        """Lock the folder, and return the state to resume from, if any.

        `force` replaces a finished run, or a checkpoint that this run cannot resume. An earlier model stays until
        the new one is ready.
        """
        if self.path.exists() and not self.path.is_dir():
            raise StorageError(f"{self.path} is a file; expected a folder for the run")
        self.path.mkdir(parents=True, exist_ok=True)
        # A lock of the process, so that a caller whose run was interrupted can resume it.
        self._lock = (self.path / _LOCK).open("a")
        with outputs.refusing_if_locked(self.path):
            fcntl.lockf(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        try:
            if self.checkpoint.exists():
                try:
                    return self._resumed()
                except StorageError as error:
                    if not force:
                        raise StorageError(f"{error}, or pass --force to start again") from None
                    _log.warning("starting again: %s is damaged or is of a run with other settings", self.checkpoint)
            for name in (MODEL, SUMMARY, CURVES):
                outputs.refuse_overwrite(self.path / name, force)
        except StorageError:
            self._unlock()
            raise
        return None

    def save(self, state: State) -> None:
        saved = io.BytesIO()  # On a full disk, PyTorch's own writer hides the cause.
        torch.save(FORMAT.stamp(_Header(self.identity)) | {"state": state}, saved)
        with outputs.atomic(self.checkpoint) as draft:
            draft.write_bytes(saved.getbuffer())

    def finish(self) -> None:
        self.checkpoint.unlink()
        self._unlock()

    def _unlock(self) -> None:
        (self.path / _LOCK).unlink(missing_ok=True)
        self._lock.close()

    def _resumed(self) -> State:
        try:
            with zipfile.ZipFile(self.checkpoint) as archive, warnings.catch_warnings():
                warnings.simplefilter("ignore")
                # PyTorch writes a checksum for each tensor, but reads none.
                stored = None if archive.testzip() else torch.load(self.checkpoint, "cpu", weights_only=True)
        except Exception:  # A damaged archive or pickle can raise nearly anything.
            stored = None
        if stored is None:
            raise StorageError(f"{self.checkpoint} is damaged: delete it")
        stored = FORMAT.unstamp(stored, self.checkpoint)
        for key, now in self.identity.items():
            if (before := stored["identity"].get(key)) != now:
                raise StorageError(
                    f"{self.path} holds an unfinished run whose {key} is {before}, not {now}: repeat its command to "
                    "resume it, choose another name"
                )
        return stored["state"]
