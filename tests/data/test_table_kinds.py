"""Tables that are not simply a frame a line: many clips, a joint a line, extra columns, and doubtful ids."""

import numpy as np
import pytest

from edgegcn.data.clip_file import find_recording
from edgegcn.errors import InputError
from edgegcn.skeleton.layout import built_in
from tests.data.writers import people, read

CLIP = people(1, 12, 17, 2)
HEADER = ",".join(f"{axis}{joint}" for joint in range(17) for axis in "xy")
NAMES = list(built_in("coco-17").joints)
LABELS = ["sit"] * 4 + ["fall"] * 4 + ["sit"] * 4
COCO = "--layout", "coco-17", "--test-share", 0


def values(pose):
    return ",".join(map(str, pose.ravel()))


def save(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines))
    return path


def table(header, line):
    return [header.format(HEADER), *(line(frame).format(values(pose)) for frame, pose in enumerate(CLIP[0]))]


def joint_lines(header, line, by_joint=False):
    places = [(frame, joint) for frame in range(12) for joint in range(17)]
    places.sort(key=lambda place: place[1] * by_joint)
    return [header, *(line(frame, joint).format(values(CLIP[0, frame, joint])) for frame, joint in places)]


MANY_CLIPS = {
    "a label": table("class,{}", lambda frame: f"{LABELS[frame]},{{}}"),
    "a label last, in any case": table(
        "{},Label", lambda frame: f"{{}},{LABELS[frame].title() if frame == 1 else LABELS[frame]}"
    ),
    "a label on the first line only": table("label,{}", lambda frame: f"{LABELS[frame] * (frame % 4 == 0)},{{}}"),
    "a class's number and name": table("class_id,label,{}", lambda frame: f"{len(LABELS[frame])},{LABELS[frame]},{{}}"),
    "pandas' numbers": table(f",{values(np.arange(34))},label", lambda frame: f"{frame},{{}},{LABELS[frame]}"),
    "a label called y": table("{},y", lambda frame: f"{{}},{LABELS[frame]}"),
    "no header": table("", lambda frame: f"{LABELS[frame]},{{}}"),
    "no header, and the label last": table("", lambda frame: f"{{}},{LABELS[frame]}"),
    "a joint a line": joint_lines(
        "label,frame,joint,x,y", lambda frame, joint: f"{LABELS[frame]},{frame},{joint},{{}}"
    ),
}


@pytest.mark.parametrize(
    ("form", "place"), [*((form, "a.csv") for form in MANY_CLIPS), ("a label", "."), ("a label", "all/a.csv")]
)
def test_each_run_of_a_label_is_a_clip(convert, tmp_path, form, place):
    path = save(tmp_path / "in" / ("a.csv" if place == "." else place), MANY_CLIPS[form])
    dataset, _ = convert(path if place == "a.csv" else tmp_path / "in", *COCO)
    assert [dataset.info.labels[clip.label] for clip in dataset.info.clips] == ["sit", "fall", "sit"]
    np.testing.assert_array_equal(np.concatenate([dataset.keypoints(index) for index in range(3)], axis=1), CLIP)
    assert find_recording(path).read().length == 12, "a stream takes it whole"


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("video", lambda frame: f"take{frame // 4}.mp4"),
        ("label,frame", lambda frame: f"1,{frame % 4}"),
        ("subject,frame", lambda frame: f"{frame // 4},{frame % 4}"),
    ],
)
def test_a_new_video_or_a_new_count_starts_a_clip_of_the_folders_class(convert, tmp_path, header, cells):
    path = save(tmp_path / "in/fall/a.csv", table(f"{header},{{}}", lambda frame: f"{cells(frame)},{{}}"))
    dataset, _ = convert(tmp_path / "in", *COCO)
    assert dataset.info.labels == ("fall",) and [clip.frames for clip in dataset.info.clips] == [4, 4, 4]
    with pytest.raises(InputError, match="expected one"):
        find_recording(path).read()


def test_an_unnamed_number_is_the_label_only_where_nothing_else_can_be(convert, refusal, tmp_path):
    path = save(tmp_path / "in/a/1.csv", table("", lambda frame: f"{frame // 6},{{}}"))
    assert convert(path, *COCO)[0].info.labels == ("0", "1")
    save(tmp_path / "in/b/1.csv", path.read_text().split())
    assert convert(tmp_path / "in", *COCO)[0].info.labels == ("a", "b")
    save(path, table("", lambda frame: f"{frame // 6 + 1},{frame // 9 + 1},{{}}"))
    assert "column 1 or column 2 may be the label" in refusal(path, *COCO)


def test_people_in_one_frame_keep_their_own_labels(convert, tmp_path):
    pair = people(2, 5, 17, 2)
    lines = [f"{frame},{who},{'ab'[who]},{values(pair[who, frame])}" for frame in range(5) for who in range(2)]
    dataset, _ = convert(save(tmp_path / "a.csv", [f"frame,track_id,action,{HEADER}", *lines]), *COCO)
    assert [clip.label for clip in dataset.info.clips] == [0, 1]
    np.testing.assert_array_equal(np.concatenate([dataset.keypoints(0), dataset.keypoints(1)]), pair)


