"""The FP16 graphs, and real engines from TensorRT-RTX, which builds them with no GPU."""

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

from edgegcn.export.lower import lower
from edgegcn.export.onnx_graph import write_onnx
from edgegcn.export.stand_ins import rounding_session
from edgegcn.models.config import PRESETS, from_preset
from edgegcn.models.network import Model
from edgegcn.runtime.backends.tensorrt_build import build_engine, find_library
from edgegcn.runtime.bundle import Bundle
from edgegcn.skeleton.layout import built_in
from tests.support.families import family_model


@pytest.fixture
def rtx():
    pytest.importorskip("tensorrt_rtx")
    return find_library(86, gpu_is_here=False)


def test_the_graphs_are_fp16_and_standard(tensorrt_bundle):
    for name in ("model.onnx", "trunk.onnx"):
        model = onnx.load(tensorrt_bundle / "tensorrt" / name)
        onnx.checker.check_model(model, full_check=True)
        types = {tensor.name: tensor.data_type for tensor in model.graph.initializer}
        assert {node.domain for node in model.graph.node} == {""}
        assert {types[node.input[1]] for node in model.graph.node if node.op_type == "Conv"} == {
            onnx.TensorProto.FLOAT16
        }


def negative_gathers(path):
    """The Gather nodes that take a negative index, found by running the graph with one person."""
    model = onnx.load(path)
    indices = {node.input[1]: node.name for node in model.graph.node if node.op_type.startswith("Gather")}
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in indices)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    (source,) = session.get_inputs()
    values = np.zeros((1, 1, *source.shape[2:]), np.float16 if "16" in source.type else np.float32)
    found = session.run(list(indices), {source.name: values})
    return [node for node, index in zip(indices.values(), found, strict=True) if (index < 0).any()]


def test_no_graph_gathers_at_a_negative_index(tensorrt_bundle):
    for name in ("model.onnx", "trunk.onnx"):
        assert not negative_gathers(tensorrt_bundle / "tensorrt" / name)


def test_the_emulation_rounds_and_overflows_between_operators(tmp_path):
    class ThereAndBack(torch.nn.Module):
        def forward(self, x):
            return ((x.half() + 2048) * 16 / 16 - 2048).float()

    write_onnx(ThereAndBack().eval(), "x", torch.zeros(2, 1), tmp_path / "half.onnx")
    (found,) = rounding_session(tmp_path / "half.onnx").run(None, {"x": torch.tensor([[0.5], [3000]]).numpy()})
    assert found.tolist() == [[0], [float("inf")]]


def test_exporting_the_default_model_leaves_a_real_engine(rtx, command, tmp_path):
    code, out, _ = command("export", "default", "--backend", "tensorrt", "--target", "sm_86", "--out", tmp_path / "b")
    (engine,) = Bundle(tmp_path / "b").artifacts("tensorrt", "engine")
    assert code == 0 and "tensorrt" in out
    assert (engine.file, engine.library) == ("tensorrt/sm_86.engine", rtx.name)
    assert (tmp_path / "b" / engine.file).stat().st_size > (tmp_path / "b" / engine.source).stat().st_size / 2


@pytest.mark.slow
@pytest.mark.parametrize("preset", PRESETS)
def test_an_engine_builds_for_every_preset(rtx, preset, tmp_path):
    config = from_preset(preset, layout=built_in("ntu-25"), labels=["a", "b"], streams=["joint", "distance"])
    assert_an_engine_builds(rtx, Model(config).eval(), tmp_path)


@pytest.mark.parametrize("family", ["paper", "aagcn", "st-gcn++", "as-tem"])
def test_an_engine_builds_for_every_kind_of_layer(rtx, family, tmp_path):
    assert_an_engine_builds(rtx, family_model(family, streams=("joint", "distance")), tmp_path)


def assert_an_engine_builds(rtx, model, tmp_path):
    program = lower(model)
    write_onnx(program.with_half_trunk(), "keypoints", program.example(), tmp_path / "half.onnx")
    assert not negative_gathers(tmp_path / "half.onnx")
    graph = (tmp_path / "half.onnx").read_bytes()
    assert len(build_engine(rtx, graph, 86, 4, model.config.persons)) > len(graph) / 2
