"""What Ultralytics' results write: `save_txt`, `to_json` and `to_csv`. Each call writes one frame."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from edgegcn.data.readers.collector import Collector, Values, expecting, floats, present
from edgegcn.data.readers.text import filled_lines, head_of, read_text
from edgegcn.data.recording import Recording, require_size
from edgegcn.errors import InputError, blaming

Detection = tuple[Values, object]
"""A pose, [joints, channels], and its track's id or None."""

_KIND = "Ultralytics"
_LAYOUTS = ("coco-17", "hand-21")
_BOX_END = 5
"""A line of `save_txt` is a class, a box's centre and size, the keypoints, and perhaps a score and a track id."""
_SHAPES = {
    _BOX_END + joints * channels + extra: (joints, channels)
    for joints in (17, 21)
    for channels in (2, 3)
    for extra in (0, 1, 2)
}
_SAME_PERSON = 0.15
"""Two poses this near, as a share of their size, are not in one frame: the detector would have merged them."""
_JSON = re.compile(r'\s*\[\s*\{\s*"name"\s*:[^\[]*"box"')
_CSV = re.compile(r'[^\n]*\bbox"?,[^\n]*\bkeypoints\b')


def is_text(head: str) -> bool:
    """Whether a file that starts with `head` is from `save_txt` or `to_csv`."""
    if _CSV.match(head):
        return True
    cells = head.lstrip().partition("\n")[0].split()
    if len(cells) not in _SHAPES or not cells[0].isdecimal():
        return False
    try:
        box, points = np.array(cells[1:_BOX_END], np.float64), _detection(cells)[0][:, :2]
    except ValueError:
        return False
    points = points[(points > 0).all(axis=1)]
    inside = (abs(points - box[:2]) <= 0.6 * box[2:]).all(axis=1)
    return bool(((box > 0) & (box <= 1)).all() and 2 * inside.sum() >= len(points))


def is_frame(path: Path) -> bool:
    """Whether a file holds one frame's results, and not a whole video's, appended."""
    head = head_of(path)
    if path.suffix.lower() == ".json":
        return bool(_JSON.match(head)) and len(frames_in_json(json.loads(read_text(path)))) == 1
    return is_text(head) and len(_frames_in_text(read_text(path))) == 1


def read_frames(paths: Iterable[Path]) -> Recording:
    """A file for each frame."""
    frames = []
    for path in paths:
        with blaming(path.name):
            text = read_text(path)
            with expecting(_KIND, "the file"):
                parts = frames_in_json(json.loads(text)) if path.suffix.lower() == ".json" else _frames_in_text(text)
        frames.append([detection for part in parts for detection in part])
    return recording_of(frames)


def read_appended(path: Path) -> Recording:
    """One file to which every frame's `save_txt` or `to_csv` was added."""
    return recording_of(_frames_in_text(read_text(path)))


def recording_of(frames: list[list[Detection]]) -> Recording:
    poses, scored = Collector(), False
    for index, detections in enumerate(frames):
        with blaming(f"frame {index}"):
            for pose, track in detections:
                poses.add(index, pose, track)
                scored = pose.shape[1] == 3
    return poses.recording(len(frames), layouts=_LAYOUTS, confidence=scored)


def frames_in_json(content: list[Any]) -> list[list[Detection]]:
    """From a list of results, or from a list of such lists, one for each frame."""
    with expecting(_KIND, "a result"):
        if any(isinstance(item, list) for item in content):
            return [list(_from_results(frame)) for frame in content]
        return _divided(_from_results(content))


def _from_results(results: Any) -> Iterator[Detection]:
    for result in present(results):
        if points := result["keypoints"]:
            channels = ("x", "y", "visible")[: 2 + ("visible" in points)]
            yield np.column_stack([floats(points[channel]) for channel in channels]), result.get("track_id")


def _frames_in_text(text: str) -> list[list[Detection]]:
    lines, detections = filled_lines(text), list[Detection]()
    header = None
    for number, line in lines:
        try:
            if _CSV.match(line):
                header = next(csv.reader([line]))
            elif header is None:
                detections.append(_detection(line.split()))
            else:
                row = dict(zip(header, next(csv.reader([line])), strict=True))
                points = json.loads(
                    row["keypoints"].replace("'", '"').replace("nan", "NaN") or "null"
                )  # A dict's repr.
                detections += _from_results([{"keypoints": points, "track_id": row.get("track_id") or None}])
        except (ValueError, KeyError, TypeError, RecursionError, OverflowError, csv.Error):
            raise InputError(f"line {number}: expected a result of Ultralytics' save_txt or to_csv") from None
    return _divided(detections)


def _detection(cells: list[str]) -> Detection:
    joints, channels = _SHAPES[len(cells)]
    end = _BOX_END + joints * channels
    # A score is below 1, so a whole number at the end is an id.
    track = int(cells[-1]) if len(cells) > end and cells[-1].isdecimal() else None
    return floats(cells[_BOX_END:end]).reshape(joints, channels), track


def _divided(detections: Iterable[Detection]) -> list[list[Detection]]:
    """Appended results do not mark their frames, so a new one starts where a person appears again."""
    frames: list[list[Detection]] = [[]]
    for detection in detections:
        if any(_same_person(detection, earlier) for earlier in frames[-1]):
            frames.append([])
        frames[-1].append(detection)
        require_size(persons=len(frames[-1]))
    return frames


def _same_person(one: Detection, other: Detection) -> bool:
    if one[1] is not None and other[1] is not None:
        return one[1] == other[1]
    if one[0].shape != other[0].shape:
        return False
    these, those = one[0][:, :2], other[0][:, :2]
    both = ((these > 0) & (those > 0)).all(axis=1)
    return bool(
        both.any()
        and np.median(abs(these - those)[both].max(axis=1)) < _SAME_PERSON * np.ptp(these[both], axis=0).max()
    )
