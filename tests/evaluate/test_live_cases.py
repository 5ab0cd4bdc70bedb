"""Streams of real motion that release 0.1.3 got wrong, with the default model, through the command and the library."""

import json
import signal
import subprocess
import sys

import numpy as np
import pytest

import edgegcn
from edgegcn.runtime.live.follow import follow
from tests.support.shared_data import shared

LABEL = "shoulder_abduction_left"
TRACKS = {
    "one.jsonl": [1],
    "five_reps.jsonl": [1] * 5,
    "id_change.jsonl": [1],
    "legs_hidden_beside_other.jsonl": [1, 2],
    "occluded_30fps.jsonl": [-1],
    "occluded_120fps.jsonl": [-1],
    "first_frames_untimed.jsonl": [1],
    "deaf.jsonl": [],
    "time_frame_time.csv": [0],
}
"""The track of each event."""


@pytest.mark.parametrize("name", TRACKS)
def test_through_the_command(command, name):
    code, out, _ = command("stream", "default", shared(f"cases/live/{name}"), "--json", "--threads", 1)
    events = [json.loads(line) for line in out.splitlines()]
    assert code == 0 and sorted((one["track"], one["label"]) for one in events) == [(at, LABEL) for at in TRACKS[name]]
    if len(events) == 1:
        assert (events[0]["start"], events[0]["end"]) == pytest.approx((1.75, 4.05), abs=0.45)


@pytest.mark.parametrize("name", list(TRACKS)[:6])
def test_through_the_library(name):
    frames, linker = [], edgegcn.Linker()
    for number, line in enumerate(map(json.loads, shared(f"cases/live/{name}").read_text().splitlines())):
        poses = [np.array([joint or [0] * 3 for joint in person["keypoints"]], float) for person in line["people"]]
        links = linker.link(number, poses, line["time"])
        ids = [person.get("id", -1 - link) for person, link in zip(line["people"], links, strict=True)]
        frames.append((line["time"], dict(zip(ids, poses, strict=True))))
    events = [event for _, event in follow(edgegcn.load("default", threads=1).live(), frames) if event.end is not None]
    assert sorted((event.track, event.label) for event in events) == [(track, LABEL) for track in TRACKS[name]]


def test_sigterm_in_an_open_pipe_ends_the_event():
    arguments = [sys.executable, "-m", "edgegcn", "stream", "default", "-", "--json", "--starts", "--threads", "1"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        print(
            "".join(shared("cases/live/mid_action.jsonl").read_text().splitlines(True)[:105]),
            file=process.stdin,
            flush=True,
        )
        started = json.loads(process.stdout.readline())
        process.send_signal(signal.SIGTERM)
        ended = json.loads(process.stdout.readline())
        assert process.wait() == 130 and started["end"] is None and ended["end"] > ended["start"] == started["start"]
