import json
import os
import pickle
import re

import numpy as np
import pytest

from edgegcn.data.clip_file import find_clips, single
from edgegcn.data.readers.pickles import read_pickle
from edgegcn.errors import InputError
from tests.data import writers
from tests.data.writers import people, read


@pytest.mark.parametrize(
    ("write", "name", "layout"),
    [
        (writers.openpose, "frames", "openpose-18"),
        (writers.alphapose, "a.json", "coco-17"),
        (writers.mmpose, "a.JSON", "coco-17"),
        (writers.kinetics, "a.json", "openpose-18"),
    ],
)
def test_an_estimators_people_are_told_apart_and_the_main_ones_kept(tmp_path, write, name, layout):
    clip = people(3, 12, int(layout[-2:]), 2, confidence=True)
    clip[1, 3:6] = clip[0, 4, 5] = 0
    path = write(tmp_path / name, clip)
    for persons in (1, 2, 3):
        np.testing.assert_array_equal(read(path, layout, 2, True, persons), clip[:persons])


def test_alphapose_gives_ids_only_where_it_tracked(tmp_path):
    clip = people(2, 2, 17, 2, True)
    assert single(writers.alphapose(tmp_path / "a.json", clip)).read().tracks is None
    assert single(writers.alphapose(tmp_path / "a.json", clip, True)).read().tracks.tolist() == [0, 1, 1, 0]


def test_openpose_frames_make_a_clip_for_each_video(tmp_path):
    writers.openpose(tmp_path, people(1, 3, 18, 2, True), "one")
    writers.openpose(tmp_path, people(1, 5, 18, 2, True), "two")
    writers.alphapose(tmp_path / "take1.json", people(1, 2, 17, 2, True))
    writers.alphapose(tmp_path / "take2.json", people(1, 4, 17, 2, True))
    writers.openpose(tmp_path / "deeper", people(1, 6, 18, 2, True))
    for paths in ([tmp_path], sorted(tmp_path.iterdir())):
        lengths = {clip.name.removeprefix(f"{tmp_path}/"): clip.read().length for clip in find_clips(paths)}
        assert lengths == {"deeper": 6, "one": 3, "two": 5, "take1.json": 2, "take2.json": 4}


