"""The JSON of MMPose's demos and its inferencer."""

from typing import Any

from edgegcn.data.readers.collector import Collector, expecting, floats, in_order, present, with_scores
from edgegcn.data.recording import Recording
from edgegcn.skeleton.layout import built_in

_LAYOUTS = {"coco": "coco-17", "h36m": "h36m-17"}


def read_mmpose(content: dict[str, Any]) -> Recording:
    frames = content["instance_info"]
    if frames and isinstance(frames[0], dict) and "keypoints" in frames[0]:
        frames = [{"instances": frames}]  # A single image.
    poses, scored = Collector(), False
    frames, numbers = in_order("MMPose", frames, "frame_id")
    for index, frame in enumerate(frames):
        with expecting("MMPose", f"frame {index if numbers is None else int(numbers[index])}"):
            for person in present(frame["instances"]):
                points, scores = person["keypoints"], person.get("keypoint_scores")
                scored |= scores is not None
                poses.add(
                    index, floats(points) if scores is None else with_scores(points, scores), person.get("track_id")
                )
    with expecting("MMPose", "meta_info"):
        about = content.get("meta_info", {})
        names = about.get("keypoint_id2name", {})
        joints = tuple(str(names[str(joint)]) for joint in range(len(names)))
        # By the data set first: MMPose calls Human3.6M's ankles feet.
        if (layout := _LAYOUTS.get(about.get("dataset_name"))) is not None:
            joints = tuple(built_in(layout).joints)
    layouts = None if joints else ("coco-17", "h36m-17", "hand-21")
    return poses.recording(len(frames), joints=joints or None, layouts=layouts, confidence=scored, numbers=numbers)
