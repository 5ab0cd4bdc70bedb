import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgegcn.errors import InputError
from edgegcn.skeleton.clips import MAX_CLIP_FRAMES, ClipFormat, PoseFormat, check_clip, fit_clip
from edgegcn.skeleton.layout import Layout, built_in

PAIR = Layout("pair", {"a": "a", "b": "a"}, "a")


def person(*values):
    """A frame for each value, with every coordinate equal to it."""
    return np.float32(values)[:, None, None] * np.ones((2, 2), np.float32)


def fitted(fit, frames, *persons, slots=2):
    return fit_clip(np.stack(persons), ClipFormat(PAIR, 2, False, frames, slots, fit))[:, :, 0, 0].tolist()


@pytest.mark.parametrize(
    ("fit", "values", "expected"),
    [
        ("resample", [1, 3, 7], [1, 2, 3, 5, 7]),
        ("resample", [4], [4, 4, 4, 4, 4]),
        ("resample", [0, 1, 0, 3, 7, 0], [1, 2, 3, 5, 7]),
        ("loop", [1, 2], [1, 2, 1, 2, 1]),
        ("loop", [1, 0, 3, 0], [1, 0, 3, 1, 0]),
        ("loop", [0, 1, 0, 3], [1, 3, 1, 3, 1]),
        ("sample", [0, 1, 0, 3], [1, 3, 1, 3, 1]),
        ("sample", range(1, 11), [2, 4, 6, 8, 10]),
        ("pad", [0, 1, 2], [0, 1, 2, 0, 0]),
    ],
)
def test_fitting_one_person(fit, values, expected):
    assert fitted(fit, 5, person(*values)) == [expected]


@pytest.mark.parametrize("fit", ["resample", "loop", "pad"])
def test_a_long_clip_keeps_its_end(fit):
    assert fitted(fit, 3, person(1, 2, 3, 4, 5)) == [[1, 3, 5]]


def test_a_missing_joint_is_never_blended_with_a_seen_one():
    clip = person(2, 4, 6)
    clip[1, 0] = 0
    assert fitted("resample", 9, clip) == [[2, 2, 0, 0, 0, 0, 6, 6, 6]]


@pytest.mark.parametrize("fit", ["resample", "loop"])
def test_the_livelier_person_comes_first_and_absent_ones_are_left_out(fit):
    still, lively, nobody = person(9, 10), person(1, 5), person(0, 0)
    assert fitted(fit, 2, still, lively) == fitted(fit, 2, nobody, lively, still) == [[1, 5], [9, 10]]
    assert fitted(fit, 2, nobody, still) == [[9, 10]]


def test_without_preprocessing_persons_keep_their_slots():
    assert fitted("pad", 2, person(0, 0), person(1, 5)) == [[0, 0], [1, 5]]
    assert fitted("pad", 2, person(1, 5), person(0, 0)) == [[1, 5]]


def test_too_many_persons_are_refused():
    with pytest.raises(InputError, match="has 2 persons; the model takes at most 1"):
        fitted("resample", 2, person(1, 2), person(3, 4), slots=1)


def holding(value):
    clip = np.ones((3, 25, 3))
    clip[2, 7, 1] = value
    return clip


@pytest.mark.parametrize(
    ("clip", "message"),
    [
        (np.ones((9, 17, 3)), "expected 25 joints (ntu-25) of 3 channels"),
        (np.ones((9, 25, 2)), "got shape [9, 25, 2]"),
        (np.ones((3, 9, 25, 1)), "got shape [3, 9, 25, 1]"),
        (np.ones((25, 3)), "as [frames, 25, 3]"),
        (np.ones((0, 25, 3)), "the clip is empty"),
        (np.zeros((9, 25, 3)), "every keypoint is zero"),
        (holding(np.nan), "frame 2, joint 7 holds NaN"),
        (holding(-np.inf), "holds -inf"),
        (holding(1e300), "holds inf"),
        (np.ones((9, 25, 3), complex), "real numbers"),
        ([np.ones((25, 3)), np.ones((24, 3))], "same shape in every frame"),
        (np.broadcast_to(1.0, (MAX_CLIP_FRAMES + 1, 25, 3)), "the limit is 1,000,000"),
        (np.broadcast_to(1.0, (10**9, 1000, 25, 3)), "the limit is 8,000,000 poses"),
    ],
)
def test_a_bad_clip_is_told_what_was_expected(clip, message):
    with pytest.raises(InputError, match=re.escape(message)):
        check_clip(clip, PoseFormat(built_in("ntu-25"), 3, False))


def test_a_joint_with_no_confidence_or_no_coordinates_is_missing():
    pose = PoseFormat(PAIR, 2, True)
    clip = [[[4, 5, 0], [6, 7, 0.5]], [[0, 0, 0.5], [0, 7, 1]]]
    assert check_clip(clip, pose).tolist() == [[[[0, 0, 0], [6, 7, 0.5]], [[0, 0, 0], [0, 7, 1]]]]
    with pytest.raises(InputError, match="expected a confidence of 0 or more"):
        check_clip([[[4, 5, -0.25], [6, 7, 2.5]]], pose)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30).filter(np.any),
    st.sampled_from(["resample", "loop", "sample"]),
    st.integers(2, 12),
)
def test_any_clip_fits_with_somebody_in_every_slot(frames, fit, length):
    result = np.array(fitted(fit, length, *(person(*values) for values in zip(*frames, strict=True))))
    assert result.shape in ((1, length), (2, length))
    assert result.any(axis=1).all()
    assert ((result == 0) | ((result >= 1) & (result <= 3))).all()