ONE_CLIP = {
    "frame and joint": joint_lines("frame,landmark,x,y", lambda frame, joint: f"{frame},{joint},{{}}"),
    "joint by joint": joint_lines("Frame,Joint,X,Y", lambda frame, joint: f"{frame},{NAMES[joint]},{{}}", True),
    "the joint called id": joint_lines("time,id,x,y", lambda frame, joint: f"{frame / 10},{joint + 1},{{}}"),
    "the joint called name": joint_lines("name,x,y", lambda frame, joint: f"{NAMES[joint]},{{}}"),
    "no joint column": joint_lines("frame,x,y", lambda frame, joint: f"{frame},{{}}"),
    "joints without a header": joint_lines("", lambda frame, joint: f"{NAMES[joint]},{{}},Tracked"),
    "numbers without a header": joint_lines("", lambda frame, joint: f"{frame + 5},{joint},{{}},2"),
    "only coordinates": joint_lines("", lambda frame, joint: "{}"),
    "an image's name": table("", lambda frame: f"shot_{frame}.png,{{}}"),
    "a frame id": table("", lambda frame: f"{244 + 2 * frame},{{}}"),
    "a time": table("", lambda frame: f"{frame / 30:.3f},{{}}"),
    "a frame and a person": table("", lambda frame: f"{3 * frame},7,{{}}"),
}


@pytest.mark.parametrize("form", ONE_CLIP)
def test_a_clip_in_any_arrangement(tmp_path, form):
    found = read(save(tmp_path / "a.csv", ONE_CLIP[form]), "coco-17", 2, file_layout="coco-17")
    np.testing.assert_array_equal(found, CLIP)


def test_a_joint_without_a_line_is_missing_if_the_frame_is_known(tmp_path):
    lines, expected = ONE_CLIP["frame and joint"], CLIP.copy()
    expected[0, 1, 0] = 0
    np.testing.assert_array_equal(read(save(tmp_path / "a.csv", lines[:18] + lines[19:]), "coco-17", 2), expected)
    lines = ONE_CLIP["the joint called name"]
    with pytest.raises(InputError, match="has 16 of the 17 joints"):
        read(save(tmp_path / "a.csv", lines[:20] + lines[21:]), "coco-17", 2)


def test_a_root_at_zero_is_no_leading_class(tmp_path):
    relative = CLIP - CLIP[:, :, :1]
    np.savetxt(tmp_path / "a.csv", relative.reshape(12, -1), "%.9g", ",")
    np.testing.assert_array_equal(read(tmp_path / "a.csv", "coco-17", 2), relative)


@pytest.mark.parametrize(("column", "followed"), [("person", True), ("id", True), ("track_id", False)])
def test_a_column_that_only_counts_detections_is_no_track(tmp_path, column, followed):
    pair = people(2, 6, 17, 2)
    lines = [f"{frame},{who},{values(pair[(who + frame) % 2, frame])}" for frame in range(6) for who in range(2)]
    found = read(save(tmp_path / "a.csv", [f"frame,{column},{HEADER}", *lines]), "coco-17", 2)
    assert np.array_equal(found, pair) == followed


@pytest.mark.parametrize("person", ["", "4,"])
def test_a_repeated_frame_number_is_no_second_person(tmp_path, person):
    lines = table(f"frame,{'person,' * bool(person)}{{}}", lambda frame: f"{frame // 2},{person}{{}}")
    np.testing.assert_array_equal(read(save(tmp_path / "a.csv", [*lines, lines[-1]]), "coco-17", 2), CLIP)


@pytest.mark.parametrize("column", ["frame", "time"])
def test_two_bodies_at_one_moment_are_two_persons(tmp_path, column):
    pair = people(2, 6, 17, 2)
    lines = [f"{frame},{values(pose)}" for frame in range(6) for pose in pair[:, frame]]
    np.testing.assert_array_equal(read(save(tmp_path / "a.csv", [f"{column},{HEADER}", *lines]), "coco-17", 2), pair)


@pytest.mark.parametrize("leap", [0, 500])
def test_an_unknown_column_of_words_is_asked_about_only_where_the_poses_jump(tmp_path, command, leap):
    lines = [f"{values(pose + leap * (LABELS[frame] == 'fall'))},{LABELS[frame]}" for frame, pose in enumerate(CLIP[0])]
    save(tmp_path / "clips/yoga/all.csv", [f"{HEADER},asana", *lines])
    code, _, error = command("data", "convert", tmp_path / "clips", *COCO, "--out", tmp_path / "out")
    expected = (2, "line 6: the poses jump where the column asana") if leap else (0, "ignored the columns asana")
    assert code == expected[0] and expected[1] in error
