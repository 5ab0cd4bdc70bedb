import subprocess
import sys
from typing import get_args

import numpy as np
import pytest
import torch

import edgegcn
from edgegcn.export.exporter import export
from edgegcn.export.lower import lower
from edgegcn.export.request import Request
from edgegcn.export.writers import torchscript
from edgegcn.models.config import Preprocess
from tests.support.families import FAMILIES, family_model
from tests.support.samples import raw_clip, reference_logits

WITHOUT_EDGEGCN = """
import sys
sys.modules["edgegcn"] = None
import numpy, torch
numpy.save("logits.npy", torch.jit.load("bundle/model.ts")(torch.from_numpy(numpy.load("clips.npy"))).numpy())
"""


def test_the_module_needs_nothing_of_ours_and_takes_any_batch(model, tmp_path):
    export(model, tmp_path / "bundle", Request(("torchscript",)))
    clips = [raw_clip(model.config, 1, model.config.frames, seed) for seed in range(3)]
    np.save(tmp_path / "clips.npy", clips)
    subprocess.run([sys.executable, "-W", "ignore", "-c", WITHOUT_EDGEGCN], cwd=tmp_path, check=True)
    np.testing.assert_allclose(np.load(tmp_path / "logits.npy"), reference_logits(model, clips), atol=1e-4)
    assert edgegcn.__path__[0].encode() not in (tmp_path / "bundle/model.ts").read_bytes()


@pytest.mark.parametrize(
    ("family", "preprocess"),
    [*((family, "gravity") for family in FAMILIES), *(("st-gcn", p) for p in get_args(Preprocess))],
)
def test_the_module_runs_on_another_device_than_it_was_traced_on(family, preprocess, tmp_path):
    program = lower(family_model(family, preprocess=preprocess))
    torchscript.write(program, Request(), tmp_path)
    # Not `map_location`: that also moves the constants that sizes are computed from, and `meta` holds no values.
    module = torch.jit.load(tmp_path / "model.ts").to("meta")
    assert 'Device = prim::Constant[value="cpu"]' not in str(module.inlined_graph)
    assert module(program.example(3).to("meta")).shape == (3, len(program.config.labels))


def test_torch_tensorrt_needs_the_gpu_that_it_is_for(model, tmp_path):
    with pytest.raises(edgegcn.InputError, match="only for the GPU of the machine that exports"):
        export(model, tmp_path / "bundle", Request(("torch-tensorrt",), ("jetson-thor",)))


@pytest.mark.gpu
def test_torch_tensorrt(model, tmp_path):
    pytest.importorskip("torch_tensorrt")
    export(model, tmp_path / "bundle", Request(("torch-tensorrt",)))
    clips = [raw_clip(model.config, persons) for persons in (1, 2)]
    np.testing.assert_allclose(
        edgegcn.load(tmp_path / "bundle").predict(clips).logits, reference_logits(model, clips), atol=0.02
    )
