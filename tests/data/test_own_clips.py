import json
import re

import numpy as np
import pytest

from edgegcn.data.store import Dataset
from tests.data import writers
from tests.data.writers import people

ROWS = [("fall/ann 1.npy", "fall", "ann"), ("sit/ann.npy", "sit", "ann"), ("fall/bo.npy", "fall", "bo")]
CLEAN = "path,label,subject\n" + "".join(",".join(row) + "\n" for row in ROWS)
SAME_LIST = {
    "clean": CLEAN,
    "no header": CLEAN.partition("\n")[2],
    "semicolons, BOM and CRLF": "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
    "a title and empty rows": "Ward 3, path study\n\n" + CLEAN.replace("\n", "\n,,\n"),
    "Windows paths and padding": CLEAN.replace("/", "\\").replace(",", " , "),
    "an index and other names": ",Class,Subject ID,File Name,note\n"
    + "".join(f'{i},{label},{who},"{path}","a,\nb"\n' for i, (path, label, who) in enumerate(ROWS)),
    "letter case": CLEAN.replace("fall,bo", "Fall,bo").replace("sit,ann", "sit,ANN"),
}


@pytest.fixture
def clips(tmp_path):
    for seed, (path, _, _) in enumerate(ROWS):
        writers.npy(tmp_path / "clips" / path, people(joints=33, confidence=True, seed=seed))
    return tmp_path / "clips"


def listed(dataset):
    return [(clip.name, dataset.info.labels[clip.label], clip.subject) for clip in dataset.info.clips]


@pytest.mark.parametrize("form", SAME_LIST)
def test_a_list_as_people_save_it(convert, clips, form):
    (clips / "list.csv").write_bytes(SAME_LIST[form].encode())
    dataset, _ = convert(clips / "list.csv", "--test-subjects", "Bo")
    assert listed(dataset) == ROWS and dataset.indices("test") == [2]
    np.testing.assert_array_equal(dataset.keypoints(2), people(joints=33, confidence=True, seed=2))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n", "expected a header with the columns path and label"),
        ("path,label\n", "lists no clips"),
        (CLEAN + "gone.npy,sit,bo\n", "line 5: .*gone.npy does not exist"),
        (CLEAN + "./sit/ann.npy,fall,bo\n", "lines 3 and 5 both list"),
        (CLEAN.replace("sit,ann", ",ann"), "line 3 has no label"),
        (CLEAN.replace("sit,ann", "sit"), "line 3 has no subject"),
        (CLEAN.replace("sit,ann", "sit, slowly,ann"), "line 3 has 4 cells"),
        (CLEAN.replace("sit,ann", 'sit,"ann'), "line 3: expected a quote at each end"),
        (CLEAN.replace("subject", "split"), "line 2: expected the split train, val or test, got 'ann'"),
        (CLEAN.replace("sit,ann", "sit,zoë"), "line 3 is not UTF-8"),
    ],
)
def test_a_bad_list_is_named_with_its_line(refusal, clips, content, message):
    (clips / "list.csv").write_bytes(content.encode("cp1252"))
    assert re.search(f"list.csv: .*{message}", refusal(clips / "list.csv"))


def test_a_folder_a_class_says_what_it_ignores(convert, clips):
    (clips / "fall" / "video.mp4").touch()
    (clips / "fall" / "._bo.npy").touch()
    dataset, notes = convert(clips, "--subject-pattern", "/([a-z]+)", "--fps", 25)
    info = dataset.info
    assert sorted(listed(dataset)) == sorted(ROWS) and "video.mp4" in notes
    assert (info.layout.name, info.channels, info.fps, info.mirrored_labels) == ("mediapipe-33", 4, 25, None)
    assert {clip.subject for clip in info.clips if clip.split == "test"} == {"bo"}, "only ann shows sit"


def test_a_bad_clip_stops_the_conversion_or_is_named(convert, refusal, clips):
    (clips / "fall" / "a.csv").write_text("5,2,3,4\n1,2\n")
    assert "a.csv: line 2 has 2 values" in refusal(clips)
    dataset, notes = convert(clips, "--skip-bad")
    assert len(dataset.info.clips) == 3 and "a.csv: line 2 has 2 values" in notes


def test_what_the_files_do_not_say_is_asked_for(convert, refusal, tmp_path):
    for label in ("a", "b"):
        writers.npy(tmp_path / "clips" / label / "1.npy", people(joints=17))
    assert "fit coco-17 and h36m-17: say which with --layout" in refusal(tmp_path / "clips")
    assert "pass --channels xyz or xyc" in refusal(tmp_path / "clips", "--layout", "coco-17")
    dataset, _ = convert(tmp_path / "clips", "--layout", "coco-17", "--channels", "xyc", "--to-layout", "openpose-18")
    assert dataset.info.confidence and dataset.keypoints(0).shape == (1, 6, 18, 3)


def test_folders_named_train_and_test_are_the_split(convert, refusal, tmp_path):
    for path in ("train/a/1", "train/b/deeper/2", "Test/A/3", "val/a/4"):
        writers.npy(tmp_path / "clips" / f"{path}.npy", people(joints=21, dimensions=2))
    info = convert(tmp_path / "clips")[0].info
    assert [(clip.name[-5], clip.label, clip.split) for clip in info.clips] == [
        *(("3", 0, "test"), ("1", 0, "train"), ("2", 1, "train"), ("4", 0, "train"))
    ]
    assert "come with a split" in refusal(tmp_path / "clips", "--test-share", 0.5)


