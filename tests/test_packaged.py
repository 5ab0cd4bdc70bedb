"""The packaged bundles are small, and are what export makes of the models inside them."""

import json

import numpy as np
import pytest

import edgegcn
from edgegcn import packaged
from edgegcn.models.model_file import load_model
from tests.support.samples import raw_clip, reference_logits


@pytest.mark.parametrize("name", packaged.NAMES)
def test_a_packaged_bundle_is_what_export_makes_of_its_model(name, command, tmp_path):
    remake = f"remake it: edgegcn export {name} --target cpu --out edgegcn/packaged/{name} --force"
    assert command("export", name, "--target", "cpu", "--out", tmp_path / "fresh")[0] == 0
    folders = (packaged.bundle_path(name), tmp_path / "fresh")
    # Statistics differ in their last digits between machines.
    shipped, fresh = (numbers_and_rest(json.loads((folder / "manifest.json").read_text())) for folder in folders)
    assert shipped[1] == fresh[1] and shipped[0] == pytest.approx(fresh[0], rel=1e-3, abs=1e-5), remake
    model = load_model(name)
    clips = [raw_clip(model.config, frames=40, seed=seed) for seed in range(4)]
    with edgegcn.load(name, "onnxruntime", check_input=False) as recognizer:
        np.testing.assert_allclose(recognizer.predict(clips).logits, reference_logits(model, clips), atol=0.01)


def numbers_and_rest(manifest):
    numbers = []
    return numbers, json.loads(json.dumps(manifest), parse_float=lambda text: numbers.append(float(text)))


@pytest.mark.parametrize("name", packaged.NAMES)
def test_a_packaged_bundle_is_small(name):
    assert sum(file.stat().st_size for file in packaged.bundle_path(name).rglob("*")) < 5_000_000


def test_only_a_bundle_of_the_users_own_comes_before_a_packaged_one(bundle, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "everyday").mkdir()
    (tmp_path / "default").symlink_to(bundle)
    assert packaged.bundle_path("everyday").is_relative_to(edgegcn.__path__[0])
    assert packaged.bundle_path("default").samefile(bundle)
