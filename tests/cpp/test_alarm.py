"""The C++ alarm example, on the packaged model and a real fall."""

import json
import subprocess

import numpy as np
import pytest

from edgegcn.packaged import bundle_path
from tests.support.shared_data import unpacked


@pytest.fixture(scope="module")
def gmdcsa(tmp_path_factory):
    return unpacked("falls", tmp_path_factory.mktemp("falls")) / "gmdcsa24"


def alarm(installed, frames, *label):
    command = [installed.prefix / "bin/edgegcn-alarm", bundle_path("everyday"), *label]
    return subprocess.run(command, input=frames, capture_output=True, text=True)


@pytest.mark.parametrize(("name", "falls"), [("fall/S3_20.jsonl", 1), ("adl/S2_23.jsonl", 0)])
def test_it_raises_the_alarms_that_stream_prints(installed, onnxruntime_for_cpp, gmdcsa, command, name, falls):
    frames = map(json.loads, (gmdcsa / name).read_text().splitlines())
    rows = ([frame["time"], *np.ravel([one["keypoints"] for one in frame["people"]])] for frame in frames)
    done = alarm(installed, "".join(" ".join(map(str, row)) + "\n" for row in rows))
    events = map(json.loads, command("stream", "everyday", gmdcsa / name, "--json")[1].splitlines())
    starts = [event["start"] for event in events if event["label"] == "fall"]
    assert done.returncode == 0 and len(starts) == falls
    assert [float(line.split()[-2]) for line in done.stdout.splitlines()] == pytest.approx(starts, abs=0.01)


def test_it_refuses_what_could_never_raise_one(installed, onnxruntime_for_cpp):
    assert "no label fell" in alarm(installed, "", "fell").stderr
    assert "51 numbers a person" in alarm(installed, "0 1 2 3\n").stderr
