"""What each column of a table holds: from its header, or else from its values."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from edgegcn.data.readers.image_names import IMAGE
from edgegcn.data.readers.joint_header import Joints, body_joints, find_joints
from edgegcn.data.readers.table import Table
from edgegcn.errors import InputError
from edgegcn.skeleton.names import words

_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "µs", "usec", "micros", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nsec", "nanos", "nanoseconds"), 1e-9),
}
_NUMBER = r"( ?(id|idx|index|no|nr|num|number|name|count|order))?"
_ROLES = {
    "frame": rf"(video )?(frames?|image|img){_NUMBER}",
    "time": r"(t|time|timestamp|time stamp)( \w+)?|seconds",
    "maybe time": r"(.* )?(\w*time|timestamps?|ts|pts|elapsed|clock|secs?|seconds?|ms|msec|millis|milliseconds)( .*)?",
    "track": rf"(track|tracking|tracker){_NUMBER}",
    "person": rf"(person|people|body|skeleton|user|player|human|instance|detection|object){_NUMBER}"
    r"|pose ?(id|idx|index)|pid",
    "id": r"id",
    "joint": rf"(joint|landmark|key ?point|kpt?|lm|marker|point|body ?part|node)({_NUMBER}| ?type)",
    "label": rf"((class|action|activity|gesture|exercise|pose) ?)?labels?{_NUMBER}"
    rf"|(class|action|activity|gesture|exercise|category|target|sign|posture|movement|behaviou?r)({_NUMBER}| ?type)"
    r"|pose( ?name| ?class| ?type)?|y",
    "clip": rf"(video|vid|clip|sequence|seq|take|trial|recording|sample|session|repetition|rep){_NUMBER}",
    "file": r"((video|clip|image|img|frame|source) ?)?(file|path|file ?name|file ?path)|source|name",
    "subject": rf"(subject|participant|performer|actor){_NUMBER}",
    "split": r"split|set",
    "part": r"type|part",
    "state": r"(tracking ?)?state",
    "index": r"index|idx|unnamed( \d+)?",
    "other": r"notes?|comments?",
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _ROLES.items()}
_OF_A_JOINT = ("joint", "part", "state")
_WIDEST_JOINT_LINE = 9
"""Without a header, only a table this narrow may have a line for each joint."""
_FEWEST_JOINTS = 5
_SHOWN = 8


@dataclass(frozen=True)
class Columns:
    keypoints: list[int]
    """Joint 0's channels, then joint 1's, and so on."""
    roles: dict[str, int]
    """The column of each of frame, time, track, person, joint, part, state, label, subject and split that there is."""
    clips: list[int] = field(default_factory=list)
    """The columns that name a line's video, trial or repetition."""
    seconds: float | None = None
    """The unit of the time column, if the header gives it."""
    channels: str | None = None
    """Such as xyc, if the header names them."""
    joints: tuple[str, ...] | None = None
    notes: tuple[str, ...] = ()
    """What the user should know: which columns were ignored, and what unnamed ones were taken for."""
    label_unsure: bool = False
    """Whether the label is an unnamed number, which could as well be a video's."""
    unknown_text: dict[int, str] = field(default_factory=dict)
    """The columns of words whose names mean nothing to us, with those names."""

    @property
    def dividers(self) -> list[int]:
        """The columns in which a change starts a new clip."""
        return [*self.clips, *(self.roles[role] for role in ("label", "subject", "split") if role in self.roles)]


def find_columns(header: list[str] | None, table: Table) -> Columns:
    """Decide what each column of `table` holds. Nothing else looks at a column's name."""
    width = len(table.cells[0])
    if header is not None and len(header) == width - 1:
        header = ["", *header]  # R and pandas can leave the index column without a name.
    if header is None or len(header) != width:
        if header is not None and sum(len(found) > 1 for found in find_joints(tuple(header)).values()) > 1:
            raise InputError(f"the header has {len(header)} columns, but the lines below it have {width}")
        return _from_values(table, list(range(width)), Columns([], {}))
    joints = find_joints(tuple(header))
    named = named_roles(header)
    if "joint" in named.values() and len(joints) <= 4 and [name for name, _ in joints].count("") == 1:
        joints = {("", 0): joints["", 0]}  # A line for each joint, with pixel_x or world_x beside x.
    columns = _from_names(header, named, table)
    if not joints:
        columns = _from_values(table, [column for column in range(width) if column not in named], columns)
    else:
        columns = _with_joints(columns, body_joints(joints))
        if len(joints) == 1:
            columns = _with_joint_column(
                columns, table, [column for column in range(width) if column not in columns.keypoints]
            )
    if len(joints) > 1:
        columns = replace(columns, roles={role: at for role, at in columns.roles.items() if role not in _OF_A_JOINT})
    used = {*columns.keypoints, *columns.roles.values(), *columns.clips}
    ignored = [header[column] for column in range(width) if column not in used and named.get(column) != "index"]
    unknown = {at: header[at] for at in range(width) if at not in used and named.get(at) in (None, "state")}
    columns = replace(columns, unknown_text={at: name for at, name in unknown.items() if table.is_text(at)})
    if ignored:
        listed = ", ".join(ignored[:_SHOWN]) + f" and {len(ignored) - _SHOWN} more" * (len(ignored) > _SHOWN)
        columns = replace(columns, notes=(*columns.notes, f"ignored the columns {listed}"))
    return columns


