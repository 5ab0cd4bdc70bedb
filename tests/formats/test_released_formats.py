"""What each format version stored still opens. Never regenerate these files: add a folder for a new version."""

from pathlib import Path

import numpy as np
import pytest

import edgegcn
from edgegcn.data.store import Dataset
from edgegcn.models.model_file import load_model
from tests.support.samples import reference_logits

HERE = Path(__file__).parent


@pytest.fixture(params=sorted(HERE.glob("version-*")), ids=lambda path: path.name)
def stored(request):
    return request.param


def clips_of(stored):
    dataset = Dataset(stored / "dataset")
    return [dataset.keypoints(index) for split in ("train", "test") for index in dataset.indices(split)]


def test_the_model_and_bundle_give_the_stored_logits_on_the_dataset(stored):
    clips, expected = clips_of(stored), np.load(stored / "logits.npy")
    np.testing.assert_allclose(reference_logits(load_model(stored / "model.safetensors"), clips), expected, atol=1e-4)
    np.testing.assert_allclose(
        edgegcn.load(stored / "bundle", "onnxruntime").predict(clips).logits, expected, atol=1e-4
    )


def test_the_launch_plan_loads(stored, fake_gpu, unchecked):
    edgegcn.load(fake_gpu.install(stored / "bundle"), "fused").close()
    assert fake_gpu.loaded == ["cubin"] * len(list(stored.rglob("*.cubin")))


def test_a_bundle_without_an_input_check_says_so_at_load(stored, caplog):
    edgegcn.load(stored / "bundle", "onnxruntime", check_input=False)
    assert not caplog.messages
    unchecked = edgegcn.load(stored / "bundle", "onnxruntime").manifest.expectations is None
    assert ("cannot check its input" in caplog.text) == unchecked == (stored.name == "version-1")


def test_early_exit_stops_where_it_did():
    assert load_model(HERE / "version-1/model.safetensors").validation_logits is None
    stored = HERE / "version-2"
    assert load_model(stored / "model.safetensors").validation_logits.shape == (2, 17, 3, 3)
    recognizer = edgegcn.load(stored / "early-exit")
    logits = recognizer.predict(clips_of(stored)).logits
    np.testing.assert_allclose(logits, np.load(stored / "early-exit.npy"), atol=1e-4)
    assert 1 < recognizer.streams_a_clip < 2


def test_recordings_and_live_thresholds_are_whole():
    stored = HERE / "version-3"
    dataset = Dataset(stored / "dataset")
    times, poses = dataset.recording(1)
    for index, interval in zip(dataset.indices("test"), dataset.info.recordings[1].intervals, strict=True):
        during = (interval.start <= times) & (times <= interval.end)
        np.testing.assert_array_equal(poses[:, during], dataset.keypoints(index))
    recognizer = edgegcn.load(stored / "bundle", "onnxruntime")
    assert recognizer.manifest.live == load_model(stored / "model.safetensors").config.live
    assert [action.threshold for action in recognizer.manifest.live.actions.values()] == [0.3, 0.9]
    assert recognizer.live().settings.window == 1


def test_stored_axes_scale_and_paired_frames_are_applied():
    stored = HERE / "version-3"
    logits = edgegcn.load(stored / "converting", "onnxruntime", check_input=False).predict(clips_of(stored)).logits
    np.testing.assert_allclose(logits, np.load(stored / "converting.npy"), atol=1e-4)
