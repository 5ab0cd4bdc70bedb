"""The versioned, checksummed folders that hold bundles and datasets."""

import contextlib
import copy
import json
import os
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from edgegcn import __version__, records
from edgegcn.errors import InputError, StorageError
from edgegcn.outputs import atomic, refuse_overwrite

MANIFEST = "manifest.json"
CHECKSUMS = "checksums.json"
MAX_JSON_BYTES = 1 << 30
"""A dataset's manifest lists every clip."""

_DRAFT_CHECKSUMS = "checksums.draft"
_drafts: set[Path] = set()
"""The folders that this process is filling. Until one is done, its checksums have a name that nothing else reads."""


@dataclass(frozen=True)
class Format:
    """A kind of stored thing, and the newest version of it that this release reads and writes."""

    kind: str
    version: int
    command: str | None = None
    """The one that makes it."""

    def stamp(self, record: Any) -> dict[str, Any]:
        return {"format": f"edgegcn-{self.kind}", "version": self.version, **asdict(record)}

    def unstamp(self, data: object, source: Path) -> dict[str, Any]:
        if not isinstance(data, dict) or data.get("format") != f"edgegcn-{self.kind}":
            raise StorageError(f"{source} is not an edgegcn {self.kind}")
        if data.get("version") not in range(1, self.version + 1):
            raise StorageError(
                f"{source} has {self.kind} format {data.get('version')!r}, but edgegcn {__version__} reads "
                f"formats up to {self.version}: upgrade edgegcn"
            )
        return {key: value for key, value in data.items() if key not in ("format", "version")}


@contextlib.contextmanager
def new_folder(out: Path, stored: Format, force: bool) -> Iterator[Path]:
    """Yield an empty folder to fill and `seal`. Even `force` replaces only a folder of the same kind."""
    with atomic(out) as draft:
        _require_replaceable(out, stored, force)
        draft.mkdir()
        _drafts.add(draft)
        try:
            yield draft
        finally:
            _drafts.remove(draft)
        _require_replaceable(out, stored, force)  # Again: filling it can take hours.
        (draft / _DRAFT_CHECKSUMS).rename(draft / CHECKSUMS)


def _require_replaceable(out: Path, stored: Format, force: bool) -> None:
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    refuse_overwrite(out, force)
    try:
        stored.unstamp(_read_json(out / MANIFEST), out)
        ours = {CHECKSUMS, *_read_json(out / CHECKSUMS)}
    except StorageError:
        raise StorageError(f"{out} is not an edgegcn {stored.kind}, so it will not be replaced") from None
    foreign = sorted(set(_files(out)) - ours)
    if foreign:
        raise StorageError(f"{out} will not be replaced, because {foreign[0]} in it is not part of it")


def seal(folder: Path, stored: Format, manifest: Any) -> None:
    """Write the manifest, then the checksum of every file."""
    (folder / MANIFEST).write_text(json.dumps(stored.stamp(manifest), indent=1), encoding="utf-8")
    listing = checksums_name(folder)
    checksums = {name: _checksum(folder / name) for name in _files(folder) if name != listing}
    (folder / listing).write_text(json.dumps(checksums, indent=1), encoding="utf-8")


def checksums_name(folder: Path) -> str:
    """The file that lists a folder's checksums, which has another name while this process is filling the folder."""
    return _DRAFT_CHECKSUMS if folder in _drafts else CHECKSUMS


class SealedFolder:
    """A folder written by `seal`. Files are reached through `file`, which checks them first."""

    def __init__(self, path: Path, stored: Format) -> None:
        self.path = path
        advice = f" (`edgegcn {stored.command}` makes one)" if stored.command else ""
        if not path.exists():
            raise StorageError(f"{path} does not exist; expected an edgegcn {stored.kind}{advice}")
        if not (path / MANIFEST).exists():
            raise StorageError(f"{path} is not an edgegcn {stored.kind}: expected a folder with {MANIFEST}{advice}")
        self._manifest = stored.unstamp(_read_json(self._inside(MANIFEST)), path / MANIFEST)
        self.checksums = _read_json(self._inside(checksums_name(path)))
        self._checked: set[str] = set()
        self.file(MANIFEST)

    def manifest(self, cls: type[records.Record]) -> records.Record:
        return self._parse(cls, self._manifest, MANIFEST)

    def record(self, cls: type[records.Record], name: str) -> records.Record:
        return self._parse(cls, _read_json(self.file(name)), name)

    def file(self, name: str) -> Path:
        if name in self._checked:
            return self.path / name
        path = self._inside(name)
        if name not in self.checksums:
            raise StorageError(f"{self.path / CHECKSUMS} is damaged: it does not list {name}")
        expected = self.checksums[name]
        try:
            if not path.is_file():
                raise StorageError(f"{path} is missing, though {CHECKSUMS} lists it")
            found = {"bytes": path.stat().st_size}
            if isinstance(expected, dict) and found["bytes"] == expected.get("bytes"):
                found = _checksum(path)
        except OSError as error:
            raise StorageError(f"{path} cannot be read: {error.strerror}") from None
        if found != expected or "crc32" not in found:
            raise StorageError(f"{path} is damaged: {CHECKSUMS} expects {records.brief(expected)}, found {found}")
        self._checked.add(name)
        return path

    def within(self, name: str) -> "SealedFolder":
        """The files under one subfolder, by their paths from there."""
        view, prefix = copy.copy(self), f"{name}/"
        view.path = self.path / name
        view.checksums = {
            key.removeprefix(prefix): item for key, item in self.checksums.items() if key.startswith(prefix)
        }
        view._checked = {key.removeprefix(prefix) for key in self._checked if key.startswith(prefix)}
        if not view.checksums:
            raise StorageError(f"{self.path / CHECKSUMS} is damaged: it lists nothing in {name}")
        return view

    def check_every_file(self) -> None:
        for name in self.checksums:
            self.file(name)

    def _inside(self, name: str) -> Path:
        path = self.path / name
        if Path(name).is_absolute() or ".." in Path(name).parts or not name.isprintable():
            raise StorageError(f"{self.path} is damaged: the path {name!r} leads outside it")
        if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self.path)):
            raise StorageError(f"{path} is a link that leads outside {self.path}; copy the file itself, as cp -L does")
        return path

    def _parse(self, cls: type[records.Record], data: object, name: str) -> records.Record:
        try:
            return records.parse(cls, data, Path(name).stem)
        except InputError as error:
            raise StorageError(f"{self.path / name} is damaged: {error}") from None


def _files(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def _checksum(path: Path) -> dict[str, int]:
    crc = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            crc = zlib.crc32(chunk, crc)
        return {"bytes": file.tell(), "crc32": crc}


def _read_json(path: Path) -> dict[str, Any]:
    try:
        if (size := path.stat().st_size) > MAX_JSON_BYTES:
            raise StorageError(f"{path} is damaged: it has {size:,} bytes; the limit is {MAX_JSON_BYTES:,}")
        if not path.is_file():
            raise StorageError(f"{path} cannot be read: it is not a file")
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise StorageError(f"{path} cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise StorageError(f"{path} is damaged: expected JSON ({error})") from None
    if not isinstance(data, dict):
        raise StorageError(f"{path} is damaged: expected a JSON object")
    return data
