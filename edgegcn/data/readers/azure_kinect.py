"""The JSON of the Azure Kinect Body Tracking SDK's offline_processor, in millimetres."""

from typing import Any

from edgegcn.data.readers.collector import Collector, expecting, floats, in_order, present
from edgegcn.data.recording import Recording

_KIND = "Azure Kinect"


def read_azure_kinect(content: dict[str, Any]) -> Recording:
    poses = Collector()
    frames, numbers = in_order(_KIND, content["frames"], "frame_id")
    for index, frame in enumerate(frames):
        with expecting(_KIND, f"frame {index}"):
            for body in present(frame["bodies"]):
                poses.add(index, floats(body["joint_positions"]), body.get("body_id"))
    with expecting(_KIND, "the file"):
        joints = tuple(map(str, content.get("joint_names", ()))) or None
        timed = all("timestamp_usec" in frame for frame in frames)
        # The device's clock starts when the camera does, and a recording's times start at its first frame.
        times = (
            floats([(one["timestamp_usec"] - frames[0]["timestamp_usec"]) / 1e6 for one in frames]) if timed else None
        )
    return poses.recording(
        len(frames), joints=joints, layouts=("azure-kinect-32",), confidence=False, numbers=numbers, times=times
    )
