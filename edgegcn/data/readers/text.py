"""Opening text and JSON files, and cutting a line into cells."""

import csv
import io
import json
import re
import zipfile
from pathlib import Path
from typing import Any

from edgegcn.errors import InputError

MAX_FILE_BYTES = 1 << 30
MAX_LINES = 10_000_000
SEPARATORS = ("\t", ";", "|", ",")
LOST = re.compile(r"#N/A|<NA>|(?i:-?nan|n/?a|none|null)")
"""What spreadsheets and scripts write for a joint that was not seen."""

Line = tuple[int, str]
"""With its number in the file."""


def require_small(path: Path) -> None:
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise InputError(f"the file has {size:,} bytes; the limit is {MAX_FILE_BYTES:,}")


def require_small_unzipped(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise InputError(f"expected a whole {path.suffix} file ({error})") from None
    if size > MAX_FILE_BYTES:
        raise InputError(f"the file unpacks to {size:,} bytes; the limit is {MAX_FILE_BYTES:,}")


def head_of(path: Path, size: int = 4096) -> str:
    """The start of a file, for telling its format. Its last line may be cut short."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(size)


def _read_bytes(path: Path) -> bytes:
    require_small(path)
    with path.open("rb") as file:
        content = file.read(-1 if path.is_file() else MAX_FILE_BYTES + 1)  # A pipe has no size.
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"the file has more than the limit of {MAX_FILE_BYTES:,} bytes")
    return content


def read_text(path: Path, errors: str = "strict") -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(_read_bytes(path)), "utf-8-sig", errors).read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8; save the file as UTF-8") from None
    if "\0" in text:
        raise InputError("expected text, but this is binary; if it is a workbook or UTF-16 text, save it as UTF-8 CSV")
    if len(text) > MAX_LINES and (lines := text.count("\n")) > MAX_LINES:
        raise InputError(f"the file has {lines:,} lines; the limit is {MAX_LINES:,}")
    return text


def read_json(path: Path) -> Any:
    content = _read_bytes(path)
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"expected JSON ({error})") from None


def filled_lines(text: str) -> list[Line]:
    """Without the empty rows, which a spreadsheet saves as bare separators."""
    return [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip(' \t;|,"\xa0')]


def bare_name(line: str) -> str:
    """A line of a list of names, without the quotes and the empty columns that a spreadsheet adds."""
    name = line.strip().strip(" " + "".join(SEPARATORS))
    quoted = name.startswith('"') and len(cells := cut(name, ",")) == 1 and name.endswith('"')
    return cells[0] if quoted else name


def cut(line: str, separator: str | None) -> list[str]:
    """A line's cells, without the empty ones at its end. A separator of None stands for runs of white space."""
    if separator is None:
        return [cell.strip('"') for cell in line.split()]
    if '"' not in line:
        return trimmed(line.split(separator))
    try:
        return trimmed(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
    except csv.Error:
        return [line]


def trimmed(row: list[str]) -> list[str]:
    cells = list(map(str.strip, row))
    while cells and not cells[-1]:
        cells.pop()
    return cells
