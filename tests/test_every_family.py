"""Every family on every back end, held to the FP32 model."""

import functools
import sys

import numpy as np
import pytest

import edgegcn
from edgegcn.export.exporter import export
from edgegcn.export.request import Request
from tests.support.fake_tensorrt import FakeTensorRt
from tests.support.families import FAMILIES, family_model
from tests.support.samples import raw_clip, reference_logits, tiny_model

PRECISIONS = {"fused": "FP16", "tensorrt": "FP16", "onnxruntime": "FP32", "torchscript": "FP32"}
OTHERS = {"extent": functools.partial(tiny_model, preprocess="extent", widths=(8,))}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    @functools.cache
    def make(family, target):
        model = OTHERS[family]() if family in OTHERS else family_model(family)
        path = tmp_path_factory.mktemp("family") / "bundle"
        export(model, path, Request(tuple(PRECISIONS), (target,)))
        return model, path

    return make


def assert_agrees(model, recognizer, backend):
    clips = [raw_clip(model.config, 1, 20), raw_clip(model.config, 2, 5, seed=1, gaps=True)]
    tolerance = {"FP32": 0.002, "FP16": 0.02}[PRECISIONS[backend]]
    np.testing.assert_allclose(recognizer.predict(clips).logits, reference_logits(model, clips), atol=tolerance, rtol=0)


@pytest.mark.parametrize("backend", PRECISIONS)
@pytest.mark.parametrize("family", [*FAMILIES, *OTHERS])
def test_without_a_gpu(exported, fake_driver, request, monkeypatch, unchecked, family, backend):
    if fake_driver is None:
        pytest.skip("a real driver is loaded")
    model, path = exported(family, "jetson-orin")
    gpu = request.getfixturevalue("fake_gpu")
    monkeypatch.setitem(sys.modules, "tensorrt", FakeTensorRt(gpu))
    with edgegcn.load(gpu.install(path), backend) as recognizer:
        assert_agrees(model, recognizer, backend)


@pytest.mark.gpu
@pytest.mark.parametrize("backend", PRECISIONS)
@pytest.mark.parametrize("family", [*FAMILIES, *OTHERS])
def test_on_a_gpu(exported, family, backend):
    model, path = exported(family, "host")
    try:
        recognizer = edgegcn.load(path, backend)
    except edgegcn.errors.UnavailableError as error:
        pytest.skip(str(error))
    assert_agrees(model, recognizer, backend)
