"""Finding the joints and their channels in a table's header, for `columns.find_columns`."""

import functools
import re
from collections import Counter
from collections.abc import Iterable

from edgegcn.skeleton.names import words

_AXES = ("x", "y", "z")
_CONFIDENCE = (
    {"confidence", "conf", "score", "visibility", "visible", "vis", "likelihood", "prob", "probability", "accuracy"},
    {"c", "v", "s", "p", "acc", "certainty", "reliability", "quality"},
)

Joints = dict[tuple[str, int], dict[str, int]]
"""The column of each channel of each joint. A joint is its name, and how many of that name came before."""


@functools.lru_cache(maxsize=8)
def find_joints(header: tuple[str, ...]) -> Joints:
    """Follow a header such as `x0, y0` or `LeftWrist.X`. The result is shared, so leave it unchanged."""
    joints: Joints = {}
    repeats: Counter[tuple[str, str]] = Counter()
    for column, name in enumerate(header):
        parts = words(re.sub(r"[(\[](m|cm|mm|px|s|ms)[)\]]", "", name, flags=re.IGNORECASE))
        axes = [word for word in parts if word in _AXES]
        marks = axes or next(filter(None, ([word for word in parts if word in kind] for kind in _CONFIDENCE)), [])
        if not marks or len(axes) > 1 or {"box", "bbox"} & set(parts) or (not axes and parts[0] in ("time", "t")):
            continue
        joint, channel = "_".join(word for word in parts if word not in marks), axes[0] if axes else "c"
        # In a bare x, y, x, y, only the position tells the joints apart.
        joints.setdefault((joint, repeats[joint, channel]), {})[channel] = column
        repeats[joint, channel] += 1
    placed = {joint: found for joint, found in joints.items() if set(found) != {"c"}}
    if len(placed) > 1 and set(placed.get(("", 0), ())) == {"y"}:
        del placed["", 0]  # Machine learning's name for the label.
    if not any("c" in found for found in placed.values()):
        _attach_confidences(placed, {joint: found["c"] for joint, found in joints.items() if set(found) == {"c"}})
    return placed


def _attach_confidences(joints: Joints, loose: dict[tuple[str, int], int]) -> None:
    """Pair joints with confidences that are named unlike them, as x0_coord with v0: by name, or else by position."""

    if len(loose) < len(joints):
        return
    by_name = dict(reversed(list(zip(_distinctive_words(loose), loose.values(), strict=True))))
    columns = [by_name.get(name) for name in _distinctive_words(joints)]
    if None in columns or len(set(columns)) < len(columns):
        following = [max(found.values()) + 1 for found in joints.values()]
        if set(following) <= set(loose.values()):
            columns = list(following)
        elif len(loose) == len(joints):
            columns = list(loose.values())
        else:
            return
    for found, column in zip(joints.values(), columns, strict=True):
        assert column is not None
        found["c"] = column


def _distinctive_words(joints: Iterable[tuple[str, int]]) -> list[frozenset[str]]:
    """Each name without the words that most of them have, such as coord or kp."""
    names = [frozenset(words(name)) for name, _ in joints]
    counts = Counter(word for name in names for word in name)
    common = {word for word, count in counts.items() if 2 * count > len(names)} - {"left", "right"}
    return [name - common for name in names]


def body_joints(joints: Joints) -> Joints:
    """MediaPipe Holistic's pose_0 to pose_32, without its face and hands."""
    body = {joint: found for joint, found in joints.items() if "pose" in words(joint[0])}
    return body if len(body) == 33 else joints
