import io
import json
import os
import select
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageColor

from edgegcn.render import painter
from tests.support import live
from tests.support.live import FOOT, STANDING, acting, frames
from tests.support.samples import raw_clip


def pair(time):
    return {5: acting(time, (1, 3)), 9: acting(time, (2, 4), joint=FOOT, x=2)}


def line(time, people, ids=True, timed=True):
    listed = [{"keypoints": pose.tolist()} | ({"id": track} if ids else {}) for track, pose in people.items()]
    return json.dumps({"people": listed} | ({"time": time} if timed else {}))


LINES = [line(time, pair(time)) for time in frames(5, 10)]
COUNTS = "track 5: 1 lift\ntrack 9: 1 kick\n"


@pytest.fixture
def stream(command, monkeypatch):
    """Gives the exit code, the events and the error output. A list of lines goes to standard input."""
    monkeypatch.setattr("edgegcn.runtime.recognizer.load", live.load)

    def run(source, *more):
        if isinstance(source, list):
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("\n".join(source).encode())))
        code, out, error = command("stream", "bundle", "-" if isinstance(source, list) else source, "--json", *more)
        return code, [json.loads(row) for row in out.splitlines()], error

    return run


def summary(events):
    return [(event["track"], event["label"], round(event["start"]), round(event["end"] - 0.4)) for event in events]


def test_json_lines_give_events(stream):
    code, events, error = stream(LINES)
    assert (code, error, summary(events)) == (0, COUNTS, [(5, "lift", 1, 3), (9, "kick", 2, 4)])
    assert list(events[0]) == ["track", "label", "start", "end", "confidence", "doubt", "partner"]
    assert [event["end"] is None for event in stream(LINES, "--starts")[1]] == [True, True, False, False]


def test_people_without_ids_are_linked_whatever_their_order(stream):
    shuffled = [dict(sorted(pair(time).items(), reverse=frame % 2)) for frame, time in enumerate(frames(5, 10))]
    _, events, _ = stream([line(0, people, ids=False, timed=False) for people in shuffled], "--fps", 10)
    assert summary(events) == [(-1, "lift", 1, 3), (-2, "kick", 2, 4)]


@pytest.mark.parametrize(
    "bad",
    [
        "Loading weights...",
        "[]",
        '{"time": "noon", "people": []}',
        '{"time": NaN, "people": []}',
        '{"people": []}',
        '{"time": 2, "people": [3]}',
        '{"time": 2, "people": [{"id": [1], "keypoints": []}]}',
        '{"time": 2, "people": [{"id": 1, "keypoints": []}]}',
        '{"time": 2, "people": [{"id": 1, "keypoints": [[1, 2], [3]]}]}',
        '{"time": 2, "people": [{"id": 1, "keypoints": [[1, 2, 3]]}]}',
    ],
)
def test_a_bad_line_is_named_and_costs_nothing(stream, bad):
    code, events, error = stream([*LINES[:21], bad, "", *LINES[21:]])
    assert (code, events) == stream(LINES)[:2] and "line 22" in error and error.removesuffix(COUNTS).count("\n") == 1


def test_keypoints_may_be_flat_or_null(stream):
    rows = [json.loads(row) for row in LINES]
    for row in rows:
        nested, flat = row["people"]
        flat["keypoints"] = np.ravel(flat["keypoints"]).tolist()
        nested["keypoints"][3] = flat["keypoints"][9] = None
    assert stream(["\ufeff" + json.dumps(rows[0]), *map(json.dumps, rows[1:])])[1] == stream(LINES)[1]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "there is no frame"),
        (["1,2,3"], "not JSON"),
        ([line(0, {1: STANDING[:17]})] * 200, "25 joints (ntu-25)"),
        ([LINES[0].replace('"time"', '"timestamp"')], "'timestamp'"),
    ],
)
def test_a_stream_with_nothing_good_is_one_error(stream, lines, message):
    code, events, error = stream(lines)
    assert (code, events, error.count("\n")) == (2, [], 1) and message in error


def test_each_kind_of_bad_line_is_reported_and_so_is_having_nothing_usable(stream):
    error = stream([*LINES[:5], *["oops"] * 12, *[LINES[5].replace("keypoints", "kpts")] * 60])[2]
    assert [error.count(words) for words in ("not JSON", "(10 like it", "(100 like it", "nothing usable")] == [
        2,
        2,
        1,
        1,
    ]


def test_untimed_first_lines_do_not_cost_the_timed_ones(stream):
    untimed = [line(time, pair(time), timed=False) for time in (0, 0.1, 0.2)]
    assert summary(stream(untimed + LINES[3:])[1]) == summary(stream(LINES)[1])


