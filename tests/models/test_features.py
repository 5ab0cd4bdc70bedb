import numpy as np
import pytest
import torch

from edgegcn.models.config import STREAMS, from_preset
from edgegcn.models.features import StreamFeatures
from edgegcn.skeleton.clips import fill_slots, fit_clip
from edgegcn.skeleton.layout import built_in
from tests.support.samples import raw_clip
from tests.support.shared_data import agcn_cases, shared

NTU = built_in("ntu-25")
CONFIG = from_preset("edge", layout=NTU, labels=["a", "b"])


def streams(clip, preprocess):
    config = from_preset(
        "edge", layout=NTU, labels=["a", "b"], streams=list(STREAMS), preprocess=preprocess, frames=clip.shape[1]
    )
    values = StreamFeatures(config)(torch.from_numpy(clip)[None])
    return {name: value[0].numpy() for name, value in zip(STREAMS, values, strict=True)}


def test_each_stream_is_the_papers():
    clip = raw_clip(CONFIG, persons=2)
    found = streams(clip, "none")
    for source, values in (("joint", clip), ("bone", clip - clip[:, :, NTU.bone_parents])):
        velocity = np.diff(values, axis=1, append=values[:, -1:])
        np.testing.assert_allclose(found[source], values)
        np.testing.assert_allclose(found[f"{source}-velocity"], velocity)
        np.testing.assert_allclose(found[f"{source}-acceleration"], np.diff(velocity, axis=1, append=velocity[:, -1:]))
    np.testing.assert_allclose(found["distance"], np.linalg.norm(clip[:, :, :, None] - clip[:, :, None], axis=-1), 1e-6)


def test_the_default_normalisation_sees_a_fall_and_2s_agcns_does_not():
    standing = raw_clip(CONFIG, frames=1).repeat(5, axis=1)
    falling = standing - np.float32([0, 0.2, 0]) * np.arange(5, dtype=np.float32)[:, None, None]
    lying = np.ascontiguousarray(standing[..., [1, 2, 0]])
    drop = streams(falling, "gravity")["joint"][0, :, NTU.index("spine_mid")]
    assert (np.diff(drop[:, 1]) < -0.1).all() and not drop[:, [0, 2]].any()
    np.testing.assert_allclose(
        streams(lying, "gravity")["joint"], streams(standing, "gravity")["joint"][..., [1, 2, 0]], atol=1e-5
    )
    np.testing.assert_allclose(streams(falling, "2s-agcn")["joint"], streams(standing, "2s-agcn")["joint"], atol=1e-5)


@pytest.mark.parametrize("preprocess", ["gravity", "extent"])
def test_units_and_place_change_nothing(preprocess):
    clip = raw_clip(CONFIG, persons=2)
    moved = streams(1000 * clip + np.float32([300, -20, 5]), preprocess)
    for name, values in streams(clip, preprocess).items():
        np.testing.assert_allclose(moved[name], values, atol=1e-5)


def test_extent_stretches_what_is_seen_of_the_first_person_over_each_axis():
    clip = raw_clip(CONFIG, persons=2, gaps=True)
    seen = clip.any(-1, keepdims=True)
    points = clip[0][seen[0, ..., 0]]
    expected = (2 * (clip - points.min(0)) / np.ptp(points, axis=0) - 1) * seen
    np.testing.assert_allclose(streams(clip, "extent")["joint"], expected, atol=1e-5)


def test_extent_does_not_magnify_the_noise_of_a_flat_axis():
    clip = raw_clip(CONFIG)
    clip[..., 2] = 2 + clip[..., 2] / 1000
    assert np.abs(streams(clip, "extent")["joint"]).max((0, 1, 2)).tolist() == pytest.approx([1, 1, 0], abs=0.03)


@pytest.mark.parametrize("preprocess", ["gravity", "extent"])
def test_a_missing_joint_makes_no_bone_velocity_or_distance(preprocess):
    clip = raw_clip(CONFIG)
    elbow, wrist = NTU.index("left_elbow"), NTU.index("left_wrist")
    clip[0, 4, elbow] = 0
    found = {name: values[0] for name, values in streams(clip, preprocess).items()}
    assert not found["bone"][4, [elbow, wrist]].any() and found["bone"][5, wrist].all()
    assert not found["joint-velocity"][3:5, elbow].any() and not found["bone-acceleration"][2:5, wrist].any()
    assert not found["distance"][4, elbow].any() and not found["distance"][4, :, elbow].any()


def test_a_difference_has_its_ends_mean_confidence():
    config = from_preset(
        "edge", layout=NTU, labels=["a", "b"], dimensions=2, confidence=True, streams=["bone-velocity"]
    )
    clip = raw_clip(config, frames=config.frames)
    clip[0, 5, 3, 2] = 0
    (found,) = StreamFeatures(config)(torch.from_numpy(clip)[None])
    assert found[0, 0, 0, 3, 2] == pytest.approx(clip[0, :2, 2:4, 2].mean())
    assert not found[0, 0, 4:6, 3].any()


def test_pyskls_3d_normalisation_is_2s_agcns_from_the_first_frames_centre():
    clip = raw_clip(CONFIG, persons=2)
    found, followed = streams(clip, "pyskl")["joint"], streams(clip, "2s-agcn")["joint"]
    centre = found[:1, :, [NTU.index("spine_mid")]]
    np.testing.assert_allclose(found - centre, followed, atol=1e-5)
    travelled = np.linalg.norm(clip[0, :, 1] - clip[0, 0, 1], axis=-1)
    np.testing.assert_allclose(np.linalg.norm(centre[0, :, 0], axis=-1), travelled, atol=1e-5)


@pytest.mark.parametrize(
    ("image_size", "unit", "expected"),
    [
        ((400, 200), 1, [[-0.5, -0.5], [0.5, 0.5], [0, 0]]),
        (None, 1, [[-1, -1], [1, 1], [0, 0]]),
        (None, 0.1, [[10, 5], [30, 15], [0, 0]]),
    ],
)
def test_pyskls_2d_normalisations(image_size, unit, expected):
    config = from_preset("edge", layout=NTU, labels=["a", "b"], dimensions=2, preprocess="pyskl", image_size=image_size)
    clip = torch.zeros(1, 1, 2, 25, 2)
    clip[..., :2, :] = unit * torch.tensor([[100, 50], [300, 150]])
    np.testing.assert_allclose(StreamFeatures(config)(clip)[0][0, 0, 0, :3], expected)


@pytest.mark.parametrize(("row", "stored"), [(0, 0), (20, 1)])
def test_2s_agcns_normalisation_matches_the_official_one(row, stored):
    wanted = from_preset("paper", layout=NTU, labels=["a", "b"]).clip_format
    found = streams(fill_slots(fit_clip(agcn_cases()[0][row], wanted), 2), "2s-agcn")["joint"]
    official = np.load(shared("checkpoints/agcn_expected.npz"))["normalised"][stored]
    np.testing.assert_allclose(found, official.transpose(3, 1, 2, 0), atol=5e-6)
