"""A table of poses, as one recording or as the clips that its label and video columns mark."""

import functools
import re
from pathlib import Path

import numpy as np

from edgegcn.data.labels import folded
from edgegcn.data.readers import ultralytics
from edgegcn.data.readers.columns import Columns, find_columns, may_divide, named_roles
from edgegcn.data.readers.joint_header import find_joints
from edgegcn.data.readers.joint_lines import gathered
from edgegcn.data.readers.rows import Rows, changes, codes
from edgegcn.data.readers.table import FRACTION, Table, parse_rows, split_rows
from edgegcn.data.readers.text import LOST, SEPARATORS, cut, head_of
from edgegcn.data.readers.workbook import table_text
from edgegcn.data.recording import ClipFile, Indices, Recording, require_size
from edgegcn.errors import InputError
from edgegcn.skeleton.clips import MAX_CLIP_FRAMES

_OF_A_CLIP = ("label", "subject", "split")
_HEAD_LINES = 20
_FEWEST_POSE_COLUMNS = 10
_LEAP = 3
"""Times the usual step from one line's pose to the next."""


def read_delimited(path: Path) -> Recording:
    """The whole table as one recording, whatever its labels."""
    if path.is_file() and ultralytics.is_text(head_of(path)):
        return ultralytics.read_appended(path)
    rows = _read_rows(path)
    clock = rows.clock
    for column in rows.columns.clips:
        if changes(rows.cells[column]).any() and (clock is None or (np.diff(clock) < 0).any()):
            raise InputError(f"column {column + 1} names several clips; expected one recording")
    return rows.recording()


def read_parts(path: Path) -> list[ClipFile]:
    """A clip for each run of lines with one label, video and subject."""
    whole = functools.partial(read_delimited, path)
    if path.is_file() and path.suffix.lower() != ".xlsx" and not _may_be_divided(path):
        return [ClipFile("", whole)]
    rows = _read_rows(path)
    if not rows.columns.dividers:
        _refuse_unmarked_clips(rows)
        return [ClipFile("", whole if path.is_file() else rows.recording)]
    labels = rows.role("label")
    if labels is not None:
        rows.cells[rows.columns.roles["label"]] = _filled_labels(labels)
    runs, parts, labelled = _runs(rows), [], labels is not None and (labels != "").any()
    for run in runs:
        label, subject, split = (None if (one := rows.role(role)) is None else str(one[run[0]]) for role in _OF_A_CLIP)
        name = " ".join(
            [*(str(rows.cells[column][run[0]]) for column in rows.columns.clips), f"line {rows.lines[run[0]]}"]
        )
        # A lone clip is read again when its turn comes, so that a large data set is never all in memory.
        read = whole if len(runs) == 1 and path.is_file() else functools.partial(_recording_of, rows, run)
        label = label if labelled else None
        parts.append(ClipFile(name, read, label, subject or None, split or None, rows.columns.label_unsure))
    return parts


def _refuse_unmarked_clips(rows: Rows) -> None:
    """A column of words may be a label under an unknown name. If the poses leap where it changes, it divides clips."""
    if not rows.columns.unknown_text:
        return
    steps = np.abs(np.diff(np.nan_to_num(rows.poses).reshape(len(rows.poses), -1), axis=0)).mean(axis=1)
    for column, name in rows.columns.unknown_text.items():
        changed = changes(rows.cells[column])
        if 0 < 3 * changed.sum() < len(steps) and np.median(steps[changed]) > _LEAP * np.median(steps[~changed]):
            raise InputError(
                f"line {rows.lines[changed.argmax() + 1]}: the poses jump where the column {name} changes, as between "
                "clips; rename it label or video to divide the table there, or notes to ignore it"
            )


def holds_poses(path: Path) -> bool:
    """Whether a table holds keypoints, and not a list of files."""
    try:
        header, table = _parse(table_text(path) if path.suffix.lower() == ".xlsx" else _head(path))
    except InputError:
        return False
    try:
        columns = find_columns(header, table)
    except InputError:
        return len(table.cells[0]) >= _FEWEST_POSE_COLUMNS  # Reading it says what is wrong with its columns.
    return len(columns.keypoints) >= _FEWEST_POSE_COLUMNS or bool(columns.channels and "joint" in columns.roles)


def _head(path: Path) -> str:
    lines = head_of(path, 1 << 18).split("\n", _HEAD_LINES)
    return "\n".join(lines[:-1] or lines)


def _may_be_divided(path: Path) -> bool:
    """Judged from its first lines, so that a plain table is parsed only once."""
    start = head_of(path)
    if _only_measurements(start) or ultralytics.is_text(start):
        return False
    first, _, rest = start.partition("\n")
    names = cut(first, max(SEPARATORS, key=first.count))
    if "\n" in start and len(find_joints(tuple(names))) > 1:
        return may_divide(names) or any(map(str.isalpha, rest.partition("\n")[0].replace("e", "")))
    try:
        header, table = _parse(_head(path))
        columns = find_columns(header, table)
    except InputError:
        return True
    if columns.dividers or columns.unknown_text or may_divide(header or []):
        return True
    # Without names, a class number in the last column, or a line for each joint, shows only further down.
    return not columns.channels and not all(map(table.has_fractions, (columns.keypoints or [0])[-1:]))


