import numpy as np
import pytest

from edgegcn.data.irds import GESTURES
from edgegcn.data.store import Dataset
from edgegcn.data.synthetic import gesture
from edgegcn.models.model_file import load_model
from edgegcn.train.recipe import recipe_for
from edgegcn.train.settings import Settings, starting_model
from edgegcn.train.unknown_motion import UnknownMotion
from edgegcn.train.windows import LiveWindows
from tests.support.datasets import INFO, gesture_rows, store
from tests.support.live import FOOT, HAND, STANDING, acting
from tests.support.samples import reference_logits


def windows_of(dataset, indices, count=400, **model):
    """The configuration, then each window's keypoints and label."""
    config = starting_model(dataset, Settings(model={"widths": [8], "action_seconds": 2.0} | model), 0, True).config
    keypoints = np.zeros((count, *config.clip_format.shape(config.persons)), np.float32)
    batch = np.resize(indices, count)
    labels = np.array([dataset.info.clips[index].label for index in batch])
    LiveWindows(dataset, indices, config).mix_into(keypoints, labels, batch, np.random.default_rng(0))
    is_window = keypoints.any(axis=(1, 2, 3, 4))
    return config, keypoints[is_window], labels[is_window]


def lifted_at_the_moment(config, keypoints):
    moment = round((1 - config.live.lookahead) * (config.frames - 1))
    return (keypoints[:, 0, moment - 1 : moment + 2, HAND, 2] > STANDING[HAND, 2] + 0.25).any(axis=1)


def test_a_window_is_labelled_by_a_moment_near_its_end_and_holds_only_the_clips_that_are_learnt(tmp_path):
    lift = np.stack([acting(frame, (10, 50)) for frame in range(60)])
    dataset = store(tmp_path / "data", [(lift[None], 0, "train", "1"), (lift[None] + 50, 1, "train", "1")])
    config, keypoints, labels = windows_of(dataset, [0])
    lifted = lifted_at_the_moment(config, keypoints)
    assert config.live.actions[GESTURES[0]].returns and keypoints.max() < 10 and (labels == 0).sum() > 90
    assert lifted[labels == 0].mean() > 0.95 and lifted[labels == 9].mean() < 0.3


def test_a_recording_teaches_its_gaps_and_not_its_held_out_actions(command, tmp_path):
    """The foot moves only in a gap, and the hand goes further in the second action than in the first."""
    times = np.arange(300) / 15
    poses = [acting(time, (3, 5), (15, 17), reach=0.5 + (time > 10)) for time in times]
    for pose, time in zip(poses, times, strict=True):
        pose[FOOT, 2] += 3 * (8 < time < 11)
    header = ",".join(["time", *(f"{axis}{joint}" for joint in range(25) for axis in "xyz")])
    np.savetxt(tmp_path / "day.csv", np.c_[times, np.reshape(poses, (300, -1))], "%g", ",", header=header, comments="")
    (tmp_path / "actions.csv").write_text("file,label,start,end,split\nday.csv,a,3,5,train\nday.csv,b,15,17,train\n")
    command("data", "convert", tmp_path / "actions.csv", "--layout", "ntu-25", "--out", tmp_path / "data")
    dataset = Dataset(tmp_path / "data")
    config, keypoints, labels = windows_of(dataset, [0])
    kicks = keypoints[:, 0, -8, FOOT, 2] > 4.9
    assert recipe_for("lite", dataset.info).live and set(labels) == {0, 2}
    assert kicks.sum() > 10 and set(labels[kicks]) == {2}
    assert lifted_at_the_moment(config, keypoints)[labels == 0].mean() > 0.9


def test_an_action_between_two_people_is_learnt_with_both(tmp_path):
    lift = np.stack([acting(frame, (10, 50)) for frame in range(60)])
    pair = np.stack([lift, lift + np.float32([1.6, 0, 0])])
    dataset = store(tmp_path / "data", [(pair, 0, "train", "1"), (lift[None], 1, "train", "1")])
    config, keypoints, labels = windows_of(dataset, [0, 1], 100)
    assert [config.live.actions[label].persons for label in GESTURES[:2]] == [2, 1]
    assert config.live.settings["pair_distance"] == pytest.approx(1.25, abs=0.01)
    assert keypoints[labels == 0, 1].any(axis=(1, 2, 3)).all() and not keypoints[labels == 1, 1].any()


def test_legs_are_hidden_unless_they_carry_the_action(tmp_path):
    clips = [np.stack([acting(frame, (1, 59), joint=joint) for frame in range(60)]) for joint in (HAND, FOOT)]
    dataset = store(tmp_path / "data", [(clip[None], label, "train", "1") for label, clip in enumerate(clips)])
    _, keypoints, labels = windows_of(dataset, [0, 1], 600)
    legless = ~keypoints[:, 0, :, [13, 14, 15, 17, 18, 19]].any(axis=(0, 2, 3))
    assert (labels[legless] == 0).sum() > 2 * (labels[legless] == 1).sum() and (labels[legless] == 9).any()


def test_unknown_movement_keeps_the_bones_and_the_missing_joints():
    still = np.tile(gesture("side_tap_left", 2)[0], (16, 1, 1))
    still[:, 24] = 0
    moved = UnknownMotion(INFO.layout, 3)(still, np.random.default_rng(0))
    lengths = [np.linalg.norm(one - one[:, INFO.layout.bone_parents], axis=2)[:, :23] for one in (still, moved)]
    np.testing.assert_allclose(*lengths, atol=1e-5)
    assert moved.std(axis=0).max() > 0.05 and not moved[:, 24].any()


def test_a_model_of_trimmed_clips_is_unsure_of_unknown_movement(command, small, tmp_path):
    random, still = np.random.default_rng(0), gesture("side_tap_left", 2, seed=9)[:1].repeat(23, axis=0)
    moved = [UnknownMotion(INFO.layout, 3)(still, random) for _ in range(50)]
    assert command(*small("run", "--epochs", 40, "--batch", 18, "--validation", 0))[0] == 0
    model = load_model(tmp_path / "run/model.safetensors")
    known = [gesture(label, 23, seed=9) for label in GESTURES]
    unknown, own = (softmax(reference_logits(model, clips)).max(1) for clips in (moved, known))
    assert np.quantile(unknown, 0.9) < 0.5 < np.median(own)


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum(1, keepdims=True)


def test_training_for_live_use_adds_a_background_class_that_stillness_gets(command, small, tmp_path):
    assert command(*small("run", "--live", "--epochs", 40, "--batch", 18, "--validation", 0))[0] == 0
    model = load_model(tmp_path / "run/model.safetensors")
    assert (model.config.labels, model.config.background) == ((*GESTURES, "background"), "background")
    moving = gesture("shoulder_forward_elevation", 23, seed=9)
    still, acts = reference_logits(model, [moving[:1].repeat(23, axis=0), moving]).argmax(1)
    assert still == 9 != acts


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
