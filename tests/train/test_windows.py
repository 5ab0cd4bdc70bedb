import numpy as np
import pytest

from edgegcn.data.irds import GESTURES
from edgegcn.data.synthetic import gesture
from edgegcn.models.config import from_preset
from edgegcn.models.model_file import load_model
from edgegcn.train.settings import Settings, starting_model
from edgegcn.train.windows import LiveWindows
from tests.support.datasets import INFO, gesture_rows, store
from tests.support.live import HAND, STANDING, acting
from tests.support.samples import reference_logits


def test_a_window_is_labelled_by_its_middle_and_holds_only_the_clips_that_are_learnt(tmp_path):
    lift = np.stack([acting(frame, (1, 59)) for frame in range(60)])
    rows = [(lift[None], 0, "train", "1"), (lift[None] + 50, 1, "train", "1")]
    labels = (*GESTURES, "background")
    config = from_preset("edge", layout=INFO.layout, labels=labels, fps=30, action_seconds=2, background="background")
    keypoints, classes = np.zeros((400, *config.clip_format.shape(1)), np.float32), np.zeros(400, np.int64)
    LiveWindows(store(tmp_path / "data", rows), [0], config).mix_into(
        keypoints, classes, np.zeros(400, np.intp), np.random.default_rng(0)
    )
    hands = keypoints[:, 0, :, HAND, 2]
    seen, lifted = hands.all(axis=1), hands > STANDING[HAND, 2] + 0.25
    acts, idles = seen & (classes == 0), seen & (classes == 9)
    assert keypoints.max() < 5 and acts.sum() > 90 and idles.sum() > 90
    assert lifted[acts, 15:17].any(axis=1).mean() > 0.95
    assert (~lifted[idles, 15:17].all(axis=1) | lifted[idles].all(axis=1)).all()
    assert lifted[idles].any(axis=1).mean() > 0.3


def test_training_for_live_use_adds_a_background_class_that_stillness_gets(command, small, tmp_path):
    assert command(*small("run", "--live", "--epochs", 25, "--validation", 0))[0] == 0
    model = load_model(tmp_path / "run/model.safetensors")
    assert (model.config.labels, model.config.background) == ((*GESTURES, "background"), "background")
    moving = gesture("shoulder_forward_elevation", 23, seed=9)
    still, acts = reference_logits(model, [moving[:1].repeat(23, axis=0), moving]).argmax(1)
    assert still == 9 != acts


def test_a_live_model_fits_its_streams_shares_but_is_no_surer_for_an_easy_subject(command, small, tmp_path):
    assert command(*small("run", "--live", "--epochs", 6))[0] == 0
    first, second = load_model(tmp_path / "run/model.safetensors").config.fusion_weights
    assert first + second == pytest.approx(1) and first != pytest.approx(second)


def test_training_for_live_use_needs_a_frame_rate(command, tmp_path):
    store(tmp_path / "data", gesture_rows(), fps=None)
    code, _, error = command("train", tmp_path / "data", "--live", "--out", tmp_path / "run")
    assert code == 2 and "--fps" in error


def test_a_model_records_how_much_of_a_person_it_usually_saw(tmp_path):
    above_the_hips = np.arange(25)[:, None] < 15
    dataset = store(tmp_path / "data", [(clip * above_the_hips, *rest) for clip, *rest in gesture_rows()])
    assert starting_model(dataset, Settings(model={"streams": ["joint"]}), 0).config.seen_share == pytest.approx(0.6)


def test_a_pause_may_have_steady_or_flickering_confidences(tmp_path):
    random, lift = np.random.default_rng(0), np.stack([acting(frame, (1, 59)) for frame in range(60)])
    scored = np.concatenate([lift, random.uniform(0.5, 1, (60, 25, 1))], axis=2, dtype=np.float32)
    scored[random.random((60, 25)) < 0.02] = 0
    dataset = store(tmp_path / "data", [(scored[None], 0, "train", "1")], confidence=True)
    config = starting_model(dataset, Settings(model={"widths": [8]}), 0, live=True).config
    keypoints, classes = np.zeros((200, *config.clip_format.shape(1)), np.float32), np.zeros(200, np.int64)
    LiveWindows(dataset, [0], config).mix_into(keypoints, classes, np.zeros(200, np.intp), random)
    steps = np.median(np.abs(np.diff(keypoints[classes == 9, 0, :, :, 3], axis=1)), axis=2)
    assert len(steps) > 50 and 0.4 < (steps.min(axis=1) > 0.02).mean() < 0.8
    assert not keypoints[keypoints[..., 3] == 0].any()
