import numpy as np
import pytest

from edgegcn.cli.main import main
from edgegcn.data.store import Dataset
from edgegcn.errors import InputError
from edgegcn.models.model_file import load_model
from edgegcn.motion.camera import Draws, project
from edgegcn.motion.capture import Trial, read_trials, split_trials
from edgegcn.motion.estimator import film
from edgegcn.motion.everyday import generate_dataset
from edgegcn.motion.humanoid import Humanoid
from edgegcn.motion.lead_ins import lead_ins
from edgegcn.motion.motion import ANKLES, FALL, FPS, LABELS, LAYOUT, SHOULDERS, Motion, as_fall, joined, middle, runs
from edgegcn.motion.moves import DELIBERATE, FALLS, ON_BED, Move
from edgegcn.motion.postures import POSTURES
from edgegcn.motion.rules import label_frames
from edgegcn.motion.scenes import Scenes, Script
from edgegcn.motion.windows import WindowCutter

BODY = Humanoid(tuple(LAYOUT.joints))


def performed(path, seconds=2.0):
    script = Script(path.split()[0], np.random.default_rng(1))
    script.hold(2)
    script.make(Move(0, path, (seconds, seconds)))
    script.hold(2)
    return script.perform(BODY)[0].poses


def write_set(path, trials):
    """`trials` is each subject's poses."""
    y_up = np.concatenate(list(trials.values()))[..., [1, 2, 0]].transpose(1, 2, 0)
    deltas = np.diff(np.round(y_up * 1000).astype(np.int16), prepend=0).astype(np.int16)
    offsets = np.cumsum([0, *map(len, trials.values())])
    np.savez(path, delta_mm=deltas, offsets=offsets, subject=list(trials), description=["bend"] * len(trials))


@pytest.fixture
def motion_folder(tmp_path):
    bend = performed("stand bend stand")
    glitch = bend + (np.arange(len(bend)) == 9)[:, None, None]
    write_set(tmp_path / "cmu.npz", {1: bend, 6: bend, 90: bend, 2: glitch})
    write_set(tmp_path / "accad_male1.npz", {"Male1": bend})
    write_set(tmp_path / "uiprmd.npz", {"s01": bend, "s10": bend})
    return tmp_path


def test_held_out_subjects_stunts_and_glitches_are_not_learnt(motion_folder):
    learnt, held_out = split_trials(motion_folder)
    assert [trial.subject for trial in learnt] == ["1", "Male1", "s01"]
    assert [trial.subject for trial in held_out] == ["6", "s10"]
    np.testing.assert_allclose(learnt[0].poses, performed("stand bend stand"), atol=1e-3)


def test_a_missing_set_is_named(tmp_path):
    with pytest.raises(InputError, match=r"motion capture at .*cmu\.npz"):
        read_trials(tmp_path / "cmu.npz")


@pytest.mark.parametrize(
    ("path", "description", "expected"),
    [
        ("stand stand", "", set()),
        ("stand bend bend stand", "", {"bend"}),
        ("stand squat squat stand", "", {"squat"}),
        ("stand crouch chair", "sit", {"sit_down"}),
        ("chair crouch stand", "sit", {"stand_up"}),
        ("stand all_fours prone", "", {"lie_down"}),
        ("prone all_fours stand", "", {"get_up"}),
    ],
)
def test_rules_name_a_scripted_move(path, description, expected):
    assert {LABELS[label] for label in label_frames(performed(path, 3), description) if label} == expected


def test_every_move_names_known_postures():
    names = {name for move in (*DELIBERATE, *FALLS) for stop in move.stops for name in stop.rstrip("?").split("|")}
    assert {name.removesuffix(ON_BED) for name in names} == set(POSTURES)


@pytest.mark.parametrize("kind", [Scenes.scripted_fall, Scenes.physical_fall])
def test_a_fall_has_one_interval_in_which_the_shoulders_drop(kind):
    scenes = Scenes([], np.random.default_rng(0))
    for _ in range(15):
        scene = kind(scenes)
        ((start, end),) = runs(scene.labels == FALL)
        heights = middle(scene.poses, SHOULDERS)[:, 2]
        assert heights[start] - heights[end] > 0.15 and end - start < 3 * FPS
        assert np.abs(np.diff(scene.poses, axis=0)).max() < 0.7


