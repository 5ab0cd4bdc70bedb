import numpy as np
import pytest

import edgegcn
from benchmarks.everyday import alarms, real_clips
from edgegcn import packaged, records
from edgegcn.live_profile import LiveProfile
from edgegcn.models.model_file import load_model
from edgegcn.motion.camera import Draws, project
from edgegcn.motion.everyday import training_settings
from edgegcn.motion.humanoid import Humanoid
from edgegcn.motion.motion import FPS, LABELS, LAYOUT
from edgegcn.motion.moves import Move
from edgegcn.motion.scenes import Script
from tests.support.shared_data import unpacked


@pytest.fixture(scope="module")
def everyday():
    with edgegcn.load("everyday", threads=1) as recognizer:
        yield recognizer


def test_it_is_small_and_has_the_settings_that_the_command_trains_with():
    assert sum(file.stat().st_size for file in packaged.bundle_path("everyday").rglob("*")) < 5_000_000
    config = load_model("everyday").config
    assert config.labels == LABELS
    assert config.live == records.parse(LiveProfile, training_settings(1).model["live"], "live")


@pytest.mark.parametrize("pixels_a_metre", [20, 1000])
@pytest.mark.parametrize(
    ("path", "seconds", "falls"),
    [("stand stagger side", 0.9, 1), ("stand crouch chair", 1.5, 0), ("stand bend bend stand", 2.5, 0)],
)
def test_a_fall_raises_an_alarm_at_any_image_size_and_sitting_or_bending_does_not(
    everyday, path, seconds, falls, pixels_a_metre
):
    random = np.random.default_rng(5)
    script = Script("stand", random)
    script.hold(3)
    script.make(Move(0, path, (seconds, seconds)))
    script.hold(4)
    image = project(script.perform(Humanoid(tuple(LAYOUT.joints)))[0].poses[None], Draws(1, random))[0]
    poses = np.concatenate([(image + 10) * pixels_a_metre, np.ones_like(image[..., :1])], -1)
    assert len(alarms(everyday, ((frame / FPS, {1: pose}) for frame, pose in enumerate(poses)))) == falls


def test_real_falls_raise_an_alarm_and_other_clips_none(everyday, tmp_path):
    clips = real_clips(everyday, unpacked("falls", tmp_path) / "gmdcsa24")
    assert len(clips) == 23
    counts = {name: len(alarms(everyday, frames)) for name, frames in clips.items()}
    assert {name for name in clips if counts[name]} == {name for name in clips if name.startswith("fall/")}
    assert sum(counts.values()) <= 14 + 1  # One clip begins with garbled poses, which raise an alarm of their own.
