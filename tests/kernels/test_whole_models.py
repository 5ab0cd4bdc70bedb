"""Whole models on their compiled kernels, on the emulator."""

import json

import numpy as np
import pytest

from edgegcn.export.lower import lower
from edgegcn.kernels.architectures import ARCHITECTURES
from edgegcn.models.config import from_preset
from edgegcn.models.model_file import load_model
from edgegcn.models.network import Model
from tests.support.emulator import Counts
from tests.support.families import FAMILIES, family_model
from tests.support.launching import Emulator
from tests.support.samples import fitted_clips, raw_clip, reference_logits
from tests.support.shared_data import irds


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_on_hopper(family):
    """tests/test_every_family.py runs Orin's kernels."""
    model = family_model(family, streams=("bone",))
    clips = [raw_clip(model.config, 2, 5, gaps=True)]
    found = Emulator(90).logits(model, fitted_clips(model, clips))
    np.testing.assert_allclose(found, reference_logits(model, clips), atol=0.02, rtol=0)


@pytest.mark.parametrize("count", [4, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("target", "sm"), [("jetson-orin", 87), ("sm_90", 90)])
def test_the_default_model_on_real_clips_through_the_commands(command, fake_gpu, tmp_path, target, sm, count):
    model, every_clip = load_model("default"), irds()[0]
    clips = [every_clip[index] for index in np.linspace(0, len(every_clip) - 1, count, dtype=int)]
    files = [tmp_path / f"{index:03}.npy" for index in range(count)]
    for file, clip in zip(files, clips, strict=True):
        np.save(file, clip)
    fake_gpu.sm, bundle = 75, tmp_path / "bundle"  # The machine that exports cannot run the kernels.
    code, _, error = command("export", "default", "--backend", "fused", "--target", target, "--out", bundle)
    assert code == 0, error
    fake_gpu.sm, fake_gpu.shared_bytes = sm, ARCHITECTURES[sm].shared_bytes
    code, out, error = command("predict", fake_gpu.install(bundle), *files, "--backend", "fused", "--json")
    assert code == 0 and fake_gpu.launched, error
    lines, expected = [*map(json.loads, out.splitlines())], reference_logits(model, clips)
    assert [line["label"] for line in lines] == [model.config.labels[index] for index in expected.argmax(1)]
    worst = np.abs([line["logits"] for line in lines] - expected).max()
    print(f"largest logit error: {worst:.4f}")
    assert worst <= 0.02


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


@pytest.mark.parametrize("for_clips", [False, True], ids=["default", "preset"])
def test_lite_on_orin_takes_few_launches_and_wastes_little(for_clips):
    model, orin = load_model("default"), Emulator(87)
    if for_clips:
        model = Model(from_preset("lite", layout=model.config.layout, labels=model.config.labels)).eval()
    clips = [raw_clip(model.config, frames=40, gaps=True)]
    found = orin.logits(model, fitted_clips(model, clips))
    np.testing.assert_allclose(found, reference_logits(model, clips), atol=0.02, rtol=0)
    executed, useful = sum(orin.counts, Counts()), useful_flops(lower(model))
    print(f"{len(orin.counts)} launches, {useful:,} useful FLOPs, {executed}")
    assert len(orin.counts) == 3 and useful <= executed.flops <= 1.5 * useful
