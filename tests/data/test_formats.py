"""Each tool's files, as it writes them, give the clip that was put in."""

import csv
import json

import numpy as np
import openpyxl
import pytest
from scipy.io import savemat

from edgegcn.cli.common import cell
from edgegcn.data.clip_file import find_clips
from edgegcn.errors import InputError
from edgegcn.skeleton.layout import built_in
from tests.data import writers
from tests.data.writers import people, read

PAIR = people(2, 11, 17, 2, True) * np.float32([1 / 8, 1 / 8, 1])
COCO = list(built_in("coco-17").joints)


def results(poses, tracked):
    """As Ultralytics' `summary`, from which `to_json` and `to_csv` are made."""
    return [
        {"name": "person", "class": 0, "confidence": 0.9, "box": {"x1": 0, "y1": 0, "x2": 1, "y2": 1}}
        | ({"track_id": who + 1} if tracked else {})
        | {"keypoints": dict(zip(("x", "y", "visible"), pose.T.tolist(), strict=True))}
        for who, pose in enumerate(poses)
    ]


def save_txt(file, poses, tracked):
    for who, pose in enumerate(poses):
        low, high = pose[:, :2].min(axis=0), pose[:, :2].max(axis=0)
        print(0, *(low + high) / 2, *high - low, *pose.ravel(), 0.87, *[who + 1] * tracked, file=file)


def to_json(file, poses, tracked):
    json.dump(results(poses, tracked), file)


def to_csv(file, poses, tracked):
    rows = results(poses, tracked)
    writer = csv.DictWriter(file, rows[0])
    writer.writeheader()
    writer.writerows(rows)


@pytest.mark.parametrize("tracked", [False, True])
@pytest.mark.parametrize(
    ("write", "name"),
    [(save_txt, "a_{}.txt"), (save_txt, "image0.txt"), (to_json, "{}.json"), (to_csv, "f{}.csv"), (to_csv, "a.csv")],
)
def test_ultralytics(tmp_path, write, name, tracked):
    for frame in range(11):
        with (tmp_path / name.format(frame + 1)).open("a") as file:
            write(file, PAIR[:, frame], tracked)
    np.testing.assert_allclose(read(tmp_path, "coco-17", 2, True), PAIR, rtol=1e-6)


def test_ultralytics_frames_may_be_empty_or_in_one_list(tmp_path):
    frames = [[], *(results(PAIR[:, frame], False) for frame in range(11))]
    for number, frame in enumerate(frames):
        (tmp_path / f"{number}.json").write_text(json.dumps(frame))
    np.testing.assert_array_equal(read(tmp_path, "coco-17", 2, True)[:, 1:], PAIR)
    (tmp_path / "all.json").write_text(json.dumps(frames))
    np.testing.assert_array_equal(read(tmp_path / "all.json", "coco-17", 2, True)[:, 1:], PAIR)


def test_cocos_images_are_frames_in_the_order_of_their_names(tmp_path):
    content = {
        "images": [{"id": 99 - frame, "file_name": f"{frame}.jpg"} for frame in reversed(range(11))],
        "annotations": [
            {"image_id": 99 - at, "keypoints": pose[::-1].ravel().tolist()} for at, pose in enumerate(PAIR[0])
        ],
        "categories": [{"id": 1, "keypoints": COCO[::-1]}],
    }
    (tmp_path / "a.json").write_text(json.dumps(content))
    np.testing.assert_array_equal(read(tmp_path / "a.json", "coco-17", 2, True), PAIR[:1])


@pytest.mark.parametrize("name", ["IMG_{}.jpg", "{letter}.jpg"])
def test_unrelated_stills_are_no_video(tmp_path, name):
    poses = [people(1, 1, 17, 2, True, seed).ravel().tolist() for seed in range(8)]
    entries = [{"image_id": name.format(at, letter="abcdefgh"[at]), "keypoints": pose} for at, pose in enumerate(poses)]
    (tmp_path / "a.json").write_text(json.dumps(entries))
    with pytest.raises(InputError, match="unrelated stills"):
        read(tmp_path / "a.json", "coco-17", 2, True)


