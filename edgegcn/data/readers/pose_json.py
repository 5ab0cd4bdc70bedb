"""The JSON of OpenPose, AlphaPose, MMPose, Kinetics-Skeleton and NW-UCLA, told apart by their keys."""

import contextlib
import json
import re
from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgegcn.data.readers.text import filled_lines, read_json, read_text
from edgegcn.data.recording import Recording, from_slots, tracks_from_ids
from edgegcn.errors import InputError, blaming
from edgegcn.skeleton.layout import built_in
from edgegcn.skeleton.names import natural

OPENPOSE_FRAME = re.compile(r"(?P<video>.*?)[-_.]?(?P<number>\d+)(_keypoints)?\.json", re.IGNORECASE)
_MMPOSE_LAYOUTS = {"coco": "coco-17", "h36m": "h36m-17"}
_TIMESTAMP = re.compile(r"(\d{4})-(\d\d)-(\d\d)[T_ ](\d\d)[-_:](\d\d)[-_:](\d\d)(\.\d+)?")


class _Poses:
    """Collects a file's poses, and says where one is malformed."""

    def __init__(self) -> None:
        self._poses: list[NDArray[np.float64]] = []
        self._frames: list[int] = []
        self._ids: list[Hashable] = []

    def add(self, frame: int, pose: NDArray[np.float64], track: object = None) -> None:
        if pose.ndim != 2 or (self._poses and pose.shape != self._poses[0].shape):
            expected = list(self._poses[0].shape) if self._poses else "[joints, channels]"
            raise InputError(f"expected a pose of shape {expected}, got {list(pose.shape)}")
        self._poses.append(pose)
        self._frames.append(frame)
        track = track[0] if isinstance(track, list) and len(track) == 1 else track
        self._ids.append(track if isinstance(track, int | float | str) and track != -1 else None)

    def recording(self, length: int, **said: Any) -> Recording:
        if not self._poses:
            raise InputError("the clip is empty: no frame shows a person; expected at least one")
        if (names := said.get("joints")) and len(names) != len(self._poses[0]):
            raise InputError(f"the file names {len(names)} joints, but its poses have {len(self._poses[0])}")
        tracks = tracks_from_ids(self._ids, self._frames)
        return Recording(np.stack(self._poses), np.array(self._frames, np.intp), length, tracks, self._ids, **said)


@contextlib.contextmanager
def _expecting(kind: str, place: object) -> Iterator[None]:
    """Turn a missing key or a value of the wrong kind into an error that says where it is."""
    with blaming(place):
        try:
            yield
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"{error} is missing; expected {kind}'s JSON") from None
        except (TypeError, ValueError, AttributeError, IndexError, OverflowError) as error:
            raise InputError(f"expected {kind}'s JSON ({error})") from None


def read_pose_json(path: Path) -> Recording:
    content = read_json(path)
    first = content[0] if isinstance(content, list) and content else content
    keys = set(first) if isinstance(first, dict) else set()
    if "people" in keys:
        frames = content if isinstance(content, list) else [content]
        return _openpose((f"frame {index}", frame) for index, frame in enumerate(frames))
    if isinstance(content, list) and "image_id" in keys:
        return _alphapose(content)
    if isinstance(content, list) and "instances" in keys:
        return _mmpose({"instance_info": content})
    if isinstance(content, dict):
        for key, read in (("instance_info", _mmpose), ("data", _kinetics), ("skeletons", _nw_ucla)):
            if isinstance(content.get(key), list):
                return read(content)
    raise InputError("expected poses from OpenPose, AlphaPose, MMPose, Kinetics-Skeleton or NW-UCLA")


def read_pose_lines(path: Path) -> Recording:
    """The JSON Lines that `stream` takes, a frame a line."""
    poses, times = _Poses(), list[Any]()
    for number, line in filled_lines(read_text(path)):
        with _expecting("a stream", f"line {number}"):
            frame = json.loads(line)
            for person in frame["people"]:
                pose = _floats(person["keypoints"])
                poses.add(len(times), pose, person.get("id"))
            times.append(frame.get("time"))
    return poses.recording(len(times), times=None if None in times else _floats(times))


def is_openpose_frame(path: Path) -> bool:
    with blaming(path), path.open("rb") as file:
        return bool(re.match(rb'[^\[]*"people"', file.read(256)))


def read_openpose_frames(paths: Sequence[Path]) -> Recording:
    """One video's files, whose names match `OPENPOSE_FRAME`."""
    numbered: dict[int, Path] = {}
    for path in paths:
        number = int(OPENPOSE_FRAME.findall(path.name)[0][1])
        if numbered.setdefault(number, path) != path:
            raise InputError(f"{numbered[number].name} and {path.name} are both frame {number}")

    def frames() -> Iterator[tuple[str, Any]]:
        for _, path in sorted(numbered.items()):
            with blaming(path.name):
                content = read_json(path)
            yield path.name, content

    return _openpose(frames(), np.array(sorted(numbered), np.float64))


