"""The default model with the default settings, on IRDS's even subjects. With -s, these print their figures."""

import json

import numpy as np
import pytest

import edgegcn
from tests.support.datasets import store
from tests.support.live import frames, run
from tests.support.shared_data import irds, shared

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def even():
    """(name, clip, gesture, subject), in the order in which `edgegcn data convert` stores them."""
    with np.load(shared("data/irds.npz")) as data:
        names = data["names"].tolist()
    return [row for row in zip(names, *irds(), strict=True) if row[3] % 2 == 0]


def test_event_f1_holds_on_a_worse_camera(command, capsys, even, tmp_path):
    store(tmp_path / "irds", [(clip[None], int(label), "test", str(subject)) for _, clip, label, subject in even])
    scores = []
    for camera in ([], ["--thin-to", 15], ["--drop", 0.1], ["--thin-to", 15, "--drop", 0.1]):
        _, out, _ = command("eval", "default", tmp_path / "irds", "--events", "--json", "--threads", 1, *camera)
        scores.append(json.loads(out)["f1"])
        with capsys.disabled():
            print(camera, out)
    assert scores[0] >= 0.85 and np.ptp(scores) <= 0.03


@pytest.mark.parametrize("settings", [{}, {"min_motion": 0}], ids=["default", "the network alone"])
@pytest.mark.parametrize("position", ["stand", "chair"])
def test_ten_still_minutes_raise_no_event(even, position, settings):
    """The first poses of ten clips for a minute each, with noise from 2 to 20 mm."""
    poses = [clip[0] for name, clip, _, _ in even if name.endswith(f"_{position}")]
    random, noise = np.random.default_rng(0), np.linspace(0.002, 0.02, 10)[:, None, None]
    poses = random.permutation(poses)[:10]
    live = edgegcn.load("default", threads=1).live(**settings)
    assert run(live, frames(60), lambda _: dict(enumerate(poses + noise * random.normal(size=poses.shape)))) == []
