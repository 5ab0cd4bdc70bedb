"""Checking, fitting and doubting clips, under the sanitizers and on Arm."""

import json
import re

import numpy as np
import pytest

import edgegcn
from edgegcn.runtime.bundle import Bundle
from edgegcn.skeleton.layout import built_in
from edgegcn.storage import MANIFEST
from tests.cpp.idle_bundle import forge, write_idle_bundle
from tests.cpp.probe import Probe
from tests.support import frozen
from tests.support.bodies import PERSON, expectations, z_up


def test_the_frozen_results_hold(programs, tmp_path):
    with Probe(programs) as probe:
        for name in frozen.WITHOUT_A_NETWORK:
            frozen.write_bundle(name, tmp_path / name)
            probe.load(tmp_path / name)
            frozen.assert_unchanged(name, probe.fit, probe.doubt)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((1, 0, 3, 3), "the clip is empty"),
        ((0, 4, 3, 3), "the clip is empty"),
        ((1, 4, 4, 3), r"expected 3 joints \(arm\) of 3 channels \(x, y, z\); got shape \[1, 4, 4, 3\]"),
        ((1, 4, 3, 2), "of 3 channels"),
    ],
)
def test_a_wrong_shape_is_named(probe, tmp_path, shape, message):
    write_idle_bundle(tmp_path)
    probe.load(tmp_path)
    with pytest.raises(edgegcn.InputError, match=message):
        probe.fit(np.ones(shape))


def test_many_threads_share_one_count_of_warnings(sanitized_programs, tmp_path, capfd):
    write_idle_bundle(tmp_path, expectations(), layout=built_in("ntu-25"))
    with Probe(sanitized_programs) as probe:
        probe.load(tmp_path)
        probe.predict_in_threads(z_up(PERSON)[None])
    assert sorted(re.findall(r"edgegcn: clip . is in doubt\W*(\d*)", capfd.readouterr().err)) == ["", "10", "100"]


def test_a_c_program_gets_the_axes_and_scale_that_the_bundle_stores(probe, tmp_path):
    write_idle_bundle(tmp_path)
    forge(tmp_path, MANIFEST, json.loads((tmp_path / MANIFEST).read_bytes()) | {"axes": "x,z,-y", "scale": [2]})
    probe.load(tmp_path)
    assert probe.fit(np.tile([1, 2, 3], (1, 6, 3, 1))).tolist() == [2, 6, -4] * 18


@pytest.mark.parametrize(
    "change", [{"parents": [25] * 25}, {"lengths": [1.0]}, {"up": [0, 1]}, {"root": 25}, {"min_size": "small"}]
)
def test_forged_expectations_are_refused(probe, tmp_path, change):
    write_idle_bundle(tmp_path, expectations(), layout=built_in("ntu-25"))
    manifest = json.loads((tmp_path / MANIFEST).read_bytes())
    forge(tmp_path, MANIFEST, manifest | {"expectations": manifest["expectations"] | change})
    for load in (probe.load, Bundle):
        with pytest.raises(edgegcn.StorageError, match=r"manifest\.json is damaged.*expectations"):
            load(tmp_path)