def named_roles(header: list[str]) -> dict[int, str]:
    """The columns whose names say that they hold no keypoints, each with what it may hold."""
    taken = {column for channels in find_joints(tuple(header)).values() for column in channels.values()}
    found = {0: "index"} if header[:1] == [""] else {}
    for column in (column for column in range(len(header)) if column not in taken):
        name = " ".join(words(header[column]))
        if role := next((role for role, pattern in _PATTERNS.items() if pattern.fullmatch(name)), None):
            found[column] = role
    return found


def may_divide(header: list[str]) -> bool:
    """Whether a header names a column that can start a new clip."""
    return not {"label", "subject", "split", "clip", "file"}.isdisjoint(named_roles(header).values())


def _from_names(header: list[str], named: dict[int, str], table: Table) -> Columns:
    """Some names are ambiguous, and the values settle them."""
    roles, clips = dict[str, int](), []
    # Sure names come first, and a class's name is preferred to its number.
    for column in sorted(
        named, key=lambda at: (named[at] in ("maybe time", "file", "id"), _is_class_number(at, named, table))
    ):
        role = named[column]
        if role == "file":
            role = "frame" if IMAGE.search(table.cells[0][column]) else "clip"
        if role == "maybe time" and _is_clock(table, column):  # And not a duration, such as inference_time.
            role = "time"
        if role == "id" and "track" not in roles and _repeats(table.column(column)):
            role = "person"
        if role == "clip" and _repeats(table.column(column)):  # Or it only counts the lines.
            clips.append(column)
        elif role not in ("clip", "maybe time", "id", "index", "other"):
            roles.setdefault(role, column)
    if "track" in roles:
        roles.pop("person", None)
    units = [_SECONDS[word] for word in words(header[roles["time"]]) if word in _SECONDS] if "time" in roles else []
    return Columns([], roles, clips, units[-1] if units else None)


def _is_class_number(column: int, named: dict[int, str], table: Table) -> bool:
    return named[column] == "label" and table.is_numeric(column)


def _repeats(values: Sequence[object]) -> bool:
    return len(set(values)) < len(values)


def _is_clock(table: Table, column: int) -> bool:
    if not table.is_numeric(column):
        return False
    steps = np.diff(table.numbers([column], lost_allowed=True)[:, 0])
    return bool((steps > 0).sum() > 4 * (steps < 0).sum())


def _with_joints(columns: Columns, joints: Joints) -> Columns:
    order = list(joints)
    numbers = {joint: [int(word) for word in words(joint[0]) if word.isdecimal()] for joint in order}
    named = len({re.sub(r"\d+", "", name).strip("_") for name, _ in order}) > 1
    if all(len(found) == 1 for found in numbers.values()) and not _repeats([found[0] for found in numbers.values()]):
        order.sort(key=numbers.__getitem__)
        # Numbers that skip are some of a layout's joints, so their count says nothing about the layout.
        named |= numbers[order[0]][0] > 1 or numbers[order[-1]][0] - numbers[order[0]][0] >= len(order)
    channels = "".join(channel for channel in "xyzc" if any(channel in found for found in joints.values()))
    for joint in order:
        if lacking := [channel for channel in dict.fromkeys("xy" + channels) if channel not in joints[joint]]:
            raise InputError(
                f"the header has no {lacking[0].replace('c', 'confidence')} for the joint in column "
                f"{min(joints[joint].values()) + 1}; expected the same channels for every joint"
            )
    keypoints = [joints[joint][channel] for joint in order for channel in channels]
    names = tuple(name for name, _ in order) if named else None
    return replace(columns, keypoints=keypoints, channels=channels, joints=names)


def _with_joint_column(columns: Columns, table: Table, candidates: list[int]) -> Columns:
    """A table with one x has a line for each joint. The joint's column may be called id, name, type or label."""
    if "joint" in columns.roles:
        return columns
    joint = next((column for column in reversed(candidates) if _cycles(table, column)), None)
    if joint is None:
        return columns
    roles = {role: column for role, column in columns.roles.items() if column != joint} | {"joint": joint}
    return replace(columns, roles=roles, clips=[column for column in columns.clips if column != joint])


