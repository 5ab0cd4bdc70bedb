"""RTMO and Ultralytics exports, as generated models with their inputs and outputs."""

import numpy as np
import onnxruntime
import pytest
from PIL import Image

from edgegcn.errors import StorageError
from edgegcn.video.decoding import Picture
from edgegcn.video.onnx_pose import OnnxPose
from tests.support.videos import POSE, pose_model

PICTURE = Picture(0, Image.new("RGB", (1280, 720), (255, 51, 0)))
OTHER = np.add(POSE, [200, 0, 0])


@pytest.fixture
def inputs(monkeypatch):
    """What each run of a model was given."""
    given, run = [], onnxruntime.InferenceSession.run

    def spy(session, outputs, feed):
        given.append(feed["images"][0])
        return run(session, outputs, feed)

    monkeypatch.setattr(onnxruntime.InferenceSession, "run", spy)
    return given


@pytest.mark.parametrize(("kind", "top"), [("rtmo", 0), ("anchors", 140), ("end-to-end", 140)])
def test_sure_people_come_once_in_the_pictures_pixels(tmp_path, kind, top):
    candidates = [np.add(POSE, [1, 1, 0]), POSE, OTHER, np.add(POSE, [400, 0, 0])]
    found = OnnxPose(pose_model(tmp_path / "m.onnx", kind, candidates, [0.8, 0.9, 0.75, 0.2])).estimate(PICTURE)
    np.testing.assert_allclose(found, (np.stack([POSE, OTHER]) - [0, top, 0]) * [2, 2, 1], atol=1e-3)
    assert OnnxPose(pose_model(tmp_path / "m.onnx", kind, [POSE], [0.1])).estimate(PICTURE).shape == (0, 17, 3)


def test_rtmo_takes_bgr_bytes_in_the_corner(tmp_path, inputs):
    OnnxPose(pose_model(tmp_path / "m.onnx", "rtmo", [POSE], [0.9], (416, 416))).estimate(PICTURE)
    assert inputs[-1].shape == (3, 416, 416)
    assert abs(inputs[-1][:, :234].T - [0, 51, 255]).max() == 0 and (inputs[-1][:, 234:] == 114).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_ultralytics_takes_rgb_shares_in_the_middle(tmp_path, inputs, dtype):
    path = pose_model(tmp_path / "m.onnx", "anchors", [POSE], [0.9], ("h", "w"), dtype, {"imgsz": "[256, 320]"})
    OnnxPose(path).estimate(PICTURE)
    assert inputs[-1].shape == (3, 256, 320)
    assert abs(inputs[-1][:, 38:218].T - [1, 0.2, 0]).max() < 1e-3
    assert abs(inputs[-1][:, np.r_[:38, 218:256]] - 114 / 255).max() < 1e-3


def test_tensorrt_and_cuda_come_first_where_the_build_has_them(tmp_path, monkeypatch):
    asked, session = [], onnxruntime.InferenceSession
    have = ["AzureExecutionProvider", "CPUExecutionProvider", "CUDAExecutionProvider", "TensorrtExecutionProvider"]

    def on_the_cpu(path, options, providers):
        asked.extend(name for name, _ in providers)
        return session(path, options, ["CPUExecutionProvider"])

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: have)
    monkeypatch.setattr(onnxruntime, "InferenceSession", on_the_cpu)
    OnnxPose(pose_model(tmp_path / "m.onnx", "rtmo", [POSE], [0.9]))
    assert asked == ["TensorrtExecutionProvider", "CUDAExecutionProvider", "CPUExecutionProvider"]


def test_another_model_is_refused_by_its_shapes(tmp_path):
    with pytest.raises(StorageError, match=r"17 keypoints, but it gives \[1, 41, 1\]"):
        OnnxPose(pose_model(tmp_path / "m.onnx", "anchors", [POSE[:12]], [0.9]))
    (tmp_path / "m.onnx").write_text("not a model")
    with pytest.raises(StorageError, match="is not an ONNX model"):
        OnnxPose(tmp_path / "m.onnx")
