"""Whole models on their compiled kernels, on the emulator."""

import numpy as np
import pytest

from edgegcn.export.lower import lower
from edgegcn.models.config import PAPER_STREAMS, PRESETS
from tests.support.emulator import Counts
from tests.support.families import FAMILIES, family_model
from tests.support.launching import Emulator
from tests.support.samples import fitted_clips, raw_clip, reference_logits, tiny_model


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_on_hopper(family):
    """tests/test_every_family.py runs Orin's kernels. Hopper's own instructions need 64 rows and 16 channels."""
    model = family_model(family, streams=("bone",))
    clips = [raw_clip(model.config, 2, 5, gaps=True)]
    found = Emulator(90).logits(model, fitted_clips(model, clips))
    np.testing.assert_allclose(found, reference_logits(model, clips), atol=0.02, rtol=0)


def useful_flops(program):
    """Those of `lite`'s matrix products for one person, with no padding of any kind."""
    config, vectors = program.config, program.ops[0]
    frames, joints, (layers, width) = config.frames, len(config.layout), vectors.bias.shape[1:]
    products = frames * joints * width * (layers * (2 * width + joints) + config.widths[0])
    for block in program.ops[1:]:
        frames = -(-frames // block.stride)
        products += frames * block.weight[0].numel()
    embeddings = config.frames * joints * width * sum(map(config.channels, config.streams))
    return 2 * (embeddings + len(config.streams) * products + program.head.weight.numel())


def test_lite_on_orin_takes_few_launches_and_wastes_little():
    model, orin = tiny_model(classes=9, streams=PAPER_STREAMS, **PRESETS["lite"]), Emulator(87)
    clips = [raw_clip(model.config, frames=40, gaps=True)]
    found = orin.logits(model, fitted_clips(model, clips))
    np.testing.assert_allclose(found, reference_logits(model, clips), atol=0.02, rtol=0)
    executed, useful = sum(orin.counts, Counts()), useful_flops(lower(model))
    print(f"{len(orin.counts)} launches, {useful:,} useful FLOPs, {executed}")
    assert len(orin.counts) == 3 and useful <= executed.flops <= 1.5 * useful
