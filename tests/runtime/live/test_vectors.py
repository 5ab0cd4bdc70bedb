"""A model without a live profile behaves as it did in release 0.1.3."""

import json
from pathlib import Path

import numpy as np
import pytest

from edgegcn.runtime.recognizer import from_function
from tests.runtime.live.vectors import CASES, manifest_of, summary, weights_of

FROZEN = json.loads(Path(__file__).with_name("vectors.json").read_text())


@pytest.mark.parametrize("case", CASES)
def test_tracks_scores_doubts_and_events_are_the_frozen_ones(case):
    clip, _, settings = CASES[case]
    weights = weights_of(clip)
    live = from_function(manifest_of(case), lambda clips: clips.reshape(len(clips), -1) @ weights).live(**settings)
    rows = summary(live, case)
    assert [row[0] for row in rows] == [row[0] for row in FROZEN[case]]
    found, frozen = ([number for row in each for number in row[1:]] for each in (rows, FROZEN[case]))
    np.testing.assert_allclose(found, frozen, rtol=0, atol=2e-4)
