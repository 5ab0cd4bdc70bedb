"""What the names of a video's images say: their times or numbers, or that they are no video at all."""

import re
from collections import defaultdict
from datetime import datetime, timezone
from typing import Any

import numpy as np

from edgegcn.errors import InputError

IMAGE = re.compile(r"\.(jpe?g|png|bmp|tiff?|webp)$", re.IGNORECASE)
_TIMESTAMP = re.compile(r"(\d{4})-(\d\d)-(\d\d)[T_ ](\d\d)[-_:](\d\d)[-_:](\d\d)(\.\d+)?")
_ROBOFLOW_HASH = re.compile(r"_[a-z]+\.rf\.[0-9a-f]+$")
_LAST_NUMBER = re.compile(r"(.*?)(\d{1,99})\D*")


def clock_of(images: list[str]) -> dict[str, Any]:
    """The fields of a `Recording` that follow from its images' names, which are given in order.

    Raises `InputError` if the names are not those of one video's frames.
    """
    stems = [_ROBOFLOW_HASH.sub("", IMAGE.sub("", image)) for image in images]
    kinds = {re.sub(r"[\d.]+", "0", stem): image for stem, image in zip(stems, images, strict=True)}
    if len(kinds) > 1:
        raise _not_one_video(*list(kinds.values())[:2])
    stamps = [stamp.groups("0") for stamp in map(_TIMESTAMP.search, stems) if stamp]
    if stamps and len(stamps) == len(images):
        try:
            seconds = [datetime(*map(int, one[:6]), tzinfo=timezone.utc).timestamp() for one in stamps]  # type: ignore[misc,arg-type]
        except ValueError as error:
            raise InputError(f"expected a date and time in each image's name ({error})") from None
        return {"from_images": True, "times": np.array(seconds) - seconds[0] + [float(one[6]) for one in stamps]}
    numbers, videos = [], defaultdict(list)
    for stem, image in zip(stems, images, strict=True):
        if found := _LAST_NUMBER.fullmatch(stem[-200:]):
            numbers.append(float(found[2]))
            videos[found[1]].append((numbers[-1], image))
    # As in take1_001 and take2_001: the count starts again under another name.
    restarts = [frames[0][1] for frames in videos.values() if len(frames) > 2 and frames[0][0] <= 1]
    if len(restarts) == len(videos) > 1:
        raise _not_one_video(*restarts[:2])
    counted = len(numbers) == len(images) and (np.diff(numbers) > 0).all()
    return {"from_images": True, "numbers": np.array(numbers) if counted else None}


def _not_one_video(one: str, other: str) -> InputError:
    return InputError(
        f"the images {one!r} and {other!r} are unrelated stills, or of different videos; "
        "expected the numbered frames of one video"
    )
