"""The first-load check's tolerances, and its memory of a pass."""

import numpy as np
import pytest

import edgegcn
from edgegcn.export.exporter import export
from edgegcn.export.request import Request
from edgegcn.runtime.bundle import CHECK_LOGITS, Bundle
from tests.cpp.idle_bundle import forge
from tests.support.samples import tiny_model


def passes(bundle):
    try:
        edgegcn.load(bundle, "onnxruntime")
    except edgegcn.VerificationError:
        return False
    return True


@pytest.mark.parametrize(("error", "verdict"), [(0.0019, True), (0.0021, False), (np.nan, False), (np.inf, False)])
def test_the_tolerance_in_fp32(bundle_copy, error, verdict):
    logits = Bundle(bundle_copy).check_clips()[1]
    logits[-1, -1] += error * max(1, abs(logits[-1]).max() / 10)
    forge(bundle_copy, CHECK_LOGITS, logits.tobytes())
    assert passes(bundle_copy) == verdict


def test_large_logits_are_allowed_more(tmp_path):
    model = tiny_model(persons=1, widths=(8,), streams=("joint",), fusion_weights=(200.0,))
    export(model, tmp_path / "bundle", Request(("onnxruntime",)))
    logits = Bundle(tmp_path / "bundle").check_clips()[1]
    scale = abs(logits[0]).max() / 10
    assert scale > 2
    for step, verdict in ((0.9, True), (0.2, False)):
        logits[0, 0] += step * scale * 0.002
        forge(tmp_path / "bundle", CHECK_LOGITS, logits.tobytes())
        assert passes(tmp_path / "bundle") == verdict


def test_a_later_load_runs_nothing(fake_gpu, bundle):
    for replays in (True, False):
        fake_gpu.launched.clear()
        edgegcn.load(fake_gpu.install(bundle), "fused").close()
        assert bool(fake_gpu.launched) == replays
