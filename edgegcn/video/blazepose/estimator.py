"""Several people in a video. Each is followed by their own landmarks, and the detector only looks for newcomers."""

import itertools
import math
from concurrent.futures import Future

import numpy as np
from PIL import Image, ImageDraw

from edgegcn.skeleton.clips import Floats
from edgegcn.skeleton.layout import built_in
from edgegcn.video.blazepose.networks import Landmarks, Networks
from edgegcn.video.blazepose.person import Person
from edgegcn.video.blazepose.region import Region
from edgegcn.video.decoding import Picture

MAX_PEOPLE = 8
_SCAN_SECONDS = 0.15
"""This often, the detector looks for newcomers in the next part of the picture."""
_TRIAL_FRAMES, _TRIAL_PRESENCE = 2, 0.995
"""Furniture can pass for a person, but seldom this surely for several frames in a row."""
_SEARCH_SECONDS = 3.0
"""For this long after a person is lost, as often happens in a fall, every frame is searched for them, with no trial."""
_SMALL_VIEW = 0.6
"""As a share of the picture's shorter side. The detector misses a person who fills much less than half of a view."""
_SAME_BODY = 0.15
"""A pose whose joints are this close to another's bones, on average and as a share of its size, is a duplicate."""
_BONES = np.array(built_in("coco-17").edges)
_LIMB_JOINTS = slice(5, None)


class BlazePose:
    """The estimator for one video."""

    def __init__(self, networks: Networks) -> None:
        self._networks = networks
        self._people: list[Person] = []
        self._scans = itertools.count()
        self._last_scan = -math.inf
        self._scanning: Future[list[Landmarks]] | None = None
        self._losses: list[float] = []
        """When each person who has not been found again was lost."""

    def estimate(self, picture: Picture) -> Floats:
        """[people, 17, 3]: x and y in the picture's pixels, and a confidence."""
        (time, image), networks = picture, self._networks
        is_scan_due = time - self._last_scan >= _SCAN_SECONDS
        if is_scan_due and self._scanning:
            for landmarks in self._scanning.result():
                self._admit(Person(self._last_scan, landmarks, _TRIAL_FRAMES))
        self._update(time, networks.landmarks_of_each(image, [person.region for person in self._people]))
        if is_scan_due:
            self._start_scan(picture)
        self._losses = [loss for loss in self._losses if time - loss <= _SEARCH_SECONDS]
        if self._losses or not self._people:
            for landmarks in self._look(image, _whole(image), [person.landmarks for person in self._people]):
                is_expected = bool(self._losses) or not self._people
                if self._admit(Person(time, landmarks, 0 if is_expected else _TRIAL_FRAMES)):
                    del self._losses[-1:]
        poses = [person.landmarks.pose for person in self._people if not person.trial_frames]
        return np.array(poses, np.float32).reshape(-1, 17, 3)

    def _update(self, time: float, found: list[Landmarks | None]) -> None:
        """Keep the people who are still there. Of two on one body, the one who came first stays."""
        before, self._people = self._people, []
        for person, landmarks in zip(before, found, strict=True):
            if landmarks is not None and self._is_credible(landmarks, person.trial_frames):
                person.update(time, landmarks)
                self._people.append(person)
            elif not person.trial_frames:
                self._losses.append(time)

    def _admit(self, person: Person) -> bool:
        """Start to follow `person` if they are credible, and say whether they were."""
        is_new = len(self._people) < MAX_PEOPLE and self._is_credible(person.landmarks, person.trial_frames)
        if is_new:
            self._people.append(person)
        return is_new

    def _start_scan(self, picture: Picture) -> None:
        """It runs beside the next few frames. Its result is taken when the next is due, however soon it is ready."""
        views, known = _views(picture.image), [person.landmarks for person in self._people]
        view = views[next(self._scans) % len(views)]
        self._last_scan = picture.time
        self._scanning = self._networks.threads.submit(self._look, picture.image, view, known)

    def _look(self, image: Image.Image, view: Region, known: list[Landmarks]) -> list[Landmarks]:
        """The people in `view` other than those who are `known`."""
        regions = self._networks.detect(_with_people_hidden(image, known), view)[:MAX_PEOPLE]
        return [found for region in regions if (found := self._networks.landmarks(image, region)) is not None]

    def _is_credible(self, landmarks: Landmarks, trial_frames: int) -> bool:
        return (not trial_frames or landmarks.presence >= _TRIAL_PRESENCE) and not self._is_duplicate(landmarks)

    def _is_duplicate(self, landmarks: Landmarks) -> bool:
        """Whether the pose lies on somebody's body. A second pose there is often upside down, so any bone counts."""
        for other in self._people:
            offsets = landmarks.pose[_LIMB_JOINTS, None, :2] - _points_on_bones(other.landmarks, 8)
            if np.linalg.norm(offsets, axis=2).min(axis=1).mean() < _SAME_BODY * other.landmarks.size:
                return True
        return False


def _with_people_hidden(image: Image.Image, people: list[Landmarks]) -> Image.Image:
    """The detector was trained to find the most prominent person, so those already followed are painted over."""
    if not people:
        return image
    draw = ImageDraw.Draw(hidden := image.copy())
    for landmarks in people:
        radius = 0.13 * landmarks.size
        for x, y in _points_on_bones(landmarks, 4).tolist():
            draw.ellipse([x - radius, y - radius, x + radius, y + radius], "grey")
    return hidden


def _points_on_bones(landmarks: Landmarks, count: int) -> Floats:
    """`count` points along each bone, as [points, 2]."""
    starts, ends = landmarks.pose[_BONES, :2].transpose(1, 0, 2)
    return np.linspace(starts, ends, count).reshape(-1, 2)


def _whole(image: Image.Image) -> Region:
    return Region(image.width / 2, image.height / 2, max(image.size))


def _views(image: Image.Image) -> list[Region]:
    """The whole picture, then overlapping squares of two sizes, in which distant people are large enough to find."""
    views = [_whole(image)]
    for side in (min(image.size), _SMALL_VIEW * min(image.size)):
        columns, rows = (
            np.linspace(side / 2, length - side / 2, 1 + math.ceil((length - side) / (0.8 * side))).tolist()
            for length in image.size
        )
        views += [Region(x, y, side) for y in rows for x in columns]
    return views
