import json
import subprocess
from pathlib import Path

import pytest
import triton

from edgegcn.models.model_file import save_model
from edgegcn.runtime.bundle import Bundle
from tests.support.samples import tiny_model

RECIPES = Path(__file__).parents[2] / "export"
ARCHITECTURES = {"agx-orin": {87}, "cpu": set(), "desktop-rtx": {86, 89, 120}, "orin-nano": {87}, "thor": {110}}


@pytest.mark.parametrize("recipe", sorted(path.stem for path in RECIPES.glob("*.yaml")))
def test_a_recipe_exports(command, recipe, tmp_path):
    if recipe == "thor" and triton.__version__.startswith("3.6."):
        pytest.skip("Triton 3.6 cannot assemble for Thor")
    save_model(tiny_model(widths=(8,), persons=1, streams=("bone",), preprocess="none"), tmp_path / "model")
    assert (
        command("export", tmp_path / "model", "--config", RECIPES / f"{recipe}.yaml", "--out", tmp_path / "b")[0] == 0
    )
    bundle = Bundle(tmp_path / "b")
    assert {artifact.sm for artifact in bundle.artifacts("fused")} == ARCHITECTURES[recipe]
    assert bundle.backends == ["fused", "tensorrt"] * (recipe != "cpu") + ["onnxruntime"]


def test_a_misspelt_recipe_is_refused(command, tmp_path):
    (tmp_path / "recipe.yaml").write_text("target: [cpu]")
    code, _, error = command("export", "default", "--config", tmp_path / "recipe.yaml", "--out", tmp_path / "b")
    assert code == 2 and "did you mean 'targets'" in error


@pytest.mark.skipif(Path("/etc/nv_tegra_release").exists(), reason="it would install packages")
def test_the_jetson_set_up_stops_on_another_machine():
    done = subprocess.run([RECIPES / "jetson-setup.sh"], capture_output=True, text=True, check=False)
    assert done.returncode == 2 and "not a Jetson" in done.stderr


def test_doctor_says_what_is_ready_and_how_to_get_the_rest(command, fake_gpu):
    parts = {part["part"]: part for part in json.loads(command("doctor", "--json")[1])["parts"]}
    assert parts["fused"]["ready"] and "--target sm_87" in parts["fused"]["detail"]
    assert not parts["tensorrt"]["ready"] and "pip install tensorrt" in parts["tensorrt"]["remedy"]
    assert "Fake GPU (sm_87), driver for CUDA 12.6" in command("doctor")[1]


@pytest.mark.parametrize(("driver", "ready"), [(12060, False), (12080, True)])
def test_doctor_knows_which_driver_a_new_gpu_needs(command, fake_gpu, driver, ready):
    fake_gpu.sm, fake_gpu.driver_version = 120, driver
    fused = json.loads(command("doctor", "--json")[1])["parts"][0]
    assert fused["ready"] == ready and ("needs a driver for CUDA 12.8" in fused["detail"]) != ready