def test_azure_kinect(convert, tmp_path):
    clip = people(1, 3, 32) * 1000
    frames = [
        {"timestamp_usec": 200_000 + 50_000 * at, "frame_id": at, "bodies": [{"body_id": 1, "joint_positions": pose}]}
        for at, pose in enumerate(clip[0].tolist())
    ]
    names = [
        " ".join(reversed(name.replace("hand_tip", "handtip").split("_")))
        for name in built_in("azure-kinect-32").joints
    ]
    (tmp_path / "in/wave").mkdir(parents=True)
    (tmp_path / "in/wave/a.json").write_text(json.dumps({"joint_names": names, "frames": frames}))
    dataset, _ = convert(tmp_path / "in")
    assert (dataset.info.layout.name, dataset.info.fps) == ("azure-kinect-32", 20)
    np.testing.assert_array_equal(dataset.keypoints(0), clip)


@pytest.mark.parametrize("lost", [None, float("nan"), "NaN", "#N/A"])
def test_json_lines_with_lost_joints_and_people(tmp_path, lost):
    poses, expected = PAIR[0].tolist(), PAIR[:1].copy()
    poses[1][3], poses[2][4][0] = lost, lost
    expected[0, 1, 3] = expected[0, 2, 4] = 0
    lines = [{"time": at / 8, "people": [{"keypoints": lost}, {"keypoints": pose}]} for at, pose in enumerate(poses)]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, lines)))
    np.testing.assert_array_equal(read(tmp_path / "a.jsonl", "coco-17", 2, True), expected)
    assert find_clips([tmp_path])[0].read().rate == 8


@pytest.mark.parametrize(
    "frame", [np.ravel, np.asarray, lambda pose: pose[None], lambda pose: np.r_[pose.ravel(), np.ones(1530)]]
)
def test_a_folder_with_an_npy_for_each_frame(tmp_path, frame):
    clip = people(1, 11, 33, 3, True)
    for number, pose in enumerate(clip[0]):
        np.save(tmp_path / f"{number}.npy", frame(pose))
    np.testing.assert_array_equal(read(tmp_path, "mediapipe-33", 3, True), clip)


@pytest.mark.parametrize("joints", [26, 133, 136])
def test_a_whole_body_is_stored_by_its_body_joints(convert, tmp_path, joints):
    clip = people(1, 3, joints, 2, True)
    writers.alphapose(tmp_path / "in/wave/a.json", clip)
    np.testing.assert_array_equal(convert(tmp_path / "in")[0].keypoints(0), clip[:, :, :17])


@pytest.mark.parametrize("start", [0, 489])
def test_holistic_with_the_pose_first_or_between_the_hands(tmp_path, start):
    clip, body = people(1, 3, 543) / 10, people(1, 3, 33)
    clip[:, :, start : start + 33] = body
    np.testing.assert_array_equal(read(writers.npy(tmp_path / "a.npy", clip), "mediapipe-33"), body)


@pytest.mark.parametrize(
    ("name", "arrays"),
    [
        ("a.npz", lambda clip: {"arr_0": clip, "fps": 25, "about": np.array({})}),
        ("a.npz", lambda clip: {"keypoints": clip[..., :2], "scores": clip[..., 2], "boxes": clip[:, :2]}),
        ("a.npz", lambda clip: {"data": clip.transpose(2, 0, 1)}),
        ("a.npz", lambda clip: {"keypoints": clip[:, None]}),
        ("a.mat", lambda clip: {"d_skel": clip.transpose(1, 2, 0)}),
        ("a.mat", lambda clip: {"take": {"joints": clip.transpose(0, 2, 1)}}),
        ("a.mat", lambda clip: {"values": clip.reshape(11, -1).T}),
        ("a.mat", lambda clip: {"x": clip[..., 0], "y": clip[..., 1], "visibility": clip[..., 2]}),
    ],
)
def test_named_arrays_in_any_order(tmp_path, name, arrays):
    (savemat if name.endswith("mat") else lambda path, named: np.savez(path, **named))(tmp_path / name, arrays(PAIR[0]))
    np.testing.assert_array_equal(read(tmp_path / name, "coco-17", 2, True), PAIR[:1])


