"""OpenPose's JSON: a file for each frame, or a list of them in one file."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from edgegcn.data.readers.collector import Collector, expecting, floats, present
from edgegcn.data.recording import Recording


def is_frame(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(re.match(rb'[^\[]*"people"', file.read(256)))


def read_openpose(frames: Iterable[tuple[str, Any]]) -> Recording:
    """`frames` gives each frame's name, for errors, and its JSON."""
    poses, length = Collector(), 0
    for place, frame in frames:
        with expecting("OpenPose", place):
            for person in present(frame["people"]):
                if person.get("pose_keypoints_3d"):
                    pose = floats(person["pose_keypoints_3d"]).reshape(-1, 4)
                else:
                    flat = person["pose_keypoints" if "pose_keypoints" in person else "pose_keypoints_2d"]
                    pose = floats(flat).reshape(-1, 3)
                poses.add(length, pose, person.get("person_id"))
        length += 1
    return poses.recording(length, layouts=("openpose-18", "body-25", "body-25b"), confidence=True)
