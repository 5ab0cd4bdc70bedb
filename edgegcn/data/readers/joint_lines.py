"""Tables with a line for each joint, gathered into a row for each pose."""

import re
from dataclasses import replace

import numpy as np

from edgegcn.data.labels import one_spelling
from edgegcn.data.readers.rows import Rows, changes, codes
from edgegcn.data.recording import Indices
from edgegcn.errors import InputError
from edgegcn.skeleton.clips import MAX_CLIP_POSES

_NOT_TRACKED = re.compile(r".*not[ _]?tracked", re.IGNORECASE)
_MAX_VALUES = 32 * MAX_CLIP_POSES


def gathered(lines: Rows) -> Rows:
    """A pose ends where its frame or person changes, or where one of its joints comes again."""
    if (parts := lines.role("part")) is not None and (body := np.flatnonzero(np.char.lower(parts) == "pose")).size:
        lines = lines.take(body)  # MediaPipe Holistic's, without the face and hands.
    keys = _pose_keys(lines)
    if 2 * changes(keys).sum() > len(keys):  # The table goes through all the frames or persons for each joint.
        order = np.argsort(keys, kind="stable")
        lines, keys = lines.take(order), keys[order]
    joints, names = _joints(lines, keys)
    starts = _starts(keys, joints)
    sizes = np.diff([*starts, len(keys)])
    count, values = int(joints.max()) + 1, lines.poses.reshape(len(keys), -1)
    if not keys.any() and (short := np.flatnonzero(sizes[:-1] < count)).size:
        raise InputError(
            f"the pose from line {lines.lines[starts[short[0]]]} has {sizes[short[0]]} of the {count} joints; "
            "expected all of them, or a frame column"
        )
    if len(starts) * count > _MAX_VALUES:
        raise InputError(
            f"expected a line for each joint of each frame; got {count:,} joints in {len(starts):,} frames"
        )
    if (states := lines.role("state")) is not None:
        values[np.isin(states, [state for state in set(states.tolist()) if _NOT_TRACKED.fullmatch(state)])] = 0
    poses = np.zeros((len(starts), count, values.shape[1]))
    poses[np.repeat(np.arange(len(starts)), sizes), joints] = values
    return replace(lines.take(starts), poses=poses, columns=replace(lines.columns, joints=names))


def _pose_keys(lines: Rows) -> Indices:
    clock = lines.role("frame")
    if clock is None and (times := lines.role("time")) is not None and 2 * len(set(times.tolist())) < len(times):
        clock = times  # Unless each line was given the time at which it was written.
    known = [column for column in (clock, lines.ids) if column is not None]
    return codes([*known, *(lines.cells[column] for column in lines.columns.dividers)], len(lines.poses))


def _joints(lines: Rows, keys: Indices) -> tuple[Indices, tuple[str, ...] | None]:
    """Each line's joint, counted from 0, and the joints' names if they have any."""
    cells = lines.role("joint")
    if cells is None or (cells == "").all():
        starts = np.flatnonzero(np.r_[True, changes(keys)])
        sizes = np.diff([*starts, len(keys)])
        if len(set(sizes.tolist())) > 1:
            raise InputError(f"the frames have from {sizes.min()} to {sizes.max()} lines; expected a joint column")
        return np.arange(len(keys)) % sizes[0], None
    spelling = one_spelling(cells.tolist())
    cells = np.array([spelling[cell] for cell in cells.tolist()])
    names = list(dict.fromkeys(cells.tolist()))
    numbers = {name: int(found[1]) for name in names if (found := re.fullmatch(r"[\D_]*(\d{1,9})", name))}
    if len(numbers) == len(names) and len({re.sub(r"\d", "", name) for name in names}) == 1:
        names.sort(key=numbers.__getitem__)
        if numbers[names[0]] <= 1 and numbers[names[-1]] - numbers[names[0]] < len(names):
            return _positions(cells, names), None
    return _positions(cells, names), tuple(names)


def _positions(cells: np.ndarray, names: list[str]) -> Indices:
    positions = {name: position for position, name in enumerate(names)}
    return np.array([positions[cell] for cell in cells.tolist()], np.intp)


def _starts(keys: Indices, joints: Indices) -> Indices:
    starts, seen, last = [], set[int](), -1
    for line, (key, joint) in enumerate(zip(keys.tolist(), joints.tolist(), strict=True)):
        if key != last or joint in seen:
            starts.append(line)
            seen, last = set(), key
        seen.add(joint)
    return np.array(starts, np.intp)
