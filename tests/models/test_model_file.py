import numpy as np
import pytest

from edgegcn.data.irds import GESTURES
from edgegcn.data.synthetic import gesture
from edgegcn.errors import StorageError
from edgegcn.models.model_file import load_model, save_model
from tests.support.samples import raw_clip, reference_logits
from tests.support.shared_data import irds


def test_a_saved_model_comes_back_exactly(model, tmp_path):
    save_model(model, tmp_path / "model.safetensors")
    loaded, clips = load_model(tmp_path / "model.safetensors"), [raw_clip(model.config)]
    assert loaded.config == model.config
    np.testing.assert_array_equal(reference_logits(loaded, clips), reference_logits(model, clips))


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-9], lambda data: data[:-9] + b"different", lambda data: data.replace(b"class 3", b"class 9")],
)
def test_a_damaged_model_is_named(model, tmp_path, damage):
    path = tmp_path / "model.safetensors"
    save_model(model, path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(StorageError, match=r"model\.safetensors is damaged"):
        load_model(path)


def test_the_default_model_is_credited_and_knows_the_synthetic_gestures():
    model = load_model("default")
    assert "IntelliRehabDS" in model.config.credit
    predicted = reference_logits(model, [gesture(label) for label in GESTURES]).argmax(1)
    assert tuple(model.config.labels[index] for index in predicted) == GESTURES


def test_the_default_models_accuracy_on_the_even_subjects():
    clips, gestures, subjects = irds()
    model, even = load_model("default"), np.flatnonzero(subjects % 2 == 0)
    logits = [reference_logits(model, [clips[index] for index in part]) for part in np.array_split(even, 146)]
    assert np.mean(np.concatenate(logits).argmax(1) == gestures[even]) >= 0.90  # Background counts as wrong.
