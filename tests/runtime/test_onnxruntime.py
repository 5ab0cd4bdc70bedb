import numpy as np
import pytest

import edgegcn
from tests.support.samples import raw_clip, reference_logits


@pytest.mark.parametrize("count", [1, 2, 59])
def test_threads_keep_the_order(bundle, model, count):
    clips = [raw_clip(model.config, seed=seed) for seed in range(count)]
    found = edgegcn.load(bundle, "onnxruntime", threads=3, check_input=False).predict(clips).logits
    np.testing.assert_allclose(found, reference_logits(model, clips), atol=1e-4)
