"""Excel workbooks, as the text of their one sheet with data."""

import csv
import io
import logging
import warnings
from pathlib import Path

from edgegcn.data.readers.text import read_text, require_small_unzipped
from edgegcn.errors import InputError

_log = logging.getLogger("edgegcn")
_NOTES_SHARE = 0.1
"""A sheet with fewer numbers than this share of the fullest sheet's holds notes, not another recording."""


def table_text(path: Path, errors: str = "strict") -> str:
    """The text of a table, whether it was saved as text or as a workbook."""
    if path.suffix.lower() != ".xlsx":
        return read_text(path, errors)
    import openpyxl

    require_small_unzipped(path)
    try:
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions that openpyxl does not keep.
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # Some programs record the wrong size, which would cut the sheet short.
            sheets = {sheet.title: rows for sheet in book.worksheets if any(rows := list(sheet.values))}
    except Exception as error:  # openpyxl passes on the errors of zipfile and of the XML parser.
        raise InputError(f"expected a whole .xlsx workbook ({error})") from None
    numbers = {
        name: sum(isinstance(cell, int | float) for row in rows for cell in row) for name, rows in sheets.items()
    }
    fullest = max(numbers, key=numbers.__getitem__, default="")
    if len(full := [name for name in numbers if numbers[name] > _NOTES_SHARE * numbers[fullest]]) > 1:
        raise InputError(f"the sheets {full[0]!r} and {full[1]!r} both hold numbers; save each as a file of its own")
    if len(sheets) > 1:
        _log.warning("%r: read only the sheet %r", str(path), fullest)
    rows, text = sheets.get(fullest, []), io.StringIO()
    width = max(map(len, rows), default=0)
    csv.writer(text, lineterminator="\n").writerows([*row, *[None] * (width - len(row))] for row in rows)
    return text.getvalue()