@pytest.mark.parametrize(
    ("options", "tested"),
    [((), 8), (("--test-share", 0), 0), (("--test-share", 1), 40), (("--subject-pattern", r"s\d"), 8)],
)
def test_a_fifth_is_held_out_by_class_or_by_subject(convert, tmp_path, options, tested):
    for index in range(40):
        writers.npy(tmp_path / "clips" / "ab"[index % 2] / f"s{index // 8}_{index}.npy", people(1, 1, 21, 2))
    held = [clip for clip in convert(tmp_path / "clips", *options)[0].info.clips if clip.split == "test"]
    assert len(held) == tested == 2 * sum(clip.label for clip in held)
    assert len({clip.subject for clip in held}) <= 1


def test_mirroring_swaps_the_labels_that_name_a_side(convert, refusal, tmp_path):
    for label in ("upright", "Wave Left"):
        writers.npy(tmp_path / "clips" / label / "1.npy", people(1, 1, 21, 2))
    assert "Wave Left becomes Wave Right, which is no class" in refusal(tmp_path / "clips", "--mirror")
    writers.npy(tmp_path / "clips" / "wave right" / "1.npy", people(1, 1, 21, 2))
    assert convert(tmp_path / "clips", "--mirror")[0].info.mirrored_labels == (0, 2, 1)


def test_info_shows_lengths_missing_joints_and_leaks(command, convert, tmp_path):
    twin, gappy = people(1, 4, 21, 2), people(1, 9, 21, 2, seed=1)
    gappy[0, 0] = gappy[0, 1:5, 4] = 0
    for path, clip in (("train/a/1", twin), ("train/b/2", gappy), ("test/a/3", twin)):
        writers.npy(tmp_path / "clips" / f"{path}.npy", clip)
    convert(tmp_path / "clips")
    found = json.loads(command("data", "info", tmp_path / "dataset", "--json")[1])
    assert found["clips_in_both"] == [["test/a/3.npy", "train/a/1.npy"]]
    assert {joint: share for joint, share in found["missing_joints"].items() if share} == {"thumb_tip": 0.25}
    assert found["empty_frames"] == pytest.approx(1 / 17)
    assert found["frames"] == {"shortest": 4, "median": 4, "longest": 9}
    text = command("data", "info", tmp_path / "dataset")[1]
    assert re.search(r"\na +1 +1 +4 / 4 / 4\n", text) and "thumb_tip 25%" in text and "training clips: 1 (" in text


def test_three_commands_take_openpose_output_to_a_verified_bundle(command, tmp_path):
    def take(label, seed):
        """With a bystander."""
        clip = people(2, 8, 25, 2, True)
        clip[..., :2] += np.random.default_rng(seed).normal(0, 0.01, clip[..., :2].shape)
        clip[0, ..., 1] += np.linspace(0, 1 if label == "fall" else -1, 8)[:, None]
        return clip

    for seed in range(40):
        label = ("fall", "rise")[seed % 2]
        writers.openpose(tmp_path / "clips" / label / f"take{seed}", take(label, seed))
    dataset, run, bundle = tmp_path / "dataset", tmp_path / "run", tmp_path / "bundle"
    settings = tmp_path / "small.yaml"
    settings.write_text("model: {widths: [8], frames: 8, streams: [joint]}\ntraining: {epochs: 40}")
    assert command("data", "convert", tmp_path / "clips", "--layout", "body-25", "--out", dataset)[0] == 0
    assert command("train", dataset, "--config", settings, "--out", run)[0] == 0
    code, out, _ = command("export", run / "model.safetensors", "--target", "cpu", "--out", bundle)
    assert code == 0 and "onnxruntime" in out
    unseen = [writers.openpose(tmp_path / label, take(label, 99)) for label in ("fall", "rise")]
    out = command("predict", bundle, *unseen, "--layout", "body-25")[1]
    assert [line.split("\t")[1] for line in out.splitlines()] == ["fall", "rise"]
    assert len(Dataset(dataset).indices("test")) == 8


def test_a_split_that_may_share_people_says_so(convert, tmp_path):
    for index in range(10):
        writers.npy(tmp_path / f"clips/{'ab'[index % 2]}/s{index}.npy", people(joints=33, confidence=True, seed=index))
    assert "no subjects are known" in convert(tmp_path / "clips")[1]
    for options in (("--subject-pattern", r"s\d"), ("--test-share", "0")):
        assert "no subjects are known" not in convert(tmp_path / "clips", *options)[1]


def test_the_layout_that_the_error_shows_works(convert, refusal, tmp_path):
    for label in "ab":
        writers.npy(tmp_path / f"clips/{label}/1.npy", people(joints=2, dimensions=2))
    (tmp_path / "leg.yaml").write_text(re.search("{.*}", refusal(tmp_path / "clips"))[0])
    dataset, _ = convert(tmp_path / "clips", "--layout", tmp_path / "leg.yaml")
    assert list(dataset.info.layout.joints) == ["hip", "knee"]


def test_clips_in_place_of_a_dataset_or_a_bundle_name_the_missing_step(command, clips):
    assert "`edgegcn data convert` makes one" in command("data", "info", clips)[2]
    assert "`edgegcn export` makes one" in command("predict", "model.bundle", clips)[2]
