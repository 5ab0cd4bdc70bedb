import json
import re
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest

import edgegcn
from edgegcn import storage
from edgegcn.runtime import recognizer as recognizers
from edgegcn.runtime.agreement import compare
from edgegcn.runtime.bundle import CHECK_LOGITS, FORMAT, Bundle
from edgegcn.runtime.recognizer import from_function
from tests.support.samples import raw_clip, reference_logits


@pytest.fixture
def recognizer(bundle):
    return edgegcn.load(bundle, "onnxruntime", max_batch=4, check_input=False)


def test_any_mix_of_lengths_and_persons_comes_back_in_order(recognizer, model):
    clips = [raw_clip(model.config, 1 + seed % 3 // 2, 1 + 7 * seed, seed, gaps=seed % 4 == 1) for seed in range(15)]
    clips[0] = clips[0][0]
    result, expected = recognizer.predict(clips), reference_logits(model, clips)
    np.testing.assert_allclose(result.logits, expected, atol=1e-4)
    np.testing.assert_allclose(
        result.probabilities, np.exp(expected) / np.exp(expected).sum(1, keepdims=True), atol=1e-5
    )
    assert result.labels == [model.config.labels[index] for index in expected.argmax(1)]


@pytest.mark.parametrize("count", [0, 1024, 1030])
def test_any_batch_size(recognizer, model, count):
    clip = raw_clip(model.config)
    expected = reference_logits(model, [clip]).repeat(count, axis=0)
    np.testing.assert_allclose(recognizer.predict(clip for _ in range(count)).logits, expected, atol=1e-4)


def test_an_empty_slot_is_not_computed(recognizer, model):
    shapes, clip = [], raw_clip(model.config, persons=2)
    clip[1] = 0
    np.testing.assert_allclose(recognizer.predict([clip]).logits, reference_logits(model, [clip]), atol=1e-4)
    from_function(recognizer.manifest, lambda clips: shapes.append(clips.shape) or 0).predict([clip])
    assert shapes == [(1, 1, 7, 25, 3)]


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError, edgegcn.BackendError])
def test_what_a_python_network_raises_reaches_the_caller(recognizer, model, error):
    def fail(clips):
        raise error("from the network")

    with pytest.raises(error, match="from the network"):
        from_function(recognizer.manifest, fail).predict([raw_clip(model.config)])
    assert recognizer.predict([raw_clip(model.config)]).labels


def test_a_clip_in_any_memory_layout(recognizer, model):
    clip = raw_clip(model.config, persons=2)
    frozen = np.frombuffer(clip.tobytes(), np.float32).reshape(clip.shape)
    forms = [frozen, np.asfortranarray(clip), clip.astype(">f4"), clip.astype(float), clip.repeat(2, 1)[:, ::2]]
    expected = recognizer.predict([clip]).logits.repeat(len(forms), axis=0)
    np.testing.assert_allclose(recognizer.predict(forms).logits, expected, atol=1e-5)


def test_closing_waits_for_a_call_on_another_thread(recognizer, model):
    began, ended = threading.Event(), []

    def slow(clips):
        began.set()
        time.sleep(0.05)
        return ended.append(True) or 0

    shared = from_function(recognizer.manifest, slow)
    with ThreadPoolExecutor(1) as threads:
        running = threads.submit(shared.predict, [raw_clip(model.config)])
        began.wait()
        shared.close()
        assert ended and running.result().labels


def test_threads_share_a_recognizer(recognizer, model):
    clips = [raw_clip(model.config, seed=seed) for seed in range(16)]
    with ThreadPoolExecutor(4) as threads:
        logits = np.concatenate([result.logits for result in threads.map(recognizer.predict, [[c] for c in clips])])
    np.testing.assert_allclose(logits, reference_logits(model, clips), atol=1e-4)


def test_a_bad_clip_is_named_by_its_place(recognizer, model):
    with pytest.raises(edgegcn.InputError, match=r"clip 1: expected 25 joints"):
        recognizer.predict([raw_clip(model.config), np.ones((4, 17, 3))])
    with pytest.raises(edgegcn.InputError, match=r"pass \[clip\]"):
        recognizer.predict(raw_clip(model.config)[0])


@pytest.mark.parametrize("damage", ["missing", "truncated", "altered"])
def test_every_damaged_file_is_named(bundle_copy, damage):
    for file in sorted(path for path in bundle_copy.rglob("*") if path.is_file()):
        whole = file.read_bytes()
        digit = re.search(rb"[1-8]", whole[len(whole) // 2 :])
        at = len(whole) // 2 + (digit.start() if digit else 0)
        file.unlink()
        if damage != "missing":
            file.write_bytes(whole[:at] + (bytes([whole[at] ^ 1]) + whole[at + 1 :] if damage == "altered" else b""))
        with pytest.raises(edgegcn.StorageError, match=re.escape(file.name)):
            edgegcn.load(bundle_copy)
        file.write_bytes(whole)


def test_a_newer_bundle_asks_for_an_upgrade(bundle_copy):
    manifest = bundle_copy / storage.MANIFEST
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": FORMAT.version + 1}))
    with pytest.raises(edgegcn.StorageError, match="upgrade edgegcn"):
        edgegcn.load(bundle_copy)


def test_a_pass_holds_for_that_bundle_alone(bundle, bundle_copy):
    edgegcn.load(bundle, "onnxruntime")
    manifest = Bundle(bundle_copy).manifest
    (np.fromfile(bundle_copy / CHECK_LOGITS, "<f4") + np.float32(0.003)).tofile(bundle_copy / CHECK_LOGITS)
    storage.seal(bundle_copy, FORMAT, manifest)
    with pytest.raises(edgegcn.VerificationError, match=r"off by 0\.003"):
        edgegcn.load(bundle_copy, "onnxruntime")


def test_a_cache_that_cannot_be_written_is_no_obstacle(bundle, tmp_path):
    (tmp_path / "cache").write_text("a file, where the cache's folder should be")
    assert edgegcn.load(bundle, "onnxruntime").backend == "onnxruntime"


@pytest.mark.parametrize(
    ("logit", "expected", "holds"),
    [(5.019, 5, True), (5.021, 5, False), (100.19, 100, True), (100.21, 100, False), (np.nan, 5, False)],
)
def test_the_allowance_grows_only_past_ordinary_logits(logit, expected, holds):
    assert compare(np.float32([[0, logit]]), np.float32([[0, expected]]), "FP16").holds == holds


def test_ctrl_c_during_a_load_is_not_lost_in_a_callback(bundle):
    """The signal arrives while the library is busy, so Python first notices it as the log callback begins."""
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    load = recognizers._load

    def interrupted(*arguments):
        signal.setitimer(signal.ITIMER_REAL, 0.001)
        return load(*arguments)

    try:
        with mock.patch.object(recognizers, "_load", interrupted), pytest.raises(KeyboardInterrupt):
            edgegcn.load(bundle)
    finally:
        signal.signal(signal.SIGALRM, previous)
