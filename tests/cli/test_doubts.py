"""Each command on input in other units or axes, with a model file and with a bundle."""

import json

import numpy as np
import pytest

from edgegcn.export.exporter import export
from edgegcn.export.request import Request
from edgegcn.models.model_file import save_model
from edgegcn.train.settings import Settings, starting_model
from tests.support.bodies import PERSON, z_up
from tests.support.datasets import gesture_rows, store

FIX = "--axes=x,z,-y", "--scale", "0.001"
ANY_EVENT = "--threshold", "0.05", "--release", "0.01"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("inputs")
    settings = Settings(model={"widths": [8], "streams": ["joint"], "preprocess": "none", "frames": 8})
    model = starting_model(store(path / "right", gesture_rows()), settings, 0).eval()
    save_model(model, path / "model")
    export(model, path / "bundle", Request(("onnxruntime",), ("cpu",)))
    for name, change in (("right", lambda clip: clip), ("z", z_up), ("z-mm", lambda clip: 1000 * z_up(clip))):
        np.save(path / f"{name}.npy", change(PERSON))
        store(path / f"{name}.dataset", [(change(clip), *rest) for clip, *rest in gesture_rows()[-9:]])
    return path


@pytest.mark.parametrize("words", [("predict",), ("stream", *ANY_EVENT)])
def test_predict_and_stream(folder, command, words):
    def run(name, *options):
        code, out, errors = command(words[0], folder / "bundle", folder / f"{name}.npy", *words[1:], *options)
        return code, out.replace(f"{name}.npy", ""), errors.replace(f"{name}.npy", "")

    code, out, errors = run("z")
    assert code == 0 and out.endswith("\tdoubt: axes\n") and "--axes=x,z,-y" in errors
    assert json.loads(run("z", "--json")[1].splitlines()[0])["doubt"] == "axes"
    code, out, errors = run("z-mm")
    assert (code, out) == (2, "") and "--scale" in errors.splitlines()[-1]
    assert run("z-mm", *FIX) == run("right") and run("right")[1]
    code, out, errors = run("z-mm", "--no-input-check")
    assert code == 0 and out and "doubt" not in out + errors


@pytest.mark.parametrize("source", ["model", "bundle"])
@pytest.mark.parametrize("mode", [(), ("--events", *ANY_EVENT)])
def test_eval(folder, command, source, mode):
    def run(name, *options):
        return command("eval", folder / source, folder / f"{name}.dataset", *mode, *options)

    code, out, errors = run("z")
    assert code == 0 and "is in doubt" in errors and (mode or "9 of them in doubt: axes" in out)
    code, _, errors = run("z-mm")
    assert code == 2 and "--scale" in errors.splitlines()[-1]
    code, out, errors = run("z-mm", *FIX)
    assert code == 0 and "doubt" not in out + errors and (mode or out == run("right")[1])


def test_export_takes_clips_as_predict_does(folder, command, tmp_path):
    def run(*options):
        return command("export", folder / "model", "--target", "cpu", *options, "--out", tmp_path / "bundle")

    code, _, errors = run("--clips", folder / "z-mm.npy")
    assert code == 2 and "z-mm.npy" in errors and "--scale" in errors and not list(tmp_path.iterdir())
    code, _, errors = run("--no-input-check")
    assert code == 2 and "only to --clips" in errors
    code, out, errors = run("--clips", folder / "z-mm.npy", *FIX)
    assert code == 0 and "your (1)" in out and "doubt" not in errors
    code, out, errors = command("predict", tmp_path / "bundle", folder / "z-mm.npy")
    assert code == 0 and "doubt" not in out + errors
