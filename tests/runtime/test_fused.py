"""The fused back end, from the launch list that a GPU gets."""

import json
import logging
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import edgegcn
from edgegcn import storage
from edgegcn.export.exporter import export
from edgegcn.export.request import Request, host_architecture
from edgegcn.models.model_file import load_model
from edgegcn.runtime.bundle import FORMAT, Bundle
from tests.support.samples import raw_clip, reference_logits, tiny_model
from tests.support.shared_data import irds


def test_the_whole_plan_matches_the_model(on_gpu, bundle, model):
    shapes = [(1, 3, False), (2, 40, False), (1, 7, True), (1, 1, False), (2, 9, True)]
    clips = [raw_clip(model.config, persons, frames, seed, gaps) for seed, (persons, frames, gaps) in enumerate(shapes)]
    with edgegcn.load(on_gpu(bundle), max_batch=2) as recognizer:
        assert recognizer.backend == "fused"
        np.testing.assert_allclose(recognizer.predict(clips).logits, reference_logits(model, clips), atol=0.01)


@pytest.mark.slow
def test_the_default_model_on_a_real_clip(request, tmp_path, unchecked):
    model, (clips, gestures, _) = load_model("default"), irds()
    export(model, tmp_path / "bundle", Request(("fused",), ("host", "jetson-orin")))
    if host_architecture() is None:
        request.getfixturevalue("fake_gpu").install(tmp_path / "bundle")
    with edgegcn.load(tmp_path / "bundle") as recognizer:
        result = recognizer.predict(clips[:1])
    assert result.labels == [model.config.labels[gestures[0]]]
    np.testing.assert_allclose(result.logits, reference_logits(model, clips[:1]), atol=0.02, rtol=0)


def test_a_clip_gives_the_same_bits_on_every_run_and_in_any_batch(on_gpu, bundle, model, unchecked):
    clip, other = raw_clip(model.config), raw_clip(model.config, seed=1)
    with edgegcn.load(on_gpu(bundle), "fused") as recognizer, ThreadPoolExecutor(2) as threads:
        alone, beside = threads.map(recognizer.predict, [[clip], [other, clip]])
        assert alone.logits[0].tobytes() == beside.logits[1].tobytes() == recognizer.predict([clip]).logits.tobytes()
        assert alone.logits[0].tobytes() != beside.logits[0].tobytes()


def test_a_call_is_one_graph_launch_and_allocates_nothing(fake_gpu, bundle, model, unchecked):
    with edgegcn.load(fake_gpu.install(bundle), "fused") as recognizer:
        at_load = fake_gpu.calls.copy()
        recognizer.predict([raw_clip(model.config)])
        assert not {"cuMemAlloc", "cuMemHostAlloc"} & set(fake_gpu.calls - at_load)
        fake_gpu.calls.clear()
        recognizer.predict([raw_clip(model.config, seed=1)])
        assert fake_gpu.calls == {
            "cuCtxPushCurrent": 1,
            "cuGraphLaunch": 1,
            "cuStreamSynchronize": 1,
            "cuCtxPopCurrent": 1,
        }


def test_graphs_are_built_from_nodes_and_never_recorded(fake_gpu, bundle, model, unchecked):
    """Recording would fail whenever a pose estimator on another thread synchronised the device."""
    with edgegcn.load(fake_gpu.install(bundle), "fused") as recognizer:
        recognizer.predict([raw_clip(model.config)])
    assert fake_gpu.calls["cuGraphAddKernelNode"] and not fake_gpu.calls["cuStreamBeginCapture"]


def test_an_integrated_gpu_copies_nothing_and_spinning_polls(fake_gpu, bundle, model, unchecked):
    fake_gpu.attributes[18], clips = 1, [raw_clip(model.config)]
    with edgegcn.load(fake_gpu.install(bundle), "fused", spin=True) as recognizer:
        fake_gpu.calls.clear()
        np.testing.assert_allclose(recognizer.predict(clips).logits, reference_logits(model, clips), atol=0.01)
        assert fake_gpu.calls["cuStreamQuery"] > 1 and not fake_gpu.calls["cuStreamSynchronize"]
        assert not [name for name in fake_gpu.calls if "Memcpy" in name]


def test_a_plan_that_needs_too_much_shared_memory_is_not_chosen(fake_gpu, bundle):
    fake_gpu.shared_bytes = 16
    with pytest.raises(edgegcn.BackendError, match="kernels are for sm_87"):
        edgegcn.load(bundle, "fused")


def test_an_empty_slot_launches_no_blocks(fake_gpu, bundle, model, unchecked):
    def blocks(clip):
        fake_gpu.launched.clear()
        recognizer.predict([clip])
        return sum(np.prod(grid) for name, grid in fake_gpu.launched if name != "fuse")

    pair = raw_clip(model.config, persons=2)
    with edgegcn.load(fake_gpu.install(bundle), "fused") as recognizer:
        assert blocks(pair) == 2 * blocks(pair * np.float32([1, 0])[:, None, None, None])


def test_a_gpu_that_computes_wrongly_is_refused(fake_gpu, bundle, caplog):
    fake_gpu.skipped_kernel = "similarity"
    with pytest.raises(edgegcn.VerificationError, match=r"fused on Fake GPU .* disagrees"):
        edgegcn.load(fake_gpu.install(bundle), "fused")
    with caplog.at_level(logging.WARNING):
        assert edgegcn.load(bundle).backend == "onnxruntime"
    assert "skipped fused" in caplog.text