def test_an_archive_with_labels_holds_clips_and_one_with_two_candidates_is_refused(convert, tmp_path):
    np.savez(tmp_path / "a.npz", X=PAIR, y=["sit", "fall"])
    dataset, _ = convert(tmp_path / "a.npz", "--layout", "coco-17", "--channels", "xyc")
    assert [(dataset.info.labels[clip.label], clip.persons) for clip in dataset.info.clips] == [("sit", 1), ("fall", 1)]
    np.savez(tmp_path / "a.npz", image=PAIR[0], world=PAIR[1])
    with pytest.raises(InputError, match=r"one named keypoints; got image \[11, 17, 3\], world"):
        read(tmp_path / "a.npz", "coco-17", 2, True)


def test_trc_with_a_marker_that_is_lost(tmp_path):
    clip = people(1, 3, 17)
    rows = [["\t".join(map(str, joint)) for joint in pose] for pose in clip[0]]
    rows[0][2], rows[1][-1:], clip[0, 0, 2], clip[0, 1, -1] = "\t\t", [], 0, 0
    lines = ["PathFileType\t4\t(X/Y/Z)\ta.trc", "DataRate\tNumFrames", "50\t3", "Frame#\tTime\t" + "\t\t\t".join(COCO)]
    lines += ["\t\tX1\tY1\tZ1", "", *("\t".join([str(at + 1), str(at / 50), *row]) for at, row in enumerate(rows))]
    (tmp_path / "a.trc").write_text("\n".join(lines))
    np.testing.assert_array_equal(read(tmp_path / "a.trc", "coco-17"), clip)
    assert find_clips([tmp_path])[0].read().rate == 50


def test_a_workbook_is_its_one_sheet_of_numbers(tmp_path):
    book, expected = openpyxl.Workbook(), PAIR[:1].copy()
    book.active.append(["Recorded on ward", 3])
    sheet = book.create_sheet("poses")
    for row in [[f"{name} {axis}" for name in COCO for axis in "xyc"], *PAIR[0].reshape(11, -1).tolist()]:
        sheet.append(row)
    sheet["A2"], sheet["B2"], sheet["C2"], expected[0, 0, 0] = "#N/A", None, None, 0
    book.save(tmp_path / "a.xlsx")
    np.testing.assert_array_equal(read(tmp_path / "a.xlsx", "coco-17", 2, True), expected)
    book.copy_worksheet(sheet)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="both hold numbers"):
        read(tmp_path / "a.xlsx", "coco-17", 2, True)


@pytest.mark.parametrize("suffix", ["npz", "mat", "xlsx", "trc", "jsonl"])
def test_a_damaged_file_is_one_error(tmp_path, suffix):
    (tmp_path / f"a.{suffix}").write_text("not what its name says" * 20)
    with pytest.raises(InputError, match=f"a.{suffix}: .*expected"):
        read(tmp_path / f"a.{suffix}", "coco-17", 2, True)


def test_a_label_or_name_that_looks_like_a_formula_stays_text(command, convert, bundle, monkeypatch, tmp_path):
    writers.npy(tmp_path / "in/=1+1/a.npy", people(1, 3, 21, 2))
    assert convert(tmp_path / "in")[0].info.labels == ("=1+1",)
    assert "\n'=1+1 " in command("data", "info", tmp_path / "dataset")[1]
    monkeypatch.chdir(tmp_path)
    writers.npy(tmp_path / "=a.npy", people())
    assert command("predict", bundle, "=a.npy", "--backend", "onnxruntime")[1].startswith("'=a.npy\t")
    assert list(map(cell, ["@sum", "-2+3", '"=1"', -1, "sit"])) == ["'@sum", "'-2+3", '\'"=1"', "-1", "sit"]
