"""Telling JSON formats apart by their keys. The smallest are read here: JSON Lines, Kinetics-Skeleton and NW-UCLA."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from edgegcn.data.readers import azure_kinect, coco, mmpose, openpose, ultralytics
from edgegcn.data.readers.collector import Collector, expecting, floats, in_order, present, with_scores
from edgegcn.data.readers.text import filled_lines, read_json, read_text
from edgegcn.data.recording import Recording, from_slots
from edgegcn.errors import InputError
from edgegcn.skeleton.layout import built_in


def read_pose_json(path: Path) -> Recording:
    return _read(read_json(path))


def read_pose_lines(path: Path) -> Recording:
    """JSON Lines, a frame a line: those that `stream` takes, or any list that `read_pose_json` takes."""
    frames = []
    for number, line in filled_lines(read_text(path)):
        try:
            frames.append(json.loads(line))
        except (ValueError, RecursionError) as error:
            raise InputError(f"line {number}: expected JSON ({error})") from None
    return _read(frames)


def _read(content: Any) -> Recording:
    if isinstance(content, dict):
        for key, read in (
            ("instance_info", mmpose.read_mmpose),
            ("annotations", coco.read_annotations),
            ("frames", azure_kinect.read_azure_kinect),
            ("data", _kinetics),
            ("skeletons", _nw_ucla),
        ):
            if isinstance(content.get(key), list):
                return read(content)
        content = [content]
    keys = _first_keys(content)
    if "people" in keys:
        if "keypoints" in _first_keys([frame.get("people") for frame in content if isinstance(frame, dict)]):
            return _stream(content)
        return openpose.read_openpose((f"frame {index}", frame) for index, frame in enumerate(content))
    if "image_id" in keys:
        return coco.read_results(content)
    if "instances" in keys:
        return mmpose.read_mmpose({"instance_info": content})
    if {"box", "keypoints"} <= keys:
        return ultralytics.recording_of(ultralytics.frames_in_json(content))
    raise InputError(
        "expected poses from OpenPose, AlphaPose, MMPose, Ultralytics or Azure Kinect, "
        "or in the JSON of COCO, Kinetics-Skeleton, NW-UCLA or `edgegcn poses`"
    )


def _first_keys(items: Any) -> set[str]:
    """The keys of the first object in a list, or in a list of lists."""
    for item in items if isinstance(items, list) else ():
        for one in item if isinstance(item, list) else [item]:
            if isinstance(one, dict) and one:
                return set(one)
    return set()


def _stream(frames: list[Any]) -> Recording:
    poses, times = Collector(), []
    for index, frame in enumerate(frames):
        with expecting("a stream", f"frame {index}"):
            for person in present(frame["people"]):
                poses.add(index, floats(person["keypoints"]), person.get("id"))
            times.append(np.nan if frame.get("time") is None else float(frame["time"]))
    timed = np.flatnonzero(np.isfinite(times))
    if not len(timed):
        return poses.recording(len(frames), unread_times="its lines have no time")
    # A camera may give its first frames without a time.
    return poses.recording(len(frames), times=np.interp(range(len(frames)), timed, np.array(times)[timed]))


def _kinetics(content: dict[str, Any]) -> Recording:
    poses = Collector()
    frames, numbers = in_order("Kinetics-Skeleton", content["data"], "frame_index")
    for index, frame in enumerate(frames):
        with expecting("Kinetics-Skeleton", f"frame {index if numbers is None else int(numbers[index])}"):
            for person in present(frame["skeleton"]):
                poses.add(index, with_scores(person["pose"], person["score"], dimensions=2))
    return poses.recording(len(frames), layouts=("openpose-18",), confidence=True, numbers=numbers)


def _nw_ucla(content: dict[str, Any]) -> Recording:
    layout = built_in("nw-ucla-20")
    with expecting("NW-UCLA", "skeletons"):
        frames = floats(content["skeletons"])
        if frames.shape[1:] != (len(layout), 3):
            raise InputError(f"expected shape [frames, {len(layout)}, 3], got {list(frames.shape)}")
    return from_slots(frames[None], arranged=True, joints=tuple(layout.joints), confidence=False)
