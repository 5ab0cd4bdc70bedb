"""A table of files and labels: whole clips, or, with the columns start and end, the actions in recordings."""

import csv
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from edgegcn.data.intervals import Action
from edgegcn.data.readers.text import SEPARATORS, Line, cut, filled_lines, trimmed
from edgegcn.data.readers.workbook import table_text
from edgegcn.errors import InputError, blaming
from edgegcn.skeleton.names import words

_UNITS = {"": 1.0, "s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "frame": None, "frames": None}
"""Seconds a unit, or None for frame numbers."""


def _spellings(*stems: str) -> dict[str, float | None]:
    """The headings of a column of times, such as start, start_time_ms and frame_start, each with its unit."""
    return {
        heading: seconds
        for stem in stems
        for unit, seconds in _UNITS.items()
        for heading in (f"{stem}{unit}", f"{stem}time{unit}", f"time{stem}{unit}", f"t{stem}{unit}", f"{unit}{stem}")
    }


_TIMES = {"start": _spellings("start", "begin", "onset", "from"), "end": _spellings("end", "stop", "offset", "to")}
_HEADINGS = {
    "path": ("path", "filepath", "clippath", "file", "filename", "clip", "recording", "video"),
    "label": ("label", "class", "classname", "action", "activity", "gesture"),
    "subject": ("subject", "subjectid", "person", "personid", "participant", "participantid"),
    "split": ("split", "set"),
    "track": ("track", "trackid"),
    **{role: tuple(headings) for role, headings in _TIMES.items()},
}
_GROUPED = re.compile(r"[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Entry:
    """A file that the table lists."""

    line: int
    name: str
    """The path as the table has it, with forward slashes."""
    path: Path
    label: str
    """Empty for a recording, whose `actions` have the labels."""
    subject: str | None
    split: str | None
    actions: list[Action] | None = None
    """None for a trimmed clip. Empty for a recording in which nothing happens."""


@dataclass(frozen=True)
class _Header:
    separator: str
    names: list[str]
    columns: dict[str, int]
    line: int
    """0 if the table has no header."""


def read_clip_list(table: Path) -> list[Entry]:
    """Each file once, in the table's order. Paths start from the table's own folder."""
    text = table_text(table)
    header = _find_header(filled_lines(text), table.parent)
    if header is None:
        raise InputError("expected a header with the columns path and label, and perhaps start, end, subject and split")
    rows = list(_rows(text, header))
    if not rows:
        raise InputError("the table lists no clips")
    timed = "start" in header.columns
    optional = [role for role in ("subject", "split") if any(row[role] for _, row in rows)]
    entries: dict[Path, Entry] = {}
    for number, row in rows:
        needs_label = not timed or row["start"] or row["end"]
        if empty := [role for role in ("path", *["label"] * bool(needs_label), *optional) if not row[role]]:
            raise InputError(f"line {number} has no {empty[0]}; expected one on every line")
        name = _slashed(row["path"])
        path = table.parent / name
        if not _exists(path):
            raise InputError(f"line {number}: {path} does not exist")
        label, actions = ("", list[Action]()) if timed else (row["label"], None)
        new = Entry(number, name, path, label, row["subject"] or None, row["split"] or None, actions)
        entry = entries.setdefault(path.resolve(), new)
        if entry.actions is None and entry is not new:
            raise InputError(f"lines {entry.line} and {number} both list {name}; expected each clip once")
        if (entry.split or "").casefold() != row["split"].casefold():
            raise InputError(f"lines {entry.line} and {number} put {name} in two splits; expected a recording in one")
        if entry.actions is not None and row["label"]:
            with blaming(f"line {number}"):
                entry.actions.append(_action(number, row, header))
    return list(entries.values())


def _find_header(lines: list[Line], folder: Path) -> _Header | None:
    for number, line in lines:
        for separator in SEPARATORS:
            names = _names(cut(line, separator))
            found = {role: [name for name in known if name in names] for role, known in _HEADINGS.items()}
            if found["path"] and found["label"]:
                if twice := [one[0] for one in found.values() if one and names.count(one[0]) > 1]:
                    raise InputError(f"line {number} has two columns named {twice[0]}; expected one")
                if bool(found["start"]) != bool(found["end"]):
                    raise InputError(f"line {number} has only one of the columns start and end; expected both")
                columns = {role: names.index(one[0]) for role, one in found.items() if one}
                return _Header(separator, names, columns, number)
    for separator in SEPARATORS if lines else ():
        cells = cut(lines[0][1], separator)
        if 2 <= len(cells) <= 3 and cells[0] and _exists(folder / _slashed(cells[0])):
            return _Header(separator, [""] * len(cells), {"path": 0, "label": 1, "subject": 2}, 0)
    return None


def _names(cells: list[str]) -> list[str]:
    return ["".join(words(cell)) for cell in cells]


def _rows(text: str, header: _Header) -> Iterator[tuple[int, dict[str, str]]]:
    """Each filled row's first line, and its cell for every role. A quoted cell may span lines."""
    lines = [f"{line.rstrip()}\n" for line in text.split("\n")[header.line :]]
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    number, width = header.line + 1, len(header.names)
    last_needed = max(header.columns["path"], header.columns["label"])
    try:
        for cells in map(trimmed, reader):
            comment = cells and cells[0].startswith("#") and len(cells) <= last_needed
            if cells and not comment and _names(cells) != header.names:  # Joined tables repeat their header.
                if len(cells) > width:
                    raise InputError(
                        f"line {number} has {len(cells)} cells; expected {width} "
                        f"(quote a cell with {header.separator!r})"
                    )
                given = {role: cells[column] for role, column in header.columns.items() if column < len(cells)}
                yield number, dict.fromkeys(_HEADINGS, "") | given
            number = header.line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {number}: expected a quote at each end of a cell ({error})") from None


def _action(number: int, row: dict[str, str], header: _Header) -> Action:
    track, subject = row["track"] or None, row["subject"] or None
    if not row["start"] and not row["end"]:
        return Action(number, row["label"], track=track, subject=subject)
    units = [_TIMES[role][header.names[header.columns[role]]] for role in _TIMES]
    if units.count(None) == 1:
        raise InputError("expected start and end both in frames, or both as times")
    start, end = (_number(row[role], header.separator) * (unit or 1) for role, unit in zip(_TIMES, units, strict=True))
    if not -math.inf < start < end < math.inf:
        raise InputError(f"expected a start and a later end, in seconds; got {row['start']!r} and {row['end']!r}")
    return Action(number, row["label"], start, end, track, subject, in_frames=None in units)


def _number(cell: str, separator: str) -> float:
    """From 83.5, 83,5 or 1:23.5. NaN if it is none of them."""
    if separator == "," and _GROUPED.fullmatch(cell):
        raise InputError(f"the comma in {cell!r} may mark decimals or thousands; leave it out")
    try:
        parts = [float(part) for part in cell.replace(",", ".").split(":", 2)]
    except ValueError:
        return math.nan
    return sum(part * 60**place for place, part in enumerate(reversed(parts)))


def _slashed(path: str) -> str:
    return path.replace("\\", "/")


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # Too long to be a path.
        return False
