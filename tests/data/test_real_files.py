import json

import numpy as np
import pytest

from benchmarks import validation
from edgegcn.data.clip_file import find_clips, single
from edgegcn.data.store import Dataset
from edgegcn.errors import InputError
from tests.data.writers import read
from tests.support.shared_data import unpacked


def largest_step(person):
    """How far the median joint moves from one frame to the next, at most."""
    seen, steps = person.any(axis=2), np.linalg.norm(np.diff(person[..., :2], axis=0), axis=2)
    return max(np.median(step[both]) for step, both in zip(steps, seen[1:] & seen[:-1], strict=True))


def test_openpose_follows_the_walker_and_not_the_bystanders(samples):
    (walker,) = read(samples / "openpose_body25b", "coco-17", 2, True, 1, "body-25b")
    assert walker.any(axis=(1, 2)).sum() == 100 and largest_step(walker) < 100
    assert walker[0, 0].tolist() == pytest.approx([505.232, 431.63, 0.664216])


def test_alphapose_keeps_one_person_through_a_fall_and_has_times(samples):
    (faller,) = read(samples / "alphapose_coco17.json", "coco-17", 2, True, 1)
    assert faller.any(axis=(1, 2)).sum() == 195 and largest_step(faller) < 100
    assert 17 < single(samples / "alphapose_coco17.json").read().rate < 22


def test_mmpose_says_that_its_17_joints_are_not_cocos(samples):
    assert read(samples / "mmpose_h36m17.json", "h36m-17", 3, True).shape == (2, 5, 17, 4)
    with pytest.raises(InputError, match="lacks nose"):
        read(samples / "mmpose_h36m17.json", "coco-17", 3, True)


def test_a_pandas_table_of_mediapipe(samples):
    path = samples / "mediapipe33_pandas.txt"
    expected = np.loadtxt(path, np.float32, delimiter=",", skiprows=1)[:, 1:]
    np.testing.assert_array_equal(read(path, "mediapipe-33", 3, True).reshape(-1, 132), expected)


def test_kinetics_keeps_its_empty_frames(samples):
    (person,) = read(samples / "kinetics_openpose18.json", "openpose-18", 2, True)
    assert (len(person), (~person.any(axis=(1, 2))).sum()) == (150, 28)


def test_a_pickle_without_keypoints_is_refused(samples):
    with pytest.raises(InputError, match=r"no annotation has a `keypoint`, only .*frame_inds"):
        find_clips([samples / "mmaction2_without_keypoints.pkl"])


def test_nw_uclas_validation_splits_score_nothing_that_is_learnt_or_tested(convert, tmp_path):
    convert(unpacked("nw_ucla", tmp_path), "--format", "nw-ucla")
    dataset = Dataset(tmp_path / "dataset")
    splits = {name: validation.split(dataset, name) for name in validation.LEARNS}
    assert [len(scored) for _, scored in splits.values()] == [409, 413, 474, 451]
    for learnt, scored in splits.values():
        assert set(learnt) <= set(dataset.indices("train"))
        assert not set(map(dataset.digest, scored)) & set(map(dataset.digest, learnt + dataset.indices("test")))


def test_95_of_nw_uclas_test_clips_are_training_clips(command, convert, tmp_path):
    convert(unpacked("nw_ucla", tmp_path), "--format", "nw-ucla")
    found = json.loads(command("data", "info", tmp_path / "dataset", "--json")[1])
    assert (found["train"], found["test"], found["subjects"], len(found["clips_in_both"])) == (1020, 464, 10, 95)
    assert [one["train"] + one["test"] for one in found["classes"]] == [
        150,
        152,
        141,
        173,
        148,
        149,
        142,
        142,
        145,
        142,
    ]
