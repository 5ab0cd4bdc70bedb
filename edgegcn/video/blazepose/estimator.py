"""Several people in a video. Each is followed by their own landmarks, and the detector only looks for newcomers."""

import itertools
import math

import numpy as np
from PIL import Image

from edgegcn.skeleton.clips import Floats
from edgegcn.skeleton.layout import built_in
from edgegcn.video.blazepose.networks import Detection, Networks
from edgegcn.video.blazepose.person import Person
from edgegcn.video.blazepose.region import Region
from edgegcn.video.decoding import Picture

MAX_PEOPLE = 8
_SCAN_SECONDS = 0.15
"""How often the detector looks for newcomers."""
_SEARCH_SECONDS = 3.0
"""After somebody is lost, as often happens in a fall, the detector runs on every frame for this long."""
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
        self._last_scan = self._last_loss = -math.inf

    def estimate(self, picture: Picture) -> Floats:
        """[people, 17, 3]: x and y in the picture's pixels, and a confidence."""
        (time, image), networks = picture, self._networks
        views = _views(image)
        whole = views[0]
        followed = [networks.threads.submit(networks.landmarks, image, person.region) for person in self._people]
        detections, view = [], None
        if time - self._last_scan >= _SCAN_SECONDS:
            self._last_scan, view = time, views[next(self._scans) % len(views)]
            detections = networks.detect(image, view)
        kept: list[Person] = []
        for person, result in zip(self._people, followed, strict=True):
            if (landmarks := result.result()) is not None:
                person.update(time, landmarks)
            if landmarks is None or _is_among(person, kept):
                self._last_loss = time
            else:
                kept.append(person)
        self._people = kept
        if view is not whole and (not kept or time - self._last_loss <= _SEARCH_SECONDS):
            detections = networks.detect(image, whole) + detections
        for detection in detections:
            self._admit(detection, picture)
        return np.array([person.landmarks.pose for person in self._people], np.float32).reshape(-1, 17, 3)

    def _admit(self, detection: Detection, picture: Picture) -> None:
        """Start to follow a detected person, unless they are already followed."""
        noses = (person.landmarks.pose[0, :2] for person in self._people)
        is_followed = any(math.dist(nose, detection.face) < detection.face_size for nose in noses)
        if is_followed or len(self._people) == MAX_PEOPLE:
            return
        if (landmarks := self._networks.landmarks(picture.image, detection.region)) is not None:
            person = Person(picture.time, landmarks)
            if not _is_among(person, self._people):
                self._people.append(person)


def _views(image: Image.Image) -> list[Region]:
    """The whole picture, then a square at each of its ends, in which distant people are larger."""
    (width, height), side = image.size, min(image.size)
    whole = Region(width / 2, height / 2, max(image.size))
    if max(image.size) < 1.5 * side:
        return [whole]
    return [whole, Region(side / 2, side / 2, side), Region(width - side / 2, height - side / 2, side)]


def _is_among(person: Person, others: list[Person]) -> bool:
    """Whether the pose lies on another's body. A second pose on one body is often upside down, so any bone counts."""
    for other in others:
        starts, ends = other.landmarks.pose[_BONES, :2].transpose(1, 0, 2)
        body = np.linspace(starts, ends, 8).reshape(-1, 2)
        distances = np.linalg.norm(person.landmarks.pose[_LIMB_JOINTS, None, :2] - body, axis=2).min(axis=1)
        if distances.mean() < _SAME_BODY * other.landmarks.size:
            return True
    return False