def _openpose(frames: Iterator[tuple[str, Any]], numbers: NDArray[np.float64] | None = None) -> Recording:
    poses, length = _Poses(), 0
    for place, frame in frames:
        with _expecting("OpenPose", place):
            for person in frame["people"]:
                if person.get("pose_keypoints_3d"):
                    pose = _floats(person["pose_keypoints_3d"]).reshape(-1, 4)
                else:
                    flat = person["pose_keypoints" if "pose_keypoints" in person else "pose_keypoints_2d"]
                    pose = _floats(flat).reshape(-1, 3)
                if pose.size:
                    poses.add(length, pose, person.get("person_id"))
        length += 1
    return poses.recording(length, layouts=("openpose-18", "body-25", "body-25b"), confidence=True, numbers=numbers)


def _alphapose(entries: list[Any]) -> Recording:
    """An entry a person. An image with nobody in it is not listed."""
    with _expecting("AlphaPose", "an entry"):
        images = sorted({str(entry["image_id"]) for entry in entries}, key=natural)
        times, numbers = _clock(images)
    poses, frames = _Poses(), {image: frame for frame, image in enumerate(images)}
    for entry in entries:
        with _expecting("AlphaPose", f"image {entry['image_id']}"):
            poses.add(frames[str(entry["image_id"])], _floats(entry["keypoints"]).reshape(-1, 3), entry.get("idx"))
    return poses.recording(len(images), layouts=("coco-17",), confidence=True, numbers=numbers, times=times)


def _clock(images: list[str]) -> tuple[NDArray[np.float64] | None, NDArray[np.float64] | None]:
    """The times, or else the frame numbers, that the images' names hold."""
    stamps = [stamp.groups("0") for stamp in map(_TIMESTAMP.search, images) if stamp]
    if len(stamps) == len(images):
        seconds = [
            datetime.strptime("".join(stamp[:6]), "%Y%m%d%H%M%S").replace(tzinfo=timezone.utc).timestamp()
            for stamp in stamps
        ]
        return np.array(seconds) - seconds[0] + [float(stamp[6]) for stamp in stamps], None
    numbers = [float(found[-1]) for image in images if (found := re.findall(r"\d{1,99}", Path(image).stem))]
    return None, np.array(numbers) if len(numbers) == len(images) and (np.diff(numbers) > 0).all() else None


def _mmpose(content: dict[str, Any]) -> Recording:
    frames = content["instance_info"]
    if frames and isinstance(frames[0], dict) and "keypoints" in frames[0]:
        frames = [{"instances": frames}]  # A single image.
    poses, scored = _Poses(), set()
    frames, numbers = _in_order("MMPose", frames, "frame_id")
    for index, frame in enumerate(frames):
        with _expecting("MMPose", f"frame {index if numbers is None else int(numbers[index])}"):
            for person in frame["instances"]:
                pose = _floats(person["keypoints"])
                scored.add("keypoint_scores" in person)
                if "keypoint_scores" in person:
                    pose = np.column_stack([pose, _floats(person["keypoint_scores"])])
                poses.add(index, pose, person.get("track_id"))
    with _expecting("MMPose", "meta_info"):
        about = content.get("meta_info", {})
        names = about.get("keypoint_id2name", {})
        joints = tuple(str(names[str(joint)]) for joint in range(len(names)))
        # By the data set first: MMPose calls Human3.6M's ankles feet.
        if (layout := _MMPOSE_LAYOUTS.get(about.get("dataset_name"))) is not None:
            joints = tuple(built_in(layout).joints)
    layouts = None if joints else ("coco-17", "h36m-17", "hand-21")
    return poses.recording(len(frames), joints=joints or None, layouts=layouts, confidence=any(scored), numbers=numbers)


def _kinetics(content: dict[str, Any]) -> Recording:
    poses = _Poses()
    frames, numbers = _in_order("Kinetics-Skeleton", content["data"], "frame_index")
    for index, frame in enumerate(frames):
        with _expecting("Kinetics-Skeleton", f"frame {index if numbers is None else int(numbers[index])}"):
            for person in frame["skeleton"]:
                poses.add(index, np.column_stack([_floats(person["pose"]).reshape(-1, 2), _floats(person["score"])]))
    return poses.recording(len(frames), layouts=("openpose-18",), confidence=True, numbers=numbers)


def _nw_ucla(content: dict[str, Any]) -> Recording:
    layout = built_in("nw-ucla-20")
    with _expecting("NW-UCLA", "skeletons"):
        frames = _floats(content["skeletons"])
        if frames.shape[1:] != (len(layout), 3):
            raise InputError(f"expected shape [frames, {len(layout)}, 3], got {list(frames.shape)}")
    return from_slots(frames[None], arranged=True, joints=tuple(layout.joints), confidence=False)


def _in_order(kind: str, frames: list[Any], key: str) -> tuple[list[Any], NDArray[np.float64] | None]:
    """The frames by their numbers, and those, if they all have one."""
    with _expecting(kind, key):
        if not all(key in frame for frame in frames):
            return frames, None
        frames = sorted(frames, key=lambda frame: int(frame[key]))
        return frames, np.array([int(frame[key]) for frame in frames], np.float64)


def _floats(values: object) -> NDArray[np.float64]:
    return np.array(values, np.float64)
