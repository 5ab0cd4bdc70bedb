import numpy as np
import pytest
import torch

from edgegcn.data.irds import GESTURES
from edgegcn.data.store import Dataset
from edgegcn.data.synthetic import gesture
from edgegcn.skeleton.clips import ClipFormat
from edgegcn.train.augment import Augment
from edgegcn.train.batches import retimed_batch
from edgegcn.train.recipe import Recipe, recipe_for
from tests.support.datasets import INFO, gesture_rows, store

CLIP = torch.from_numpy(gesture(GESTURES[4], 21))[None]


def augmented(dataset, recipe, clip=CLIP, labels=(4,) * 32):
    torch.manual_seed(0)
    return Augment(dataset, recipe)(clip.expand(len(labels), *clip.shape), torch.tensor(labels))


def test_a_mirrored_clip_gets_the_mirrored_label(dataset):
    clips, labels = augmented(Dataset(dataset), Recipe(mirror=True))
    assert set(labels.tolist()) == {4, 5}
    for clip, label in zip(clips, labels, strict=True):
        np.testing.assert_allclose(clip[0], gesture(GESTURES[label], 21), atol=0.03)


def test_nothing_is_mirrored_unless_the_labels_are_declared_symmetric(tmp_path):
    clips, labels = augmented(store(tmp_path / "d", gesture_rows(), mirrored_labels=None), Recipe(mirror=True))
    assert (clips == CLIP).all() and (labels == 4).all()


def test_only_the_fine_classes_are_rotated_and_only_by_two_degrees_an_axis(dataset):
    axes = torch.eye(3).repeat(9, 1)[None, None, :25]
    clips, _ = augmented(Dataset(dataset), Recipe(fine_labels=(GESTURES[1],)), axes, [0] + [1] * 200)
    assert (clips[0] == axes).all()
    rotations = clips[1:, 0, 0, :3]
    torch.testing.assert_close(rotations @ rotations.mT, torch.eye(3).expand(200, 3, 3))
    assert rotations[:, [0, 0, 1], [1, 2, 2]].asin().rad2deg().abs().amax(0).tolist() == pytest.approx([2] * 3, abs=0.1)


@pytest.mark.parametrize("order", [[0, 1, 2], [0, 2, 1]])
def test_a_turn_keeps_heights_whichever_axis_is_up(tmp_path, order):
    stored = store(tmp_path / "d", [(clip[..., order], *rest) for clip, *rest in gesture_rows()])
    clips = augmented(stored, Recipe(turn_degrees=90), CLIP[..., order])[0][..., order]
    assert (clips[..., 1] == CLIP[..., 1]).all() and not torch.allclose(clips[..., 0], CLIP[..., 0], atol=0.1)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_missing_joints_and_confidences_are_left_alone(tmp_path, dimensions):
    clip = torch.cat([CLIP[..., :dimensions] + 100, torch.full((1, 21, 25, 1), 0.5)], -1)
    clip[:, :5, 3] = clip[:, 9, 20] = 0
    clip = torch.cat([clip, torch.zeros_like(clip)])
    stored = store(tmp_path / "d", [(clip, 0, "train", None)], dimensions=dimensions, confidence=True)
    clips, _ = augmented(stored, recipe_for("lite", INFO, mirror=False), clip)
    assert (clips[..., -1] == clip[..., -1]).all() and ((clips == 0) == (clip == 0)).all()
    from_hips = (clips - clips[:, :, :, :1])[:, clip.any(-1)]
    assert from_hips.norm(dim=-1).max() < 2, "a missing joint pulled its neighbours towards the origin"


def test_a_bend_holds_for_the_whole_clip(dataset):
    offsets = augmented(Dataset(dataset), Recipe(bone_bend=0.2))[0] - CLIP
    assert offsets.std() > 0.02 and offsets.std(2).max() < 1e-5


def test_scaling_each_bones_motion_keeps_the_mean_pose(dataset):
    offsets = augmented(Dataset(dataset), Recipe(bone_motion=0.5))[0] - CLIP
    assert offsets.abs().max() > 0.05 and offsets.mean(2).abs().max() < 1e-5


def test_drift_moves_everyone_together_from_where_they_start(dataset):
    pair = torch.cat([CLIP, 2 * CLIP])
    offsets = augmented(Dataset(dataset), Recipe(drift=1), pair)[0] - pair
    assert not offsets[:, :, 0].any() and offsets[:, :, -1].std() > 0.02 and offsets.std((1, 3)).max() < 1e-5


def test_stretching_bones_keeps_their_directions(dataset):
    clips, _ = augmented(Dataset(dataset), Recipe(bone_stretch=0.2))
    children = [joint for joint, parent in enumerate(INFO.layout.bone_parents) if joint != parent]
    after, before = ((x - x[..., INFO.layout.bone_parents, :])[..., children, :] for x in (clips, CLIP))
    ratios = after.norm(dim=-1) / before.norm(dim=-1)
    assert torch.cosine_similarity(after, before, dim=-1).min() > 0.9999
    assert [ratios.min().item(), ratios.max().item()] == pytest.approx([0.8, 1.2], abs=0.01)


@pytest.mark.parametrize("fit", ["resample", "pad"])
def test_retiming_holds_the_ends_and_varies_the_speed_but_keeps_the_order(tmp_path, fit):
    ramp = np.broadcast_to(np.arange(1, 21, dtype=np.float32)[:, None, None], (1, 20, 25, 3))
    dataset, wanted = store(tmp_path / "d", [(ramp, 0, "train", "1")]), ClipFormat(INFO.layout, 3, False, 64, 1, fit)
    clips, _ = retimed_batch(
        dataset, np.zeros(40, int), wanted, Recipe(hold=1, uneven_speed=0.7), np.random.default_rng(0)
    )
    times = [clip[clip > 0] for clip in clips[:, 0, :, 0, 0]]
    assert all(time[0] == 1 and time[-1] == pytest.approx(20) and (np.diff(time) >= 0).all() for time in times)
    held = [np.mean(time == 1) for time in times]
    assert min(held) < 0.05 and max(held) > 0.3
    assert np.median([np.ptp(np.log(np.diff(time[(time > 1) & (time < 20)]))) for time in times]) > 0.3
