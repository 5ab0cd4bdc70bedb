from importlib.util import find_spec

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from onnxruntime import quantization

from benchmarks.peers import import_openvino
from edgegcn.export.cpu_graph import trunk
from edgegcn.export.lower import lower
from edgegcn.export.writers.onnxruntime import write_graph
from edgegcn.models.config import ATTENTION, STREAMS
from tests.support.samples import raw_clip, tiny_model

LITE = {"joint_width": 6, "widths": (10, 10, 10), "strides": (2, 1, 2)}
EVERY_LAYER = {"graph": "masked", "actional_width": 8, "temporal_extension": True, "attention": ATTENTION}
FLAT = {"layout": "coco-17", "dimensions": 2}


def onnx_runtime(path):
    session = onnxruntime.InferenceSession(path)
    return lambda clips: session.run(None, {"keypoints": clips})[0]


def openvino(path, precision="f32"):
    if not find_spec("openvino"):
        pytest.skip("needs OpenVINO")
    compiled = import_openvino().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": precision})
    return lambda clips: compiled(clips)[0]


def assert_is_the_model(model, runtime, path):
    """On a whole clip, one with gaps, one whose first person comes late, and one with nobody in it."""
    config = model.config
    write_graph(lower(model), path)
    onnx.checker.check_model(path, full_check=True)
    nodes = onnx.load(path).graph.node
    assert {node.domain for node in nodes} == {""}
    assert not any(attribute.HasField("g") for node in nodes for attribute in node.attribute)

    clips = np.stack([raw_clip(config, config.persons, config.frames, seed, gaps=seed == 1) for seed in range(5)])
    clips[2, 0, :2] = clips[3] = 0
    if config.normalisation == "box":
        clips[4, ..., :2] *= 100
    run = runtime(path)
    for persons in range(config.persons, 0, -1):
        clips[:, persons:] = 0
        with torch.no_grad():
            expected = model(torch.from_numpy(clips))
        np.testing.assert_allclose(run(clips[:, :persons].copy()), expected, atol=2e-4, rtol=2e-4)


@pytest.mark.parametrize("runtime", [onnx_runtime, openvino])
@pytest.mark.parametrize(
    "settings",
    [
        LITE | {"streams": tuple(STREAMS), "persons": 3, "confidence": True},
        LITE | FLAT | {"persons": 1, "streams": ("distance", "bone-velocity"), "preprocess": "extent"},
        LITE | {"layout": "openpose-18", "preprocess": "extent"},
        LITE | {"streams": tuple(STREAMS), "preprocess": "none", "confidence": True},
        LITE | FLAT | {"preprocess": "pyskl", "confidence": True},
        LITE | FLAT | {"preprocess": "pyskl", "image_size": (4, 3)},
        {"preprocess": "2s-agcn", "streams": ("joint", "distance", "bone", "bone-velocity"), "widths": (20, 24)},
        {"preprocess": "pyskl", "graph": "tanh", "temporal": "multi-scale", "widths": (20, 20), "persons": 1},
        EVERY_LAYER | {"frames": 53, "streams": ("joint", "bone", "distance")},
    ],
)
def test_the_graph_is_flat_and_standard_and_gives_the_models_logits(tmp_path, settings, runtime):
    assert_is_the_model(tiny_model(**settings), runtime, tmp_path / "model.onnx")


@pytest.mark.parametrize("runtime", [onnx_runtime, openvino])
@pytest.mark.parametrize("settings", [{}, EVERY_LAYER])
def test_a_large_model_takes_one_stream_at_a_time(tmp_path, monkeypatch, settings, runtime):
    monkeypatch.setattr(trunk, "CACHED_FLOATS", 0)
    assert_is_the_model(tiny_model(**settings), runtime, tmp_path / "model.onnx")


def test_bf16_spares_the_features(tmp_path):
    """A person far from the origin moves by less than BF16 can tell apart."""
    model, path = tiny_model(**LITE, streams=tuple(STREAMS)), tmp_path / "model.onnx"
    write_graph(lower(model), path)
    near = raw_clip(model.config, 2, model.config.frames)[None]
    run = openvino(path, "bf16")
    np.testing.assert_allclose(run(near + 500), run(near), atol=0.1)


@pytest.mark.parametrize("settings", [LITE, {}])
def test_onnx_runtime_quantises_every_convolution(tmp_path, settings):
    model, path, out = tiny_model(**settings), tmp_path / "model.onnx", tmp_path / "int8.onnx"
    write_graph(lower(model), path)
    clips = np.stack([raw_clip(model.config, 2, model.config.frames, seed) for seed in range(8)])

    class Clips(quantization.CalibrationDataReader):
        batches = iter([{"keypoints": clips}])

        def get_next(self):
            return next(self.batches, None)

    form = {"quant_format": quantization.QuantFormat.QOperator, "activation_type": quantization.QuantType.QUInt8}
    quantization.quantize_static(path, out, Clips(), op_types_to_quantize=["Conv"], reduce_range=True, **form)
    before, after = ([node.op_type for node in onnx.load(file).graph.node] for file in (path, out))
    assert after.count("QLinearConv") == before.count("Conv") > 0
    exact, rounded = (onnx_runtime(file)(clips) for file in (path, out))
    assert np.abs(rounded - exact).max() < 0.1 * np.abs(exact).max()
