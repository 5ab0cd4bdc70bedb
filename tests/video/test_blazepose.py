"""BlazePose on real videos, held to the poses that mediapipe 0.10.21 gave for them."""

import json
import zipfile
from itertools import islice

import numpy as np
import pytest
from PIL import Image

from edgegcn.data.readers.video import read_shots
from edgegcn.video.blazepose import weights
from edgegcn.video.blazepose.litert import Network, with_only_outputs
from edgegcn.video.blazepose.region import Region
from edgegcn.video.source import open_source
from tests.support.videos import grey, write_video

MORE_VIDEOS = ("fall/S1_13", "fall/S3_19", "adl/S2_23", "adl/S3_19")


def error_of(pose, expected):
    """The mean distance between joints, as a share of the person's length."""
    return np.linalg.norm(pose[:, :2] - expected[:, :2], axis=1).mean() / np.ptp(expected[:, :2], axis=0).max()


@pytest.mark.parametrize("name", ["fall/S3_20", *(pytest.param(name, marks=pytest.mark.slow) for name in MORE_VIDEOS)])
def test_the_poses_are_mediapipes(blazepose, gmdcsa, name):
    lines = map(json.loads, (gmdcsa / f"{name}.jsonl").read_text().splitlines())
    expected = {line["time"]: np.array(line["people"][0]["keypoints"]) for line in lines if line["people"]}
    shots = {round(shot.time, 3): list(shot.people.values()) for shot in read_shots(gmdcsa / f"videos/{name}.mp4")}
    pairs = [(shots[time][0], pose) for time, pose in expected.items() if shots[time]]
    assert len(pairs) >= 0.9 * len(expected) and max(map(len, shots.values())) == 1
    assert np.median([error_of(*pair) for pair in pairs]) < 0.035
    assert np.mean([abs(ours[:, 2] - theirs[:, 2]) for ours, theirs in pairs]) < 0.08


def test_three_people_are_found_and_keep_their_ids(blazepose, gmdcsa, tmp_path):
    alone = list(islice(read_shots(gmdcsa / "videos/fall/S3_20.mp4"), 20))
    images = [np.hstack(3 * [np.asarray(shot.image)[:, 320:640]]) for shot in alone]
    crowd = list(read_shots(write_video(tmp_path / "three.mp4", images, [shot.time for shot in alone])))[-5:]
    assert len({track for shot in crowd for track in shot.people}) == 3
    for place, pose in enumerate(sorted(crowd[-1].people.values(), key=lambda pose: pose[0, 0])):
        assert error_of(pose - [320 * place - 320, 0, 0], alone[-1].people[0]) < 0.04


def test_leaving_the_mask_out_changes_no_other_output(blazepose, gmdcsa):
    model = weights.load_weights()[weights.LANDMARKS]
    picture = next(open_source(gmdcsa / "videos/adl/S2_23.mp4").pictures)
    crop = Region(320, 240, 480).crop(picture.image, 256) / np.float32(255)
    whole, pruned = Network(model, 1).run(crop), Network(with_only_outputs(model, (0, 3)), 1).run(crop)
    for position, output in zip((0, 3), pruned, strict=True):
        np.testing.assert_allclose(output, whole[position], atol=1e-3)


def test_a_region_beyond_the_picture_repeats_its_edges():
    image = np.random.default_rng(0).integers(0, 256, (6, 10, 3), np.uint8)
    crop = Region(5, 3, 16).crop_extended(Image.fromarray(image), 16)
    np.testing.assert_array_equal(crop, np.pad(image, [(5, 5), (3, 3), (0, 0)], "edge"))


def test_a_video_with_nobody_gets_one_message(blazepose, command, tmp_path):
    path = write_video(tmp_path / "room.mp4", 3 * [grey(90)])
    code, _, error = command("poses", path, "--out", tmp_path / "poses.jsonl")
    assert (code, error) == (2, f"edgegcn: error: {path}: nobody was found in the video\n")


@pytest.fixture
def own_index(tmp_path, monkeypatch):
    """pip's settings, as a user would make them, for a folder of wheels and no network."""
    (tmp_path / "wheels").mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "wheels"))
    return tmp_path / "wheels"


def test_other_weights_are_refused_and_not_cached(own_index, command, tmp_path):
    with zipfile.ZipFile(own_index / "mediapipe-0.10.21-py3-none-any.whl", "w") as wheel:
        folder = "mediapipe-0.10.21.dist-info"
        wheel.writestr(f"{folder}/METADATA", "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21")
        wheel.writestr(f"{folder}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any")
        for name in weights.SHA256:
            wheel.writestr(name, "something else")
    code, _, error = command("poses", write_video(tmp_path / "a.mp4", [grey(0)]))
    assert code == 2 and "wrong SHA-256" in error and not weights.cached_file().exists()


def test_with_no_network_the_weights_are_given_as_a_file(filled_cache, own_index, command, tmp_path):
    video = write_video(tmp_path / "a.mp4", [grey(0)])
    code, _, error = command("poses", video)
    assert code == 1 and "pip could not fetch" in error and "--pose" in error
    assert "nobody was found" in command("poses", video, "--pose", filled_cache / "edgegcn/blazepose.zip")[2]
    assert "does not hold BlazePose's weights" in command("poses", video, "--pose", video)[2]