def _cycles(table: Table, column: int) -> bool:
    """Whether a column goes through the same names or whole numbers again and again, as a pose's joints do."""
    values = table.column(column)
    changes = sum(one != other for one, other in itertools.pairwise(values))
    kinds = len(set(values))
    return (
        _FEWEST_JOINTS <= kinds <= 0.6 * len(values) < changes
        and not table.has_fractions(column)
        and (values[0] in values[kinds // 2 : kinds + 1])
    )


def _from_values(table: Table, unnamed: list[int], columns: Columns) -> Columns:
    """Among columns without a telling name, text and leading whole numbers are no keypoints."""
    if not unnamed:
        return columns
    roles, clips = dict(columns.roles), list(columns.clips)
    if "joint" not in roles and len(unnamed) <= _WIDEST_JOINT_LINE:
        for column in unnamed[:-2]:
            if _cycles(table, column):
                roles["joint"] = column
    extras = _beside_a_joint(table, unnamed, roles["joint"]) if "joint" in roles else _beside_a_pose(table, unnamed)
    notes = []
    for column in sorted(extras, key=lambda column: not table.is_text(column)):  # A class's name before its number.
        role = _role_of_values(table, column, roles)
        if role == "clip":
            clips.append(column)
        elif role is not None:
            roles[role] = column
        if role != "frame":
            notes.append(f"took column {column + 1} for the {role}" if role else f"ignored column {column + 1}")
    numbered = "label" in roles and roles["label"] in extras and not table.is_text(roles["label"])
    if numbered and (rivals := [column for column in clips if column in extras and not table.is_text(column)]):
        raise InputError(
            f"column {roles['label'] + 1} or column {rivals[0] + 1} may be the label; "
            "name the columns in a header, such as video,subject,label,x0,y0,x1,y1"
        )
    keypoints = [column for column in unnamed if column not in extras and column != roles.get("joint")]
    return replace(columns, keypoints=keypoints, roles=roles, clips=clips, notes=tuple(notes), label_unsure=numbered)


def _beside_a_joint(table: Table, unnamed: list[int], joint: int) -> list[int]:
    """The coordinates follow the joint's name. Text after them, or a whole number after fractions, is its state."""
    after = [column for column in unnamed if column > joint]
    fractions = [column for column in after if table.has_fractions(column)]
    values = fractions if len(fractions) > 1 else [column for column in after if not table.is_text(column)]
    return [column for column in unnamed if column != joint and column not in values]


def _beside_a_pose(table: Table, unnamed: list[int]) -> list[int]:
    ends = dict.fromkeys([*unnamed[:4], *unnamed[-2:]])
    extras = [column for column in ends if table.is_text(column)]
    numeric = [column for column in unnamed if column not in extras]
    if numeric and _counts_up([row[numeric[0]] for row in table.cells]):
        extras.append(numeric.pop(0))
    if len(numeric) <= _WIDEST_JOINT_LINE or len(table.rows) < 3:
        return sorted(extras)
    leading = list(itertools.takewhile(lambda column: not table.has_fractions(column), numeric[:7]))
    # Two or more columns of zeros are a joint: one that was never seen, or the root of relative coordinates.
    zeros = [not table.numbers([column], lost_allowed=True).any() for column in leading]
    count = next((at for at in range(len(leading) - 1) if zeros[at] and zeros[at + 1]), len(leading))
    if count <= 3 and len(leading) < 7 and 2 * sum(map(table.has_fractions, numeric[7:19])) >= len(numeric[7:19]):
        extras += leading[:count]
        if _is_trailing_class(table, numeric):
            extras.append(numeric[-1])
    return sorted(extras)


def _is_trailing_class(table: Table, numeric: list[int]) -> bool:
    """Whole numbers in long runs, where the last joint's confidence would stand among fractions like the others."""
    if table.has_fractions(numeric[-1]) or not all(map(table.has_fractions, numeric[-5:-1])):
        return False
    return len(set(table.column(numeric[-1]))) > 1


def _role_of_values(table: Table, column: int, roles: dict[str, int]) -> str | None:
    values = table.column(column)
    runs = [value for value, _ in itertools.groupby(values)]
    poses = len(values) // len(set(table.column(roles["joint"]))) if "joint" in roles else len(values)
    first = table.cells[0][column]
    if "joint" in roles and column > roles["joint"]:
        return "state" if table.is_text(column) and "state" not in roles and len(runs) > poses else None
    if table.is_text(column):
        if IMAGE.search(first) or (not _repeats(runs) and 2.5 * len(runs) > poses and re.search(r"\d", first)):
            return "frame" if "frame" not in roles else None
        return "clip" if "label" in roles or re.search(r"\d|\.\w+$", first) else "label"
    steps = np.diff(table.numbers([column], lost_allowed=True)[:, 0])
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    if table.has_fractions(column):
        return "time" if "time" not in roles and rises > 4 * falls else None
    # A frame number rises on most lines, or after each frame's few persons. A class stays for longer.
    if "frame" not in roles and rises > 2 * falls and (2.5 if falls or rises < 4 else 5) * (rises + 1) > poses > 1:
        return "frame"
    if "frame" in roles and "person" not in roles and 2 * len(runs) > poses:
        return "person"
    return "clip" if "label" in roles else "label"


def _counts_up(cells: list[str]) -> bool:
    """Whether a column reads 0, 1, 2 or 1, 2, 3, as an index does, or counts for long from any other number."""
    if len(cells) < 2 or not (cells[0] in ("0", "1") or (len(cells) >= 8 and re.fullmatch(r"[0-9]{1,15}", cells[0]))):
        return False
    return all(cell == str(count) for cell, count in zip(cells, itertools.count(int(cells[0]))))
