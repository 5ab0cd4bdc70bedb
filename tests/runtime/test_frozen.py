"""The library gives what the Python host of 0.1.3 gave."""

from pathlib import Path

import numpy as np
import pytest

import edgegcn
from edgegcn.runtime.bundle import Bundle
from edgegcn.runtime.recognizer import from_function
from tests.support import frozen


def assert_unchanged(name, recognizer):
    frozen.assert_unchanged(name, recognizer.fit, lambda clip: recognizer.predict([clip]).doubts[0])


@pytest.mark.parametrize("name", frozen.WITHOUT_A_NETWORK)
def test_fitted_clips_doubts_and_refusals(tmp_path, name):
    frozen.write_bundle(name, tmp_path)
    assert_unchanged(name, from_function(Bundle(tmp_path).manifest, lambda clips: 0))


@pytest.mark.parametrize("name", ["bundle", "early-exit"])
def test_logits_and_probabilities(name):
    case = frozen.CASES[name]
    recognizer = edgegcn.load(Path(__file__).parents[1] / "formats/version-2" / name, **case["options"])
    assert_unchanged(name, recognizer)
    result = recognizer.predict(frozen.clips_of(name))
    for key in ("logits", "probabilities"):
        np.testing.assert_allclose(getattr(result, key), [row[key] for row in case["clips"]], atol=1e-4)