def test_a_damaged_openpose_frame_is_named(tmp_path):
    writers.openpose(tmp_path, people(1, 3, 18, 2, True))
    (tmp_path / "take_000000000001_keypoints.json").write_text('{"people":\n[{')
    with pytest.raises(InputError, match=r"take_000000000001_keypoints.json: expected JSON .*line 2"):
        read(tmp_path, "openpose-18", 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"a": 1}, "expected poses from OpenPose"),
        ([], "expected poses from OpenPose"),
        ({"people": []}, "no frame shows a person"),
        ({"people": [{"pose_keypoints_2d": [1, 2]}]}, "frame 0: expected OpenPose's JSON"),
        ([{"image_id": "4.jpg"}], "image 4.jpg: 'keypoints' is missing"),
        (
            [{"image_id": 1, "keypoints": [1] * 51}, {"image_id": 2, "keypoints": [1] * 6}],
            "image 2: expected a pose of",
        ),
        ([{"image_id": 1, "keypoints": [None] * 51}], "every keypoint is zero or missing"),
        (
            {"data": [{"frame_index": 3, "skeleton": [{"pose": "x", "score": []}]}]},
            "frame 3: expected Kinetics-Skeleton's JSON",
        ),
        ([{"image_id": 1, "keypoints": [1] * 51}] * 257, "a frame shows 257 persons; the limit is 256"),
        ({"skeletons": [[1, 2]]}, "expected shape [frames, 20, 3]"),
    ],
)
def test_bad_json_is_named_with_its_place(tmp_path, content, message):
    (tmp_path / "a.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=f"a.json: .*{re.escape(message)}"):
        read(tmp_path / "a.json", "coco-17", 2, True)


def test_ntu_bodies_go_by_id_through_empty_frames_and_a_third_is_left_out(tmp_path):
    clip = people(3, 10)
    clip[:, :2] = clip[:, 5] = 0
    path = writers.skeleton(tmp_path / "a.skeleton", clip[::-1])
    np.testing.assert_array_equal(read(path, "ntu-25"), clip[:2])
    assert single(path).read().rate == 30


def test_a_moving_body_is_preferred_to_a_larger_still_one(tmp_path):
    clip = people(2, 10)
    clip[1, ..., 1] -= np.linspace(0, 2, 10).round(2)[:, None]
    found = read(writers.skeleton(tmp_path / "a.skeleton", clip), "ntu-25", persons=1)
    np.testing.assert_allclose(found, clip[1:], atol=1e-5)


@pytest.mark.parametrize("moved", [0, 50])
def test_someone_who_gets_a_new_id_stays_one_person(tmp_path, moved):
    whole, bystander = people(2, 10)
    whole[5:] += moved
    before, after = whole.copy(), whole.copy()
    before[5:] = after[:5] = bystander[:3] = bystander[7:] = 0
    path = writers.skeleton(tmp_path / "a.skeleton", np.stack([bystander, after, before]))
    np.testing.assert_allclose(read(path, "ntu-25", persons=1), whole[None], atol=1e-5)


def test_a_false_detection_does_not_stand_in_for_the_main_person(tmp_path):
    clip = people(2, 10, 18, 2, True)
    clip[0, 5] = clip[1, :4] = clip[1, 6:] = clip[1, 4, :9] = 0
    found = read(writers.openpose(tmp_path, clip), "openpose-18", 2, True, persons=1)
    np.testing.assert_array_equal(found, clip[:1])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda lines: lines[:-9], "the file is cut short"),
        (lambda lines: [*lines[:-1], lines[-1][:20]], "line 57: expected a joint's 12 numbers"),
        (lambda lines: ["", *lines[:6], "oops" + lines[6], *lines[7:]], "line 8: expected a joint's 12 numbers"),
        (lambda lines: lines[:6] + lines[7:], "line 30: expected the number of bodies"),
        (lambda lines: ["1", *lines[1:]], "line 30: expected the end, after 1 frames"),
        (lambda lines: [*lines[:3], "20", *lines[4:]], "line 4: expected 25 joints"),
        (lambda lines: ["2", "0", "0"], "no frame shows a person"),
        (lambda lines: [], "expected the number of frames"),
    ],
)
def test_a_bad_skeleton_file_is_named_with_its_line(tmp_path, damage, message):
    path = writers.skeleton(tmp_path / "a.skeleton", people(1, 2))
    path.write_text("\n".join(damage(path.read_text().splitlines())))
    with pytest.raises(InputError, match=f"a.skeleton: .*{re.escape(message)}"):
        read(path, "ntu-25")


@pytest.mark.parametrize(
    "change", [np.asarray, lambda a: a[0].astype(">f8"), np.asfortranarray, lambda a: a.reshape(6, 75)]
)
def test_npy_in_any_layout(tmp_path, change):
    with (tmp_path / "CLIP.NPY").open("wb") as file:
        np.save(file, change(people()))
    np.testing.assert_array_equal(read(tmp_path / "CLIP.NPY", "ntu-25"), people())


def test_a_truncated_or_pickled_npy_is_refused(tmp_path):
    np.save(tmp_path / "pickled.npy", np.array([{}], object))
    np.save(tmp_path / "cut.npy", people())
    (tmp_path / "cut.npy").write_bytes((tmp_path / "cut.npy").read_bytes()[:-5])
    for name in ("pickled.npy", "cut.npy"):
        with pytest.raises(InputError, match=f"{name}: expected a whole .npy array"):
            read(tmp_path / name, "ntu-25")


@pytest.mark.parametrize("protocol", range(2, pickle.HIGHEST_PROTOCOL + 1))
def test_a_pickles_arrays_and_scalars_come_out_whole(tmp_path, protocol):
    clip = people()
    arrays = [clip, clip.astype(">f2"), np.asfortranarray(clip), clip.swapaxes(1, 2), clip[:0], np.array(["a", "bc"])]
    (tmp_path / "a.pkl").write_bytes(pickle.dumps({"arrays": arrays, "label": np.int64(7)}, protocol))
    content = read_pickle(tmp_path / "a.pkl")
    assert content["label"] == 7 and type(content["label"]) is int
    for found, expected in zip(content["arrays"], arrays, strict=True):
        np.testing.assert_array_equal(np.asarray(found), expected)


def test_a_pickle_never_runs_its_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    for content, message in ((MakesAFolder(), "asks to run .*mkdir"), (np.array([{}]), "array of type object")):
        (tmp_path / "a.pkl").write_bytes(pickle.dumps([{"keypoint": content}]))
        with pytest.raises(InputError, match=f"a.pkl: the pickle .*{message}"):
            find_clips([tmp_path / "a.pkl"])
    assert not (tmp_path / "made").exists()
