"""Delimited text as people and spreadsheets save it: its separator, header, cells and numbers."""

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgegcn.data.readers.text import LOST, SEPARATORS, Line, cut, filled_lines
from edgegcn.errors import InputError
from edgegcn.skeleton.names import words

MAX_COLUMNS = 10_000
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3}\.\d+|\.\d{3},\d+|[\xa0\u202f]\d{3}([.,]\d+)?)")
"""In thousands, as a spreadsheet shows pixels or millimetres."""
_MAY_GROUP_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_HUNDREDS = re.compile(r"[-+]?[1-9]\d\d")
_NO_VALUE = re.compile(r"#([A-Z/0]+[!?]|N/A|#{3,}(?=[,;\t]))|<NA>|(?i:n/?a|none|null)")
"""What spreadsheets and scripts write in place of a number. It makes a line neither a comment nor a title."""
_SUMMARY = re.compile(r'[\s",;]*(total|sum|average|mean)[:"]*[\t,;| ]', re.IGNORECASE)
"""The row that a spreadsheet's user adds below the data. A class of that name has more than one."""
_SAMPLED_LINES = 12
_SAMPLED_CELLS = 200
FRACTION = re.compile(r"[.,]\d*[1-9]|e-", re.IGNORECASE)
_WHOLE_FLOAT = re.compile(r"(?<=\d)\.0$")
_EXACT_BELOW = 2**53

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Table:
    rows: list[Line]
    cells: list[list[str]]
    """Of only the first rows, if `plain` has them all."""
    plain: Values | None
    separator: str | None

    def place(self, row: int, column: int) -> str:
        return f"line {self.rows[row][0]}, column {column + 1}"

    def column(self, column: int) -> list[str] | list[float]:
        return [row[column] for row in self.cells] if self.plain is None else self.plain[:, column].tolist()

    def text(self, column: int) -> list[str]:
        """A column's cells. A whole number has one spelling, whether it was saved as 7 or as 7.0."""
        if self.plain is not None:
            values = self.plain[:, column]
            if not (abs(values) >= _EXACT_BELOW).any():
                return [str(value).removesuffix(".0") for value in values.tolist()]
            return [cut(line, self.separator)[column] for _, line in self.rows]  # Such as a Kinect's body ids.
        return [_WHOLE_FLOAT.sub("", row[column]) for row in self.cells]

    def is_numeric(self, column: int) -> bool:
        """Whether most of it is, so that one bad cell is an error and does not hide the column."""
        sample = self._sample(column)
        return 2 * _count_numbers(sample) >= len(sample)

    def is_text(self, column: int) -> bool:
        """Whether it has words and no number, not counting what stands for a lost joint."""
        sample = self._sample(column)
        return not any(map(is_number, sample)) and any(cell and not _NO_VALUE.fullmatch(cell) for cell in sample)

    def has_fractions(self, column: int) -> bool:
        """Whether it looks like a measurement: some number in it has a decimal part that is not zero."""
        if any(is_number(cell) and FRACTION.search(cell) for cell in self._sample(column)):
            return True
        return self.plain is not None and bool((np.nan_to_num(self.plain[:, column], posinf=0, neginf=0) % 1).any())

    def _sample(self, column: int) -> list[str]:
        return [row[column] for row in self.cells[:: 1 + len(self.cells) // _SAMPLED_CELLS]]

    def numbers(self, columns: list[int], lost_allowed: bool = False) -> Values:
        """[rows, columns]. With `lost_allowed`, the cells of a joint that was not seen read as NaN."""
        if self.plain is None:
            values = self._parse(columns, lost_allowed)
        elif columns == list(range(columns[0], columns[-1] + 1)):
            values = self.plain[:, columns[0] : columns[-1] + 1]  # Usually they stand together, and need no copy.
        else:
            values = self.plain[:, columns]
        if (bad := np.isinf(values) if lost_allowed else ~np.isfinite(values)).any():
            row, column = np.argwhere(bad)[0]
            raise InputError(f"{self.place(row, columns[column])} is {values[row, column]}; expected a finite number")
        return values

    def _parse(self, columns: list[int], lost_allowed: bool) -> Values:
        whole_rows = columns == list(range(len(self.cells[0])))
        rows = self.cells if whole_rows else ([row[column] for column in columns] for row in self.cells)
        cells = list(itertools.chain.from_iterable(rows))
        text = "\n".join(cells)
        if lost_allowed and (not cells[0] or not cells[-1] or any(mark in text for mark in ("\n\n", "n", "N"))):
            cells = _lost_as_nan(cells, len(columns))
            text = "\n".join(cells)

        def first(*tests: Callable[[str], object]) -> tuple[str, str]:
            position = next((position for found in tests for position, cell in enumerate(cells) if found(cell)), 0)
            return self.place(position // len(columns), columns[position % len(columns)]), repr(cells[position][:40])

        text = _ungrouped(text)
        try:
            # Python reads 1_0 as ten.
            values = np.array(text.replace(",", ".").replace("_", "?").split("\n"), np.float64)
        except ValueError:
            place, cell = first(lambda cell: not is_number(cell), lambda cell: not _NUMBER.fullmatch(cell))
            raise InputError(f"{place}: expected a number, got {cell}") from None
        if "," in text:
            comma = "{1} at {0}".format(*first(lambda cell: "," in cell))
            if "." in text:
                point = "{1} at {0}".format(*first(lambda cell: "." in cell))
                raise InputError(f"the numbers mix points ({point}) and commas ({comma}); expected one decimal mark")
            if all(_MAY_GROUP_THOUSANDS.fullmatch(cell) for cell in cells if "," in cell):
                raise InputError(f"the comma in {comma} may mark decimals or thousands; save the file without it")
        elif self.separator != "," and "." in text and _points_may_group(cells):
            point = "{1} at {0}".format(*first(lambda cell: "." in cell))
            raise InputError(f"the point in {point} may mark decimals or thousands; save the file without it")
        return values.reshape(len(self.cells), len(columns))


def _lost_as_nan(cells: list[str], width: int) -> list[str]:
    """A joint has at least two coordinates, so an empty cell between two numbers is a slip, and stays an error."""
    lost = {cell for cell in set(cells) if not cell or LOST.fullmatch(cell)}
    gone = np.array([cell in lost for cell in cells]).reshape(-1, width)
    beside = np.full(gone.shape, width == 1)
    beside[:, 1:] |= gone[:, :-1]
    beside[:, :-1] |= gone[:, 1:]
    cells = list(cells)
    for position in np.flatnonzero(gone).tolist():
        if cells[position] or beside.flat[position]:
            cells[position] = "nan"
    return cells


def split_rows(text: str) -> tuple[list[str] | None, list[Line], str | None]:
    """The header, if there is one, the lines below it, and their separator."""
    text = text.replace("\N{MINUS SIGN}", "-")
    lines = filled_lines(text)
    if "#" in text:
        lines = [line for line in lines if not _is_comment(line[1].lstrip())]
    while len(lines) > 1 and (summary := _SUMMARY.match(lines[-1][1])) and not lines[-2][1].startswith(summary[0]):
        lines.pop()
    if not lines:
        raise InputError("the file is empty; expected a frame a line")
    number, longest = max(lines, key=lambda line: len(line[1]))
    if max(*map(longest.count, SEPARATORS), len(longest.split(None, MAX_COLUMNS)) - 1) >= MAX_COLUMNS:
        raise InputError(f"line {number} has more than the limit of {MAX_COLUMNS:,} columns")
    separator = _separator(lines)
    return *_split_off_header(lines, separator), separator


def _is_comment(line: str) -> bool:
    """But NumPy saves a header as one."""
    if not line.startswith("#") or _NO_VALUE.match(line):
        return False
    return len(re.findall(r"(?<![a-z])[xy](?![a-z])", line, re.IGNORECASE)) < 4


def _ungrouped(numbers: str) -> str:
    """Without the marks between thousands, where they can be nothing else, as in 1,205.5 and 1.205,5."""
    if not numbers.isascii():
        numbers = re.sub(r"(?<=\d)[\xa0\u202f](?=\d{3})", "", numbers)
    if "." in numbers and "," in numbers:
        for mark, decimal in ((",", "."), (".", ",")):
            grouping = rf"(?<=\d)[{mark}](?=\d{{3}}(?!\d))"
            if re.search(rf"{grouping}\d+[{decimal}]", numbers) and mark not in (left := re.sub(grouping, "", numbers)):
                return left
    return numbers


def _points_may_group(cells: list[str]) -> bool:
    """As in 987 and 1.205: whole numbers in the hundreds, and no point that could only mark decimals."""
    return all(_MAY_GROUP_THOUSANDS.fullmatch(cell) for cell in cells if "." in cell) and any(
        map(_HUNDREDS.fullmatch, cells)
    )


def _separator(lines: list[Line]) -> str | None:
    """The separator that cuts a line into the most numbers. None stands for runs of white space."""
    sample = [lines[len(lines) // 2][1], lines[-1][1]]
    if not any(len(re.findall(r"\d+", line)) > 3 for line in sample):  # Frames with nobody in them.
        sample.append(max((line for _, line in lines), key=lambda line: sum(map(line.count, "0123456789."))))

    def numbers_less_words(separator: str | None) -> int:
        cuts = [[cell for cell in cut(line, separator) if cell and not LOST.fullmatch(cell)] for line in sample]
        return max(2 * _count_numbers(cells) - len(cells) for cells in cuts)

    used = [mark for mark in SEPARATORS if any(mark in line for line in sample)]
    return max((*(used or SEPARATORS[:1]), None), key=numbers_less_words)


def _count_numbers(cells: list[str]) -> int:
    return sum(map(is_number, cells))


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _GROUPED.fullmatch(cell))


def _split_off_header(lines: list[Line], separator: str | None) -> tuple[list[str] | None, list[Line]]:
    """Drop the titles above the first frame, and return the header among them."""
    usual = cut(lines[len(lines) // 2][1], separator)
    width = len(usual)

    def is_heading(line: str) -> bool:
        cells = [cell for cell in cut(line, separator) if cell]
        numbers = _count_numbers(cells) + len(list(filter(_NO_VALUE.fullmatch, cells)))
        if numbers < len(cells) and 2 * numbers < max(width, len(cells)):
            # A joint's name and state, or an image's name with a lost pose, is no heading if other lines are like it.
            alike = _word_columns(cut(line, separator)) == _word_columns(usual) and _count_numbers(usual) > 1
            return not (alike and (numbers > 1 or re.sub(r"\d", "", cells[0]) == re.sub(r"\d", "", usual[0])))
        # pandas numbers the columns that have no name, perhaps beside a few that have.
        counted = [cell.removesuffix(".0") for cell in cells if is_number(cell)]
        counts_columns = len(counted) > 3 and any(
            counted == [str(start + column) for column in range(len(counted))] for start in (0, 1)
        )
        return counts_columns and all(len(heading) < len(cells) for heading in headings)

    headings: list[list[str]] = []
    for _, line in itertools.takewhile(lambda line: is_heading(line[1]), lines):
        headings.append(cut(line.lstrip("# "), separator))
    if len(headings) == len(lines):
        raise InputError("found no line of numbers; expected a frame a line")
    return _stacked(headings) or max(headings, key=_likeness_to_a_header, default=None), lines[len(headings) :]


def _likeness_to_a_header(cells: list[str]) -> tuple[int, int]:
    """A header names x and y, unlike a title or a row of units. Otherwise it is the widest heading."""
    return min(2, sum(not {"x", "y"}.isdisjoint(words(cell)) for cell in cells[:12])), len(cells)


def _word_columns(cells: list[str]) -> list[int]:
    return [at for at, cell in enumerate(cells) if cell and not is_number(cell) and not _NO_VALUE.fullmatch(cell)]


def _stacked(headings: list[list[str]]) -> list[str] | None:
    """A row of joints above a row of x, y, x, y, as one. A merged cell is saved in its first column."""
    for upper, lower in itertools.pairwise(headings):
        columns = list(itertools.zip_longest(upper, lower, fillvalue=""))
        joints, over_y = ([above for above, below in columns if words(below)[:1] == [axis]] for axis in "xy")
        if len(set(joints)) == len(joints) > 1 and all(joints) and set(over_y) <= {"", *joints}:
            header, joint = [], ""
            for above, below in columns:
                joint = above or (joint if below else "")
                header.append(f"{joint} {below}".strip())
            return header
    return None


def parse_rows(header: list[str] | None, rows: list[Line], separator: str | None) -> Table:
    try:
        plain = np.loadtxt([line for _, line in rows], delimiter=separator, comments=None, ndmin=2)
    except ValueError:
        plain = None
    if separator != "," and _points_may_group(cut(rows[0][1], separator)) and any("." in line for _, line in rows):
        plain = None
    cells = [cut(line, separator) for _, line in (rows if plain is None else rows[:_SAMPLED_LINES])]
    width = max(map(len, cells))
    # A line that has all its separators may end in empty cells. One without them was cut short.
    for (number, line), row in zip(rows, cells, strict=False):
        if header is not None and separator is not None and line.count(separator) + 1 >= len(header) >= width:
            row += [""] * (len(header) - len(row))
        elif separator is not None and line.count(separator) + 1 >= width:
            row += [""] * (width - len(row))
        if len(row) != len(cells[0]):
            raise InputError(f"line {number} has {len(row)} values, but line {rows[0][0]} has {len(cells[0])}")
    return Table(rows, cells, plain, separator)
