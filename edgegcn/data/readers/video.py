"""The people in a video, a camera or a URL: their poses from the chosen estimator, and their ids from our tracker."""

import contextlib
import json
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from tqdm import tqdm

from edgegcn.data.mapping import Declared, map_poses
from edgegcn.data.persons import Frame
from edgegcn.data.recording import Recording, require_size, tracks_from_ids
from edgegcn.errors import InputError, blaming
from edgegcn.runtime.live.linker import Linker
from edgegcn.skeleton.clips import Floats, PoseFormat
from edgegcn.skeleton.layout import built_in
from edgegcn.video.address import safe_name
from edgegcn.video.estimators import new_estimator
from edgegcn.video.source import open_source

if TYPE_CHECKING:
    from PIL.Image import Image

LAYOUT = built_in("coco-17")
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {n:.0f}/{total:.0f} s [{remaining} left]"


class Shot(NamedTuple):
    """One frame of a video, and who is in it."""

    time: float
    image: "Image"
    people: dict[int, Floats]
    """Each pose by its id, as [17, 3]: x and y in the image's pixels, and a confidence."""


def read_shots(source: str | Path) -> Generator[Shot, None, None]:
    """Each frame as it comes. A recording with nobody in it ends in an `InputError`."""
    with blaming(safe_name(source)):
        yield from _shots(source)


def _shots(source: str | Path) -> Iterator[Shot]:
    opened = open_source(source)
    label = f"poses in {Path(opened.name).name!r}"
    with contextlib.closing(opened.pictures) as pictures:
        estimator, linker, anybody = new_estimator(), Linker(), False
        # `disable=None` shows the bar only on a terminal.
        with tqdm(None, label, opened.seconds, False, bar_format=_BAR, disable=None if opened.seconds else True) as bar:
            for number, picture in enumerate(pictures):
                poses = estimator.estimate(picture)
                anybody |= len(poses) > 0
                yield Shot(*picture, dict(zip(linker.link(number, poses[..., :2], picture.time), poses, strict=True)))
                bar.update(min(picture.time, opened.seconds or 0) - bar.n)
    if not anybody:
        raise InputError("nobody was found in the video")


def read_video(path: Path) -> Recording:
    """A whole video file, as a pose file's reader would give it."""
    times, frames, ids, poses = [], list[int](), list[int](), list[Floats]()
    for number, shot in enumerate(_shots(path)):
        require_size(frames=number + 1)
        times.append(shot.time)
        frames += [number] * len(shot.people)
        ids += shot.people
        poses += shot.people.values()
    return _recording(poses, frames, len(times), tracks=tracks_from_ids(ids, frames), ids=ids, times=np.array(times))


def as_frames(shots: Iterable[Shot], wanted: PoseFormat) -> Iterator[Frame]:
    """The same people, in a model's joints and channels. A model that cannot take them is refused at once."""
    if wanted.dimensions != 2:
        raise InputError("a video gives 2D keypoints, but this model takes 3D: use `everyday`, or a model of your own")

    def mapped(poses: list[Floats]) -> Floats:
        return map_poses(_recording(poses, [0] * len(poses), 1), wanted, Declared(), nan_is_missing=True).poses

    with blaming("the pose estimator's joints do not suit this model"):
        mapped([np.ones((len(LAYOUT), 3), np.float32)])
    return (
        (time, dict(zip(people, mapped([*people.values()]), strict=True)) if people else {})
        for time, _, people in shots
    )


def as_json_line(shot: Shot) -> str:
    """The frame as `edgegcn stream` reads it."""
    people = [
        {"id": track, "keypoints": [[round(x, 1), round(y, 1), round(sure, 3)] for x, y, sure in pose.tolist()]}
        for track, pose in shot.people.items()
    ]
    return json.dumps({"time": round(shot.time, 4), "people": people})


def _recording(poses: list[Floats], frames: list[int], length: int, **more: Any) -> Recording:
    joints = tuple(LAYOUT.joints)
    return Recording(np.stack(poses), np.array(frames, np.intp), length, joints=joints, confidence=True, **more)
