"""The TensorRT back end's buffers, stream and engine cache, against a test double."""

import json
import shutil
import sys
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

import edgegcn
from edgegcn import storage
from edgegcn.export.exporter import export
from edgegcn.export.request import Request
from edgegcn.runtime.bundle import FORMAT, Bundle
from tests.cpp.idle_bundle import forge
from tests.support.fake_tensorrt import FakeTensorRt, FakeTensorRtRtx
from tests.support.samples import fitted_clips, raw_clip, reference_logits, tiny_model


@pytest.fixture
def trt(fake_gpu, tensorrt_bundle, monkeypatch):
    fake_gpu.install(tensorrt_bundle)
    monkeypatch.setitem(sys.modules, "tensorrt", FakeTensorRt(fake_gpu))
    return sys.modules["tensorrt"]


@pytest.mark.parametrize(("sm", "launched"), [(87, ["features", "engine"]), (75, ["engine"])])
def test_one_graph_runs_the_feature_kernel_and_the_engine(trt, fake_gpu, tensorrt_bundle, model, sm, launched):
    fake_gpu.sm = sm
    clips = [raw_clip(model.config, persons, seed=seed) for seed, persons in enumerate((1, 2, 1, 1))]
    with edgegcn.load(tensorrt_bundle) as recognizer:
        assert recognizer.backend == "tensorrt"
        np.testing.assert_allclose(recognizer.predict(clips).logits, reference_logits(model, clips), atol=0.02)
        fake_gpu.calls.clear()
        fake_gpu.launched.clear()
        recognizer.predict(clips[:1])
        assert [name for name, _ in fake_gpu.launched] == launched
        assert set(fake_gpu.calls) == {"cuCtxPushCurrent", "cuGraphLaunch", "cuStreamSynchronize", "cuCtxPopCurrent"}
    assert not trt.contexts


def test_every_graph_is_recorded_at_load_and_other_batches_are_padded(trt, fake_gpu, tmp_path):
    fake_gpu.sm, model = 75, tiny_model(persons=1, widths=(8,))
    export(model, tmp_path / "bundle", Request(("tensorrt",), engine_batch=7))
    clips = [raw_clip(model.config, seed=seed) for seed in range(12)]
    with edgegcn.load(tmp_path / "bundle") as recognizer:
        fake_gpu.calls.clear()
        fake_gpu.launched.clear()
        np.testing.assert_allclose(recognizer.predict(clips).logits, reference_logits(model, clips), atol=0.02)
        assert [shape[0] for _, shape in fake_gpu.launched] == [7, 6] and not fake_gpu.calls["cuStreamBeginCapture"]


