"""Videos through each command, with a stand-in for the estimator: a person whose place is the frame's grey level."""

import json
import tracemalloc
import weakref

import av
import numpy as np
import pytest
from PIL import Image, ImageColor

from edgegcn.data.readers import video
from edgegcn.data.store import Dataset
from edgegcn.render.overlay import Overlay
from edgegcn.render.style import ALARM, PAPER
from edgegcn.runtime.live.events import Event
from tests.support.videos import POSE, grey, pose_model, write_video

SIZE = (320, 420)


class Follower:
    def estimate(self, picture):
        return np.float32([np.add(POSE, [picture.image.getpixel((0, 0))[0], 0, 0])])


@pytest.fixture
def follower(monkeypatch):
    monkeypatch.setattr(video, "new_estimator", Follower)


def walk(path, step=4, frames=30):
    return write_video(path, [grey(125 + step * number, SIZE) for number in range(frames)])


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_poses_writes_json_lines_in_pixels(command, tmp_path):
    model = pose_model(tmp_path / "m.onnx", "rtmo", [POSE], [0.9], (420, 320))
    arguments = ("poses", walk(tmp_path / "a.mp4", frames=3), "--pose", model, "--out", tmp_path / "a.jsonl")
    assert command(*arguments)[0] == 0
    people = [{"id": 0, "keypoints": POSE.tolist()}]
    assert lines((tmp_path / "a.jsonl").read_text()) == [{"time": time, "people": people} for time in (0, 0.04, 0.08)]
    assert "--force" in command(*arguments)[2]


@pytest.mark.parametrize("name", ["predict", "stream"])
def test_a_video_gives_what_its_poses_give(follower, command, flat_bundle, tmp_path, name):
    command("poses", walk(tmp_path / "a.mp4"), "--out", tmp_path / "a.jsonl")
    options = ("--json", "--no-input-check", *("--threshold", 0.3, "--release", 0.1) * (name == "stream"))
    results = [lines(command(name, flat_bundle, tmp_path / file, *options)[1]) for file in ("a.mp4", "a.jsonl")]
    direct, stored = ([line | {"file": None} for line in result] for result in results)
    assert direct and direct == stored


def test_a_folder_of_videos_becomes_a_dataset(follower, command, tmp_path):
    for label, step in (("left", -4), ("right", 4)):
        for number in range(2):
            walk(tmp_path / f"videos/{label}/{number}.mp4", step, frames=5 + number)
    assert command("data", "convert", tmp_path / "videos", "--out", tmp_path / "dataset")[0] == 0
    info = Dataset(tmp_path / "dataset").info
    assert (info.layout.name, info.dimensions, info.confidence, info.fps) == ("coco-17", 2, True, 25)
    assert sorted((clip.name, clip.frames) for clip in info.clips)[:2] == [("left/0.mp4", 5), ("left/1.mp4", 6)]


def test_a_table_of_actions_may_name_videos(follower, command, flat_bundle, tmp_path):
    command("poses", walk(tmp_path / "a.mp4"), "--out", tmp_path / "a.jsonl")
    reports = []
    for file in ("a.mp4", "a.jsonl"):
        (tmp_path / "actions.csv").write_text(f"file,label,start,end\n{file},right,0.1,1\n")
        code, out, _ = command("eval", flat_bundle, tmp_path / "actions.csv", "--no-input-check", "--json")
        reports.append((code, out.replace(file, "")))
    assert reports[0] == reports[1] and code == 0


def test_a_3d_model_refuses_a_video_before_it_is_read(command, bundle):
    code, _, error = command("stream", bundle, "missing.mp4", "--backend", "onnxruntime")
    assert code == 2 and "a video gives 2D keypoints" in error


@pytest.mark.parametrize("suffix", [".mp4", ".gif"])
@pytest.mark.parametrize("hidden", [False, True])
def test_render_draws_over_the_picture_or_leaves_it_out(follower, command, flat_bundle, tmp_path, suffix, hidden):
    out = tmp_path / f"out{suffix}"
    arguments = ("stream", flat_bundle, walk(tmp_path / "a.mp4", frames=10), "--no-input-check", "--render", out)
    assert command(*arguments, *["--hide-picture"] * hidden)[0] == 0
    with av.open(str(out)) as film:
        frames = list(film.decode(video=0))
    step = 3 if suffix == ".gif" else 1
    np.testing.assert_allclose([frame.time for frame in frames[:4]], 0.04 * step * np.arange(4), atol=1e-3)
    picture, ground = frames[0].to_ndarray(format="rgb24").astype(int), ImageColor.getrgb(PAPER) if hidden else 125
    assert picture.shape[1::-1] == SIZE and abs(picture[100:, :180] - ground).max() < 8
    assert abs(picture[300:390, 225:240] - ground).max() > 60  # The legs.


def shots(count, alive):
    for number in range(count):
        shot = video.Shot(number / 10, Image.new("RGB", SIZE, "grey"), {7: POSE})
        alive.append(weakref.ref(shot.image))
        yield shot


def test_a_label_shows_from_its_report_to_its_end(tmp_path):
    with Overlay(tmp_path / "out.gif") as overlay:
        for number, _ in enumerate(overlay.recording(shots(6, []))):
            if number in (2, 4):
                overlay.mark(Event(track=7, label="fall", start=0, end=0.4 if number == 4 else None, confidence=1))
        overlay.write()
    with av.open(str(tmp_path / "out.gif")) as film:
        bodies = [frame.to_ndarray(format="rgb24")[190:].astype(int) for frame in film.decode(video=0)]
    marked = [(abs(body - ImageColor.getrgb(ALARM)).max(axis=2) < 16).any() for body in bodies]
    assert marked == [False, False, True, True, False, False]


def test_rendering_keeps_nothing_of_past_frames(tmp_path):
    alive, used = [], []
    tracemalloc.start()
    with Overlay(tmp_path / "out.mp4") as overlay:
        for _ in overlay.recording(shots(100, alive)):
            assert sum(image() is not None for image in alive) <= 2
            used.append(tracemalloc.get_traced_memory()[0])
        overlay.write()
    tracemalloc.stop()
    assert used[-1] - used[50] < 50_000
