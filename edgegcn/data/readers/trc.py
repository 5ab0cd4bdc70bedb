"""Motion-capture markers in the `.trc` text of OpenSim, Motion Analysis and Pose2Sim."""

from dataclasses import replace
from pathlib import Path

from edgegcn.data.readers.columns import Columns
from edgegcn.data.readers.delimited import read_poses
from edgegcn.data.readers.table import is_number, parse_rows
from edgegcn.data.readers.text import cut, filled_lines, read_text
from edgegcn.data.recording import Recording
from edgegcn.errors import InputError


def read_trc(path: Path) -> Recording:
    """Five lines of header give the rate and the markers' names. Then a line is a frame: number, time, x, y, z..."""
    lines = filled_lines(read_text(path, errors="replace"))
    if len(lines) < 6 or not lines[3][1].lstrip().lower().startswith("frame"):
        raise InputError(
            "expected a TRC file: five lines of header, with the markers' names in the fourth, then frames"
        )
    separator = next((mark for mark in "\t," if mark in lines[3][1]), None)
    settings = dict(zip(lines[1][1].split(), lines[2][1].split(), strict=False))
    markers = tuple(name for name in cut(lines[3][1], separator)[2:] if name)
    if not markers:
        raise InputError(f"line {lines[3][0]} names no marker")
    width = 2 + 3 * len(markers)
    # Some writers end a line at its last visible marker.
    rows = [(number, line + separator * width if separator else line) for number, line in lines[5:]]
    if all(len(cut(line, separator)) == width for _, line in lines[5:]):
        rows = [(number, line.rstrip()) for number, line in lines[5:]]
    table = parse_rows([""] * width, rows, separator)
    if len(table.cells[0]) != width:
        raise InputError(
            f"the header names {len(markers)} markers, but line {rows[0][0]} has {len(table.cells[0])} values"
        )
    columns = Columns(list(range(2, width)), {"frame": 0, "time": 1}, seconds=1.0, channels="xyz", joints=markers)
    recording, rate = read_poses(table, columns).recording(), settings.get("DataRate", "")
    if recording.rate is None and is_number(rate) and 0 < (fps := float(rate.replace(",", "."))) < 1e6:
        return replace(recording, times=None, fps=fps)
    return recording