def test_ptx_stands_in_for_a_cubin_that_the_driver_refuses(fake_gpu, bundle, unchecked):
    fake_gpu.refuses_cubins = True
    edgegcn.load(fake_gpu.install(bundle), "fused").close()
    assert set(fake_gpu.loaded) == {"ptx"}


@pytest.mark.parametrize(("sm", "form"), [(87, "cubin"), (90, "ptx")])
def test_a_newer_gpu_compiles_the_ptx(fake_gpu, bundle, unchecked, sm, form):
    fake_gpu.sm = sm
    edgegcn.load(fake_gpu.install(bundle), "fused").close()
    assert set(fake_gpu.loaded) == {form}


def test_architectures_with_different_launches_share_their_weights(fake_gpu, tmp_path, unchecked):
    model, fake_gpu.sm = tiny_model(widths=(8,), streams=("joint",)), 75
    export(model, tmp_path / "both", Request(("fused",), ("sm_87", "sm_90")))
    clips = [raw_clip(model.config)]
    for fake_gpu.sm, launches in ((87, 6), (90, 7)):
        fake_gpu.launched.clear()
        with edgegcn.load(fake_gpu.install(tmp_path / "both")) as recognizer:
            np.testing.assert_allclose(recognizer.predict(clips).logits, reference_logits(model, clips), atol=0.01)
        assert len(fake_gpu.launched) == launches


@pytest.mark.parametrize(("sm", "advice"), [(86, "--target sm_86"), (75, "sm_80 or later")])
def test_an_older_gpu_is_told_what_to_export(fake_gpu, bundle, sm, advice):
    fake_gpu.sm = sm
    with pytest.raises(edgegcn.BackendError, match=f"kernels are for sm_87, but Fake GPU is sm_{sm}: .*{advice}"):
        edgegcn.load(bundle, "fused")


def test_a_plan_that_contradicts_itself_is_refused(fake_gpu, bundle_copy):
    manifest, path = Bundle(bundle_copy).manifest, bundle_copy / "fused/sm_87/plan.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"scratch": []}))
    storage.seal(bundle_copy, FORMAT, manifest)
    with pytest.raises(edgegcn.StorageError, match=r"plan\.json is damaged: \$\.launches\[0\]"):
        edgegcn.load(bundle_copy)


def test_running_out_of_memory_at_load_leaks_nothing(fake_gpu, bundle):
    fake_gpu.memory_left = 500_000
    with pytest.raises(edgegcn.BackendError, match="OUT_OF_MEMORY"):
        edgegcn.load(fake_gpu.install(bundle), "fused")


def test_a_closed_recognizer_says_so(fake_gpu, bundle, model, unchecked):
    recognizer = edgegcn.load(fake_gpu.install(bundle), "fused")
    recognizer.close()
    assert not fake_gpu.live
    with pytest.raises(edgegcn.BackendError, match="closed"):
        recognizer.predict([raw_clip(model.config)])


@pytest.fixture(scope="module")
def unnormalised(tmp_path_factory):
    model, path = tiny_model(preprocess="none", persons=1, widths=(8,), frames=3), tmp_path_factory.mktemp("raw")
    export(model, path, Request(("fused",), ("host", "jetson-orin")))
    return model, path


def test_fp16_overflow_is_an_error_and_not_a_label(on_gpu, unnormalised, unchecked):
    model, path = unnormalised
    clips = [raw_clip(model.config), 1e6 * raw_clip(model.config)]
    refused = pytest.raises(edgegcn.InputError, match="clip 1: it overflows FP16")
    with edgegcn.load(on_gpu(path), check_input=False) as recognizer, refused:
        recognizer.predict(clips)
    with edgegcn.load(on_gpu(path)) as recognizer:
        result = recognizer.predict(clips)
    assert result.doubts[1] == "units" and not result.logits[1].any() and np.isfinite(result.probabilities).all()


def test_no_relu_or_softmax_hides_an_overflow(on_gpu, unnormalised, unchecked):
    """One wild coordinate passes the input check. From well within FP16 to far beyond it, it is exact or refused."""
    (model, path), outcomes = unnormalised, set()
    with edgegcn.load(on_gpu(path)) as recognizer:
        for value in (1e2, 3e3, -1e4, 3e4, -1e5, 1e9):
            clip = raw_clip(model.config, frames=3)
            clip[0, 1, 4, 0] = value
            try:
                logits, expected = recognizer.predict([clip]).logits, reference_logits(model, [clip])
            except edgegcn.InputError as error:
                outcomes.add(error.reason[:17])
            else:
                np.testing.assert_allclose(logits, expected, rtol=0, atol=0.02 * max(1, abs(expected).max()))
                outcomes.add("exact")
    assert outcomes == {"exact", "it overflows FP16"}


def test_a_track_that_overflows_is_marked_and_logged(on_gpu, unnormalised, unchecked, caplog):
    model, path = unnormalised
    with edgegcn.load(on_gpu(path), check_input=False) as recognizer:
        live = recognizer.live()
        for frame, pose in enumerate(raw_clip(model.config, frames=6)[0]):
            update = live.push(frame / 5, {"sound": pose, "huge": 1e6 * pose})
    assert update.doubts == {"huge": "overflow"} and update.scores.sum(axis=1).round(6).tolist() == [1, 0]
    assert "track 'huge' is in doubt: it overflows" in caplog.text