def test_tensorrt_rtx_keeps_each_contexts_configuration_alive(trt, fake_gpu, tensorrt_bundle, model, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    monkeypatch.setitem(sys.modules, "tensorrt_rtx", rtx := FakeTensorRtRtx(fake_gpu))
    fake_gpu.sm, clips = 89, [raw_clip(model.config)]
    with edgegcn.load(tensorrt_bundle) as recognizer:
        assert recognizer.software.startswith("tensorrt_rtx 1.7.1")
        np.testing.assert_allclose(recognizer.predict(clips).logits, reference_logits(model, clips), atol=0.02)
        assert len(rtx.configs) == len(rtx.contexts) > 0
    assert not rtx.configs and not rtx.contexts


def test_an_engine_whose_tensors_do_not_fit_their_buffers_is_refused(trt, tensorrt_bundle, tmp_path):
    path, name = shutil.copytree(tensorrt_bundle, tmp_path / "bundle"), "tensorrt/sm_87/plan.json"
    forge(path, name, json.loads((path / name).read_bytes()) | {"scratch": [16]})
    with pytest.raises(edgegcn.BackendError, match="features do not have the size"):
        edgegcn.load(path, "tensorrt")


def test_an_engine_that_cannot_be_cached_still_runs(trt, fake_gpu, tensorrt_bundle, tmp_path, caplog):
    fake_gpu.sm = 75
    (tmp_path / "cache").write_text("a file, where the cache's folder should be")
    edgegcn.load(tensorrt_bundle, "tensorrt").close()
    assert "cannot be cached" in caplog.text


def test_an_interrupted_build_is_an_interrupt_even_under_auto(trt, tensorrt_bundle, monkeypatch):
    monkeypatch.setattr(trt, "_build", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        edgegcn.load(tensorrt_bundle)


@pytest.mark.parametrize("error", ["ImportError", "OSError"])
def test_a_package_that_lacks_a_library_shows_the_real_error(trt, tensorrt_bundle, tmp_path, monkeypatch, error):
    (tmp_path / "tensorrt.py").write_text(f"raise {error}('libnvdla_compiler.so: cannot open shared object file')")
    monkeypatch.delitem(sys.modules, "tensorrt")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(edgegcn.BackendError, match=r"tensorrt cannot be imported \(libnvdla_compiler\.so"):
        edgegcn.load(tensorrt_bundle, "tensorrt")


def test_an_engine_is_built_once_and_again_when_stale_or_damaged(trt, fake_gpu, tensorrt_bundle, tmp_path):
    def builds():
        before = len(trt.built)
        edgegcn.load(tensorrt_bundle, "tensorrt").close()
        return len(trt.built) - before

    fake_gpu.sm = 75
    assert (builds(), builds()) == (1, 0)
    (cached,) = (tmp_path / "cache/edgegcn/engines").iterdir()
    cached.write_bytes(cached.read_bytes()[1:])
    assert (builds(), builds()) == (1, 0)
    trt.epoch += 1
    assert (builds(), builds()) == (1, 0)
    trt.__version__ = "10.16.2"
    assert (builds(), builds()) == (1, 0)


def test_an_engine_that_was_built_at_export_is_used(trt, fake_gpu, tmp_path):
    fake_gpu.sm = 75
    report = export(tiny_model(persons=1, widths=(8,)), tmp_path / "bundle", Request(("tensorrt",)))
    assert [row.ran_on for row in report.measurements] == ["Fake GPU (sm_75)"]
    edgegcn.load(tmp_path / "bundle").close()
    assert trt.built == ["keypoints"] and not (tmp_path / "cache/edgegcn/engines").exists()


def test_a_wrong_engine_is_refused(trt, fake_gpu, tensorrt_bundle):
    fake_gpu.skipped_kernel = "features"
    with pytest.raises(edgegcn.VerificationError, match="tensorrt on Fake GPU"):
        edgegcn.load(tensorrt_bundle, "tensorrt")


def test_an_old_or_missing_library_is_named(trt, tensorrt_bundle):
    trt.__version__ = "8.6.2"
    with pytest.raises(edgegcn.BackendError, match=r"8\.6\.2 is older than 10\.3, and tensorrt_rtx"):
        edgegcn.load(tensorrt_bundle, "tensorrt")


def test_early_exit_keeps_an_engine_for_each_stage_and_batch_size(trt, fake_gpu, early_exit, tmp_path):
    model, clips = early_exit.model, early_exit.clips[:8]
    fake_gpu.sm, fitted = 75, fitted_clips(model, early_exit.clips)
    export(model, tmp_path / "bundle", Request(("tensorrt",), ("sm_75",), 1, early_exit=0.95), fitted)
    manifest = Bundle(tmp_path / "bundle").manifest
    graphs = tuple(artifact for artifact in manifest.artifacts if artifact.kind != "engine")
    expected = edgegcn.load(early_exit.bundle, "onnxruntime").predict(clips).labels
    for batch in (1, 4):
        storage.seal(tmp_path / "bundle", FORMAT, replace(manifest, artifacts=graphs, engine_batch=batch))
        with edgegcn.load(tmp_path / "bundle", "tensorrt") as recognizer:
            assert recognizer.predict(clips).labels == expected