def test_an_assumed_frame_rate_is_named(stream):
    untimed = [line(time, pair(time), timed=False) for time in frames(5, 10)]
    assert stream(untimed)[2].count("taking 30 fps") == 1 and "taking" not in stream(untimed, "--fps", 10)[2]
    assert summary(stream(LINES[:1] + untimed[1:], "--fps", 10)[1])[1:] == summary(stream(LINES)[1])[1:]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_mid_frame_ends_the_events_under_way(stream, monkeypatch, number):
    def signalling(event):
        if event.end is None:
            os.kill(os.getpid(), number)
        return json.dumps(vars(event))

    monkeypatch.setattr("edgegcn.cli.stream._as_json", signalling)
    code, events, error = stream([line(time, {1: acting(time, (1, 9))}) for time in frames(9, 10)], "--starts")
    assert code == 130 and 2 < events[1]["end"] < 3 and "track 1: 1 lift" in error


def test_times_in_milliseconds_and_people_half_seen_are_pointed_out(stream):
    assert "expected times in seconds" in stream([line(1000 * time, pair(time)) for time in frames(2, 10)])[2]
    half = STANDING * (np.arange(25) < 12)[:, None]
    assert "min_seen" in stream([line(time, {1: half}) for time in frames(2, 10)])[2]


def test_a_file_without_times_is_at_the_models_frame_rate_or_at_fps(stream, tmp_path):
    clip = np.stack([list(pair(time).values()) for time in frames(5)], axis=1)
    clip[0, 50, 3] = np.nan
    np.save(tmp_path / "clip.npy", clip)
    assert summary(stream(tmp_path / "clip.npy")[1]) == [(0, "lift", 1, 3), (1, "kick", 2, 4)]
    assert summary(stream(tmp_path / "clip.npy", "--fps", 15)[1]) == [(0, "lift", 2, 6), (1, "kick", 4, 8)]
    assert stream(tmp_path / "clip.npy", "--fps", 0)[0] == 2


def test_a_table_keeps_its_own_ids_and_times(stream, tmp_path):
    header = ",".join(["time_ms", "track_id", *(f"{axis}{joint}" for joint in range(25) for axis in "xyz")])
    rows = [[1000 * (10 + time), track, *pose.ravel()] for time in frames(5, 10) for track, pose in pair(time).items()]
    np.savetxt(tmp_path / "poses.csv", rows, "%g", ",", header=header, comments="")
    assert summary(stream(tmp_path / "poses.csv")[1]) == [(5, "lift", 11, 13), (9, "kick", 12, 14)]


def test_the_picture_shows_each_person_upright_in_their_events_colour(stream, tmp_path):
    assert stream(LINES, "--render", tmp_path / "out.gif")[0] == 0
    with Image.open(tmp_path / "out.gif") as gif:
        assert gif.n_frames == 51
        gif.seek(17)
        stage = np.array(gif.convert("RGB"))[:330]
    rows, columns = np.nonzero((stage == ImageColor.getrgb(painter.COLOURS[0])).all(axis=2))
    assert len(rows) > 500 and columns.max() < painter.WIDTH / 2
    code, events, error = stream(LINES, "--render", tmp_path / "out.gif")
    assert (code, events) == (2, []) and "--force" in error
    assert ".mp4" in stream(LINES, "--render", tmp_path / "out.png")[2]


def test_a_video_is_as_long_as_the_stream(stream, tmp_path):
    av = pytest.importorskip("av", reason="needs the render extra")
    assert stream(LINES[:11], "--render", tmp_path / "out.mp4")[0] == 0
    with av.open(str(tmp_path / "out.mp4")) as video:
        assert len(list(video.decode(video=0))) == 26


def test_an_interrupt_loses_neither_the_events_under_way_nor_the_picture(stream, monkeypatch, tmp_path):
    def interrupted(*_):
        yield from ((time, pair(time)) for time in frames(2.5, 10))
        raise KeyboardInterrupt

    monkeypatch.setattr("edgegcn.data.frames.read_frames", interrupted)
    code, events, _ = stream([], "--render", tmp_path / "out.gif")
    assert code == 130 and (events[0]["label"], events[0]["end"]) == ("lift", 2.5) and (tmp_path / "out.gif").exists()


def test_an_event_is_printed_while_the_pipe_is_still_open(bundle, model):
    arguments = ["stream", bundle, "-", "--backend", "onnxruntime", "--threshold", "0.2", "--release", "0.01"]
    with subprocess.Popen(
        [sys.executable, "-m", "edgegcn", *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        for frame, pose in enumerate(raw_clip(model.config, frames=30)[0]):
            print(line(frame / 10, {"\x1bann": pose}), file=process.stdin)
        print(line(9, {}), file=process.stdin, flush=True)
        assert select.select([process.stdout], [], [], 60)[0]
        assert process.stdout.readline().startswith("\\x1bann\tclass ")
        process.communicate()
    assert process.returncode == 0
