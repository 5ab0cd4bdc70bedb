"""A layout is not taken by its count of joints alone."""

import numpy as np
import pytest

from edgegcn.skeleton.layout import built_in
from tests.data import writers
from tests.data.writers import people

KINECT = list(built_in("nw-ucla-20").joints)
HEAD_FIRST = [3, 2, 1, 0, *range(4, 20)]
ARM, LEG = [(0.2, 1.4), (0.3, 1.15), (0.35, 0.9), (0.36, 0.82)], [(0.1, 0.9), (0.12, 0.5), (0.12, 0.1), (0.2, 0.05)]
STANDING = [
    (0, 0.95),
    (0, 1.15),
    (0, 1.45),
    (0, 1.65),
    *((side * x, y) for limb in (ARM, LEG) for side in (1, -1) for x, y in limb),
]


def exercising():
    """[frames, 20, 3] in Kinect's order. The limbs swing, and every bone keeps its length."""
    rest, random = np.pad(STANDING, [(0, 0), (0, 1)], constant_values=2), np.random.default_rng(0)
    clip = np.repeat(rest[None], 12, axis=0)
    for joint, parent in enumerate(built_in("nw-ucla-20").bone_parents):
        if joint > 3:
            length = np.linalg.norm(bone := rest[joint] - rest[parent])
            turned = bone + random.normal(0, 0.4 * length, (12, 3)) * (parent > 3)
            clip[:, joint] = clip[:, parent] + length * turned / np.linalg.norm(turned, axis=1, keepdims=True)
    return clip.astype(np.float32)


def named_table(folder, names, clip):
    (folder / "wave").mkdir(parents=True)
    header = ",".join(f"{name}_{axis}" for name in names for axis in "xyz")
    np.savetxt(folder / "wave/a.csv", clip.reshape(len(clip), -1), "%.9g", ",", header=header, comments="")
    return folder


@pytest.mark.parametrize("options", [(), ("--layout", "hand-21")])
def test_body_markers_are_no_hand(refusal, tmp_path, options):
    folder = named_table(tmp_path / "in", [*KINECT, "nose"], people(1, 3, 21)[0])
    assert ("but hand-21 has wrist there" if options else "pass --layout") in refusal(folder, *options)


def test_forty_values_are_no_kinect_skeleton(refusal, tmp_path):
    writers.npy(tmp_path / "in/wave/a.npy", people(1, 3, 20, 2).reshape(3, 40))
    assert "pass --layout" in refusal(tmp_path / "in")


def test_kinects_own_names_are_put_in_order(convert, tmp_path):
    names = ["Head", "ShoulderCenter", "Spine", "HipCenter", *KINECT[4:]]
    dataset, _ = convert(named_table(tmp_path / "in", names, exercising()[:, HEAD_FIRST]), "--layout", "nw-ucla-20")
    np.testing.assert_array_equal(dataset.keypoints(0)[0], exercising())


def test_head_first_data_is_noticed_by_its_bones(convert, refusal, tmp_path):
    writers.npy(tmp_path / "in/wave/a.npy", exercising()[:, HEAD_FIRST])
    for options in ((), ("--layout", "nw-ucla-20")):
        assert "pass --layout utd-mhad-20" in refusal(tmp_path / "in", "--channels", "xyz", *options)
    dataset, _ = convert(tmp_path / "in", "--channels", "xyz", "--layout", "utd-mhad-20", "--to-layout", "nw-ucla-20")
    np.testing.assert_array_equal(dataset.keypoints(0)[0], exercising())


def test_bones_that_keep_changing_length_are_noticed(convert, refusal, tmp_path):
    writers.npy(tmp_path / "in/wave/a.npy", exercising())
    assert "changing length" not in convert(tmp_path / "in", "--channels", "xyz")[1]
    writers.npy(tmp_path / "in/wave/a.npy", exercising()[:, np.random.default_rng(0).permutation(20)])
    assert "keep changing length" in refusal(tmp_path / "in", "--channels", "xyz")
    assert "keep changing length" in convert(tmp_path / "in", "--channels", "xyz", "--layout", "nw-ucla-20")[1]
