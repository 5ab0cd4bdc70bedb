"""A data set as it was found: its clips, labelled but not yet read."""

import re
from dataclasses import dataclass
from pathlib import Path

from edgegcn.data.clip_file import ClipFile, files_below
from edgegcn.data.intervals import Action
from edgegcn.data.store import Split
from edgegcn.errors import InputError


@dataclass(frozen=True)
class Options:
    """The options of `edgegcn data convert`, by the same names."""

    format: str = "clips"
    layout: str | None = None
    channels: str | None = None
    to_layout: str | None = None
    persons: int | None = None
    fps: float | None = None
    labels: Path | None = None
    mirror: bool = False
    split: str | None = None
    subject_pattern: str | None = None
    test_subjects: list[str] | None = None
    test_share: float | None = None
    exclude: Path | None = None
    skip_bad: bool = False


@dataclass(frozen=True)
class Sample:
    name: str
    file: ClipFile
    label: int
    split: Split | None
    """None leaves it to `splits.hold_out`."""
    subject: str | None = None
    actions: list[Action] | None = None
    """For an untrimmed recording, in place of `label`."""


@dataclass(frozen=True)
class Source:
    """After the labels come the data set's own values for the options of the same names."""

    samples: list[Sample]
    labels: tuple[str, ...]
    layout: str | None = None
    channels: str | None = None
    persons: int | None = None
    fps: float | None = None
    symmetric: bool = False
    credit: str = ""


def named_files(folder: Path, suffix: str, pattern: re.Pattern[str], expected: str) -> list[tuple[Path, re.Match[str]]]:
    """Every file of a kind, at any depth, with the parts of its name."""
    found: dict[str, tuple[Path, re.Match[str]]] = {}
    for path in files_below(folder):
        if path.suffix.lower() == suffix:
            if (name := pattern.fullmatch(path.stem)) is None:
                raise InputError(f"{path}: expected the name {expected}")
            if name[0] in found:
                raise InputError(f"{path} has the same name as {found[name[0]][0]}; expected each clip once")
            found[name[0]] = path, name
    if not found:
        raise InputError(f"{folder} holds no {suffix} files; expected clips with the name {expected}")
    return [found[name] for name in sorted(found)]
