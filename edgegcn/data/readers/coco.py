"""COCO's keypoint JSON, and the list of results in COCO's style that AlphaPose writes."""

from typing import Any

from edgegcn.data.readers.collector import Collector, expecting, floats, present
from edgegcn.data.readers.image_names import clock_of
from edgegcn.data.recording import Recording
from edgegcn.errors import InputError
from edgegcn.skeleton.names import natural


def read_results(entries: list[Any]) -> Recording:
    """An entry a person. An image with nobody in it is not listed."""
    with expecting("AlphaPose", "an entry"):
        images = sorted({str(entry["image_id"]) for entry in present(entries)}, key=natural)
    poses, frames = Collector(), {image: frame for frame, image in enumerate(images)}
    for entry in present(entries):
        with expecting("AlphaPose", f"image {entry['image_id']}"):
            track = entry.get("track_id", entry.get("idx"))
            poses.add(frames[str(entry["image_id"])], floats(entry["keypoints"]).reshape(-1, 3), track)
    return poses.recording(len(images), layouts=("coco-17",), confidence=True, **clock_of(images))


def read_annotations(content: dict[str, Any]) -> Recording:
    """The images, in the order of their names, are the frames. A joint's visibility flag is its confidence."""
    with expecting("COCO", "images"):
        images = sorted(content["images"], key=lambda image: (image.get("frame_id", 0), natural(_name(image))))
        frames = {image["id"]: frame for frame, image in enumerate(images)}
        videos = {str(image.get("video_id", image.get("vid_id"))) for image in images}
    if len(videos) > 1:
        raise InputError(f"the images belong to {len(videos)} videos; expected a file for each")
    with expecting("COCO", "categories"):
        named = {tuple(map(str, one["keypoints"])) for one in content.get("categories", ()) if one.get("keypoints")}
    if len(named) > 1:
        raise InputError("the categories have different keypoints; expected one skeleton")
    poses = Collector()
    for index, entry in enumerate(content["annotations"]):
        with expecting("COCO", f"annotation {index}"):
            if not entry.get("iscrowd"):
                track = entry.get("track_id", entry.get("attributes", {}).get("track_id"))  # CVAT nests it.
                poses.add(frames[entry["image_id"]], floats(entry.get("keypoints")).reshape(-1, 3), track)
    joints = next((names for names in named if not all(map(str.isdecimal, names))), None)
    said = clock_of(list(map(_name, images)))
    return poses.recording(
        len(images), joints=joints, layouts=None if joints else ("coco-17",), confidence=True, **said
    )


def _name(image: dict[str, Any]) -> str:
    return str(image.get("file_name", image["id"]))