def _only_measurements(start: str) -> bool:
    """Whether the first line is numbers that begin and end with a fraction: no header, and no class beside a pose."""
    line, complete, _ = start.partition("\n")
    cells = re.split(r"[;\t ]+" if re.search(r"[;\t ]", line) and ", " not in line else ", *", line.strip())
    return bool(complete) and not line.strip("0123456789+-.,;e\t ") and all(map(FRACTION.search, (cells[0], cells[-1])))


def _parse(text: str) -> tuple[list[str] | None, Table]:
    header, lines, separator = split_rows(text)
    if len(lines) > MAX_CLIP_FRAMES and not set(named_roles(header or []).values()) - {"time", "index", "other"}:
        require_size(len(lines))
    return header, parse_rows(header, lines, separator)


def _read_rows(path: Path) -> Rows:
    # Titles and headers often come in an older encoding, and an undecodable byte there costs no keypoint.
    header, table = _parse(table_text(path, errors="replace"))
    return read_poses(table, find_columns(header, table))


def read_poses(table: Table, columns: Columns) -> Rows:
    """The poses of a table whose columns are known."""
    if not columns.keypoints:
        raise InputError("found no column of keypoints; expected a frame a line")
    poses = table.numbers(columns.keypoints, lost_allowed=True)
    if columns.channels:
        poses = poses.reshape(len(poses), -1, len(columns.channels))
    clocks = [
        column for role, column in columns.roles.items() if role in ("frame", "time") and table.is_numeric(column)
    ]
    cells = {
        column: table.numbers([column])[:, 0] if column in clocks else np.array(table.text(column))
        for column in (*columns.roles.values(), *columns.clips, *columns.unknown_text)
    }
    rows = Rows(poses, np.array([number for number, _ in table.rows]), cells, columns)
    if rows.ids is not None:
        rows = _without_nobody(rows)
    one_joint = columns.channels and len(columns.keypoints) == len(columns.channels)
    return gathered(rows) if "joint" in columns.roles or (one_joint and "frame" in columns.roles) else rows


def _without_nobody(rows: Rows) -> Rows:
    """A frame with nobody in it may have a line without an id. That is no person of its own."""
    ids = rows.ids
    assert ids is not None
    nobody = np.isin(ids, [one for one in set(ids.tolist()) if not one or LOST.fullmatch(one)])
    nobody &= ~np.nan_to_num(rows.poses).reshape(len(ids), -1).any(axis=1)
    if nobody.any() and not nobody.all():
        ids[nobody] = ids[~nobody][0]
    return rows


def _filled_labels(labels: np.ndarray) -> np.ndarray:
    """A label that stands only on its clip's first line, as a merged cell does, holds until the next one."""
    if any("\N{REPLACEMENT CHARACTER}" in label for label in set(labels.tolist())):
        raise InputError("a label is not UTF-8; save the file as UTF-8")
    given = (labels != "") & ~np.isin(labels, ["nan", "NaN", "#N/A"])
    if given[0] and not (given[1:] & given[:-1]).any():
        return labels[np.maximum.accumulate(np.where(given, np.arange(len(labels)), 0))]
    return np.where(given, labels, "")


def _runs(rows: Rows) -> list[Indices]:
    """The rows of each clip."""
    count, ids = len(rows.poses), rows.ids
    dividers = [_folded(rows.cells[column]) for column in rows.columns.dividers]
    keys, order = codes(dividers, count), np.arange(count)
    clock = rows.clock
    if clock is not None and (changes(keys) & ~changes(clock)).any():
        # Clips are interleaved: people in one frame have different labels, or the table is sorted by frame.
        apart = [rows.cells[column] for column in rows.columns.clips] + ([] if ids is None else [ids])
        order = np.argsort(codes(apart, count), kind="stable")
        keys = codes([*dividers, *apart], count)
    ends = changes(keys[order])
    if clock is not None:
        back = np.diff(clock[order]) < 0
        if ids is not None:
            # The frames may be listed once for each person. They start again only if one person's do.
            by_person = np.argsort(codes([keys, ids], count)[order], kind="stable")
            again = np.zeros(count, bool)
            own = order[by_person]
            again[by_person[1:]] = (np.diff(clock[own]) < 0) & ~changes(ids[own]) & ~changes(keys[own])
            back &= again[1:]
        ends |= back
    return np.split(order, np.flatnonzero(ends) + 1)


def _folded(cells: np.ndarray) -> np.ndarray:
    spellings, positions = np.unique(cells, return_inverse=True)
    return np.array([folded(spelling) for spelling in spellings.tolist()])[positions]


def _recording_of(rows: Rows, run: Indices) -> Recording:
    return rows.take(run).recording()
