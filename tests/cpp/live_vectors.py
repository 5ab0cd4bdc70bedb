"""A bundle that reacts to every keypoint, and streams in the form that the replay program reads."""

import math

import numpy as np
import onnx
from onnx import helper, numpy_helper

from edgegcn import storage
from edgegcn.runtime import bundle
from tests.cpp.idle_bundle import LABELS
from tests.runtime.live.vectors import weights_of


def write_linear_bundle(path, clip, **manifest):
    """Its logits are a random projection of the whole window, so a wrong value anywhere in it shows in the scores."""
    size, weights = math.prod(clip.shape(clip.persons)), weights_of(clip, len(LABELS))
    graph = helper.make_graph(
        [
            helper.make_node("ReduceSum", ["keypoints", "persons"], ["summed"]),
            helper.make_node("Flatten", ["summed"], ["flat"]),
            helper.make_node("MatMul", ["flat", "w"], ["logits"]),
        ],
        "linear",
        [helper.make_tensor_value_info("keypoints", onnx.TensorProto.FLOAT, ["batch", "slots", *clip.shape(1)[1:]])],
        [helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, ["batch", len(LABELS)])],
        [numpy_helper.from_array(weights, "w"), numpy_helper.from_array(np.int64([1]), "persons")],
    )
    (path / "check").mkdir(parents=True)
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 18)]), path / "model.onnx")
    (path / bundle.CHECK_KEYPOINTS).write_bytes(bytes(4 * size))
    (path / bundle.CHECK_LOGITS).write_bytes(bytes(4 * clip.persons * len(LABELS)))
    artifacts = (bundle.Artifact("onnxruntime", "graph", "model.onnx"),)
    storage.seal(path, bundle.FORMAT, bundle.Manifest(clip, LABELS, ("joint",), 20.0, "", 1, 16, artifacts, **manifest))


def packed(pushes):
    """As programs/live_replay.cpp reads them."""
    parts = []
    for time, people in pushes:
        parts += [[time, len(people)], *([track, len(pose), *pose.ravel()] for track, pose in people.items())]
    return np.concatenate([np.empty(0), *parts]).tobytes()