def test_joined_motion_carries_on_from_where_the_first_ends():
    first, second = performed("stand bend stand"), performed("stand crouch chair")
    moved = first[..., [1, 0, 2]] * [-1, 1, 1] + [4, 5, 0]
    both = joined(*(Motion(poses, np.zeros(len(poses), np.int8)) for poses in (moved, second)))
    assert np.abs(np.diff(both.poses, axis=0)).max() < 0.15


def test_cameras_see_a_standing_person_upright_and_unmirrored():
    image = project(np.tile(BODY.posed(np.zeros((1, 25))), (200, 1, 1, 1)), Draws(200, np.random.default_rng(0)))[:, 0]
    assert (middle(image, SHOULDERS)[:, 1] < middle(image, ANKLES)[:, 1]).all()
    # Someone who faces the camera has their left shoulder on the right, and a raised camera sees their nose lower.
    left_on_the_right = image[:, 5, 0] - image[:, 6, 0]
    nose_below_ears = image[:, 0, 1] - image[:, 3:5, 1].mean(1)
    assert np.corrcoef(left_on_the_right, nose_below_ears)[0, 1] > 0.3


def test_estimators_differ_in_confidence_missing_joints_and_lost_frames():
    keypoints, found = film(np.tile(performed("stand stand")[:32], (300, 1, 1, 1)), 10, np.random.default_rng(0))
    confidence = keypoints[..., 2]
    assert (keypoints[confidence == 0] == 0).all() and (keypoints[confidence > 0] > 0).all() and confidence.max() == 1
    for takes in ((confidence == 1).all((1, 2)), (confidence == 0).any((1, 2)), ~found.all(1)):
        assert 0.05 < takes.mean() < 0.7


def test_only_windows_that_show_the_descent_are_falls():
    standing = np.tile(BODY.posed(np.zeros((1, 25))), (10 * FPS, 1, 1))
    sinking = standing - np.clip(np.arange(10 * FPS) / FPS - 5, 0, 1)[:, None, None] * [0, 0, 3]
    windows = list(WindowCutter([], [as_fall(sinking)]).windows(300, np.random.default_rng(0)))
    shown = [(label, window[[0, -1], SHOULDERS, 1], np.ptp(window[0, :, 1])) for label, window in windows]
    drops = [(label == FALL, (ends[1] - ends[0]).mean() / size) for label, ends, size in shown if ends.all()]
    assert np.quantile([drop for fall, drop in drops if fall], 0.05) > 0.4
    assert np.quantile([drop for fall, drop in drops if not fall], 0.5) < 0.4
    # A window that begins half way down is not a fall either.
    assert (
        np.quantile([drop for fall, drop in drops if not fall], 0.9)
        < np.median([drop for fall, drop in drops if fall]) / 2
    )


def test_a_scene_can_continue_a_captured_squat_from_near_its_lowest_point():
    squatting = performed("stand squat squat stand")
    (lead_in,) = lead_ins([Trial("1", "squat", squatting).labelled()])["squat"]
    lowest, first, last = squatting[:, SHOULDERS, 2].min(), *lead_in.poses[[0, -1], SHOULDERS, 2].min(1)
    assert first - last > 0.4 and last - lowest < 0.15


def test_a_seed_decides_the_dataset(motion_folder):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        generate_dataset(motion_folder, motion_folder / name, 60, seed)
    first, again, other = (Dataset(motion_folder / name).checksum for name in "abc")
    assert first == again != other


def test_one_command_trains_a_model_for_live_use(motion_folder):
    out = motion_folder / "out"
    assert main(["train-everyday", str(motion_folder), "--out", str(out), "--windows", "100", "--epochs", "1"]) == 0
    config = load_model(out / "run" / "model.safetensors").config
    assert (config.labels, config.background, config.action_seconds) == (LABELS, "background", 3)
    assert "fall" in config.live.actions and "mocap.cs.cmu.edu" in config.credit
