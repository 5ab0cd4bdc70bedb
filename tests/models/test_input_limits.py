"""What trained, imported and released models expect of their input."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from edgegcn.errors import InputError
from edgegcn.models.config import from_preset
from edgegcn.models.importers.importer import import_checkpoints
from edgegcn.models.input_limits import expectations_of
from edgegcn.models.model_file import load_model, save_model
from edgegcn.models.network import Model
from edgegcn.runtime.guard import Guard
from edgegcn.skeleton.clips import fill_slots, fit_clip
from edgegcn.skeleton.layout import built_in
from edgegcn.train.settings import Settings, starting_model
from tests.support.bodies import PERSON, falling, tipped, z_up
from tests.support.datasets import gesture_rows, store
from tests.support.shared_data import irds, peer_weights

FLIP = np.float32([1, -1, 1])
PIXELS = PERSON[..., :2] * np.float32([200, -200]) + np.float32([320, 240])


def verdict(guard, clip):
    """A doubt, or else `lying` if that is logged, or `ordinary`."""
    logged = []
    (doubt,) = guard.admit([clip], lambda index: logged.append(index) or "it", first=1)
    return doubt or ("lying" if logged else "ordinary")


def verdicts(model, *clips):
    wanted = model.config.clip_format
    fitted = [fit_clip(np.float32(clip).reshape(-1, *clip.shape[-3:]), wanted) for clip in clips]
    return [verdict(Guard(wanted, expectations_of(model)), clip) for clip in fitted]


def having_seen(clip, **settings):
    """A model with no record, whose batch norms have seen `clip`."""
    settings = {"widths": (4,), "frames": 48, "streams": ("joint",), "dimensions": clip.shape[-1]} | settings
    model = Model(from_preset("edge", layout=built_in("ntu-25"), labels=["a", "b"], **settings))
    model.networks[0].input_norm.momentum = 1.0
    fitted = fill_slots(fit_clip(clip[None], model.config.clip_format), model.config.persons)
    model(torch.from_numpy(fitted[None]))
    return model


@pytest.mark.parametrize("recorded", [True, False])
def test_the_default_model_ignores_units_but_not_axes(recorded):
    model = load_model("default")
    model.config = model.config if recorded else replace(model.config, expectations=None)
    found = verdicts(model, PERSON, PERSON * 1000, falling(PERSON), PERSON * FLIP, z_up(PERSON), PERSON[:, ::-1])
    assert found == ["ordinary"] * 3 + ["axes", "axes", "joints"]


def test_no_real_test_clip_is_doubted(agcn):
    clips = [clip for clip, subject in zip(*irds()[::2], strict=True) if subject % 2 == 0][::4]
    assert set(verdicts(load_model("default"), *clips)) == set(verdicts(agcn, *clips)) == {"ordinary"}


def test_2s_agcn_ignores_rotations_but_not_units_mirrors_or_a_second_person(agcn):
    clip = irds()[0][0]
    found = verdicts(agcn, z_up(clip), tipped(clip, 1), clip * 1000, clip * FLIP, np.stack([clip, clip + 1]))
    assert found == ["ordinary", "ordinary", "units", "mirrored", "persons"]


def test_pyskls_hand_model_learnt_normalised_coordinates(tmp_path):
    weights = peer_weights("hagrid")
    torch.save(weights, tmp_path / "hagrid.pth")
    model = import_checkpoints([tmp_path / "hagrid.pth"], ["joint"], image_size=None, frames=10).model
    mean = weights["backbone.data_bn.running_mean"].numpy().reshape(1, 21, 2)
    hand = 0.5 + 3 * (mean - 0.5)
    assert verdicts(model, hand, 1 - hand, hand * (640, 480)) == ["ordinary", "ordinary", "units"]


@pytest.mark.parametrize(
    ("settings", "larger"),
    [
        ({"preprocess": "pyskl", "image_size": (640, 480)}, "units"),
        ({"preprocess": "pyskl"}, "ordinary"),
        ({"preprocess": "none", "persons": 2, "shared_input_norm": True}, "units"),
    ],
)
def test_a_model_of_pixels(settings, larger):
    found = verdicts(having_seen(PIXELS, **settings), PIXELS, PIXELS / (640, 480), PIXELS * 500, 500 - PIXELS)
    assert found == ["ordinary", "units", larger, "axes"]


def test_padding_and_empty_slots_in_the_statistics_raise_no_doubt():
    model = having_seen(PERSON, preprocess="none", frames=160, persons=2, shared_input_norm=True)
    assert verdicts(model, PERSON, PERSON * 1000, z_up(PERSON)) == ["ordinary", "units", "axes"]


@pytest.mark.parametrize("stream", ["joint", "bone"])
def test_a_model_that_learnt_its_root_as_missing_still_gets_it_so(stream):
    assert expectations_of(having_seen(PERSON, streams=(stream,))).root == 0
    assert expectations_of(having_seen(PERSON - PERSON[:, :1], streams=(stream,))).root is None


def test_velocities_alone_tell_nothing():
    assert expectations_of(having_seen(PERSON, streams=("joint-velocity",))) is None


@pytest.mark.parametrize(("lying", "tilt", "expected"), [(0, 20, "axes"), (1, 20, "lying"), (0, 180, "lying")])
def test_training_records_that_even_one_small_class_lies_down(tmp_path, lying, tilt, expected):
    rows = [row for row in gesture_rows() if row[1]] + [(tipped(PERSON, lying)[None], 0, "train", "1")]
    settings = Settings(model={"widths": [4], "streams": ["joint-velocity"], "preprocess": "none"})
    save_model(starting_model(store(tmp_path / "data", rows), settings, 0, tilt=tilt), tmp_path / "model")
    found = verdicts(load_model(tmp_path / "model"), PERSON, tipped(PERSON, -1), PERSON * FLIP, PERSON * 1000)
    assert found == ["ordinary", expected, "mirrored" if tilt == 180 else "axes", "units"]


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize(("learnt", "alike", "other"), [(0.9, (0.05, 1.3), 90), (90, (30, 100), 0.9)])
def test_confidences_in_percent_for_shares_or_the_reverse_are_other_units(tmp_path, recorded, learnt, alike, other):
    def scored(confidence, clip=PERSON):
        return np.concatenate([clip, np.full_like(clip[..., :1], confidence)], axis=-1)

    if recorded:
        rows = [(scored(learnt, clip), *rest) for clip, *rest in gesture_rows()]
        model = starting_model(store(tmp_path / "d", rows, confidence=True), Settings(model={"widths": [8]}), 0)
    else:
        model = having_seen(scored(learnt), dimensions=3, confidence=True)
    assert verdicts(model, *map(scored, (*alike, other))) == ["ordinary", "ordinary", "units"]
    guard = Guard(model.config.clip_format, expectations_of(model))
    with pytest.raises(InputError, match=f"confidences reach {other}, which"):
        guard.admit([fit_clip(scored(other)[None], model.config.clip_format)], str)


def test_training_records_how_long_an_action_can_be(tmp_path):
    rows, settings = gesture_rows(), Settings(model={"widths": [4], "streams": ["joint"]})
    usual = np.median([row[0].shape[1] for row in rows if row[2] == "train"])
    assert starting_model(store(tmp_path / "even", rows), settings, 0).config.expectations.max_frames == 8 * usual
    slow = [row for row in rows if row[1]] + [(PERSON[None].repeat(50, axis=1), 0, "train", "1")]
    assert starting_model(store(tmp_path / "slow", slow), settings, 0).config.expectations.max_frames == 4000
