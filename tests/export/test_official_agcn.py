"""The trained 2s-AGCN checkpoints, from raw clips to the official code's logits.

Their second person slot was empty throughout training, so its batch norm multiplies a real person by 316. The four
two-person clips then have logits near 1,000, where FP16's spacing is 0.5: they are held to a relative limit.
"""

import numpy as np
import pytest

import edgegcn
from edgegcn.export.lower import lower
from edgegcn.export.onnx_graph import write_onnx
from edgegcn.export.stand_ins import RoundedGraph, RoundedOps
from edgegcn.skeleton.clips import fit_clip
from tests.support.launching import Emulator
from tests.support.samples import one_at_a_time
from tests.support.shared_data import agcn_cases

ONE_PERSON = 20


def assert_official(logits, rows, absolute, relative):
    expected = agcn_cases()[1][rows]
    errors = np.abs(logits - expected).max(axis=1)
    print("largest logit errors:", dict(zip(rows, errors.tolist(), strict=True)))
    assert (errors <= np.where(np.array(rows) < ONE_PERSON, absolute, relative * np.abs(expected).max(axis=1))).all()
    assert (logits.argmax(1) == expected.argmax(1))[np.array(rows) < ONE_PERSON].all()


def some_or_all(rows):
    return [pytest.param(rows, id="some"), pytest.param(list(range(24)), id="all", marks=pytest.mark.slow)]


def fitted(model, rows):
    return [fit_clip(agcn_cases()[0][row], model.config.clip_format) for row in rows]


@pytest.mark.parametrize("rows", some_or_all(list(range(0, 24, 3))))
@pytest.mark.parametrize("backend", ["onnxruntime", "torchscript"])
def test_fp32(agcn_bundle, backend, rows):
    logits = edgegcn.load(agcn_bundle, backend).predict([agcn_cases()[0][row] for row in rows]).logits
    assert_official(logits, rows, 0.002, 5e-5)


@pytest.mark.gpu
def test_fp16_on_a_gpu(agcn_bundle):
    logits = edgegcn.load(agcn_bundle, "fused").predict(agcn_cases()[0]).logits
    assert_official(logits, list(range(24)), 0.02, 0.02)


@pytest.mark.parametrize("rows", some_or_all([0, 5, 21]))
def test_fp16_simulated(agcn, rows):
    assert_official(one_at_a_time(RoundedOps(lower(agcn)), fitted(agcn, rows)), rows, 0.02, 0.02)


@pytest.mark.parametrize("rows", some_or_all([0, 5, 21]))
def test_the_fp16_onnx_graph(agcn, tmp_path, rows):
    program = lower(agcn)
    write_onnx(program.with_half_trunk(), "keypoints", program.example(), tmp_path / "half.onnx")
    assert_official(one_at_a_time(RoundedGraph(program, tmp_path / "half.onnx"), fitted(agcn, rows)), rows, 0.02, 0.02)


@pytest.mark.slow
@pytest.mark.parametrize(("sm", "rows"), [(87, [0]), (90, [5]), (87, [21])])
def test_fp16_on_the_compiled_kernels(agcn, sm, rows):
    assert_official(Emulator(sm).logits(agcn, fitted(agcn, rows)), rows, 0.02, 0.02)
