"""Tuning, through the library: on the fake driver, whose clock the tests set, and on a real GPU."""

import functools
import json
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

import edgegcn
from benchmarks import sweep
from edgegcn.export import candidates
from edgegcn.export.lower import lower
from edgegcn.export.writers import fused
from edgegcn.kernels.architectures import ARCHITECTURES
from edgegcn.kernels.tiles import Tile, read_tiles
from edgegcn.models.model_file import save_model
from edgegcn.runtime import recognizer as recognizers
from edgegcn.runtime.gpu import Gpu
from edgegcn.tuning import search
from tests.support.samples import raw_clip, reference_logits, tiny_model

FAST, FASTEST_BUT_WRONG = Tile(64, 16, 16, phases=2), Tile(64, 16, 16, phases=4)
AGGREGATING = Tile(128, 16, 16, joints=32)
TILES = replace(
    ARCHITECTURES[87].tiles,
    defaults=ARCHITECTURES[87].tiles.defaults | {"graph_conv": (Tile(64, 32, 64),)},
    candidates={
        "similarity": (Tile(128, 32, 32, subsets=3),),
        "graph_conv": (AGGREGATING,),
        "temporal_conv": (FASTEST_BUT_WRONG, FAST),
    },
)


def milliseconds_of(kernel, grid):
    """Both variants of `temporal_conv` win, that of `graph_conv` only in a batch, and that of `similarity` by noise."""
    constants, persons = kernel["constants"], grid[2]
    if kernel["name"] == "graph_conv" and constants["DESTINATION_TILE"]:
        return 0.008 + 0.002 * persons
    return 0.008 * persons / constants.get("PHASES", 1) * (0.99 if constants.get("SUBSET_TILE") == 3 else 1)


@pytest.fixture(scope="module")
def small():
    return tiny_model("coco-17", widths=(8,), frames=4, persons=1, streams=("joint",))


@pytest.fixture
def tuning_gpu(fake_gpu, monkeypatch):
    """A fake GPU that learns each kernel as it is compiled, and on which one candidate writes nothing."""

    def installing(write):
        def write_and_install(calls, compiled, root, *rest):
            plan = write(calls, compiled, root, *rest)
            fake_gpu.install((root / plan).parent)
            return plan

        return write_and_install

    monkeypatch.setattr(candidates, "write_compiled_plan", installing(candidates.write_compiled_plan))
    monkeypatch.setattr(fused, "write_plan", installing(fused.write_plan))
    monkeypatch.setattr(candidates, "_MOST_COMPILERS", 1)
    monkeypatch.setattr(recognizers, "open_bundle", functools.partial(recognizers.open_bundle, replay=False))
    fake_gpu.milliseconds_of, fake_gpu.skips_repeats = milliseconds_of, True
    fake_gpu.skips = lambda kernel: kernel["constants"].get("PHASES") == 4
    return fake_gpu


@pytest.fixture
def export(command, small, tmp_path):
    save_model(small, tmp_path / "model")
    (tmp_path / "tiles.yaml").write_text(TILES.as_yaml("A few candidates."))
    return lambda out, *options: command("export", tmp_path / "model", "--out", tmp_path / out, *options)


def test_export_keeps_the_fastest_tile_that_is_right(tuning_gpu, export, small, tmp_path):
    code, out, error = export("tuned", "--backend", "fused", "--tune", "--tiles", tmp_path / "tiles.yaml")
    assert code == 0 and "Fake GPU" in out, error
    assert "tuned 3 of 3 kinds of layer: from 24 to 20 µs" in error and "its result is wrong" in error
    folder = tmp_path / "tuned/fused/sm_87"
    assert read_tiles(folder / "tiles.yaml").tuned == {"temporal_conv 1x4x17x16 by 1x8x8x9": FAST}
    kernels = {kernel["name"]: kernel for kernel in json.loads((folder / "plan.json").read_text())["kernels"]}
    assert kernels["temporal_conv"]["constants"]["PHASES"] == 2
    with edgegcn.load(tmp_path / "tuned") as recognizer:
        clips = [raw_clip(small.config)]
        np.testing.assert_allclose(recognizer.predict(clips).logits, reference_logits(small, clips), atol=0.01)

    tuning_gpu.sm = 75  # Another machine, which cannot run the kernels.
    assert export("again", "--backend", "fused", "--target", "sm_87", "--tiles", folder / "tiles.yaml")[0] == 0
    assert (tmp_path / "again/fused/sm_87/plan.json").read_text() == (folder / "plan.json").read_text()


def test_a_device_tunes_what_another_machine_compiled(tuning_gpu, export, command, tmp_path):
    tuning_gpu.sm = 75
    options = ("--backend", "fused", "--target", "jetson-orin", "--tiles", tmp_path / "tiles.yaml")
    assert export("bundle", *options, "--candidates")[0] == export("plain", *options)[0] == 0
    tuning_gpu.sm, tuning_gpu.refuses_cubins = 87, True  # As JetPack's older driver may.
    code, out, error = command("tune", tmp_path / "bundle", "--out", tmp_path / "found.yaml")
    assert code == 0 and "tuned 3 of 3 kinds of layer: from 24 to 20 µs" in out, error
    assert read_tiles(tmp_path / "found.yaml") == TILES.with_tuned({"temporal_conv 1x4x17x16 by 1x8x8x9": FAST})
    assert set(tuning_gpu.loaded) == {"ptx"}
    code, _, error = command("tune", tmp_path / "plain", "--out", tmp_path / "none.yaml")
    assert code == 2 and "--candidates --target sm_87" in error and not (tmp_path / "none.yaml").exists()


def test_tuning_needs_only_the_plain_install():
    heavy = "{'torch', 'triton', 'cuda', 'onnx'} & set(sys.modules)"
    script = f"import sys, edgegcn.cli.tune, edgegcn.tuning.search; assert not {heavy}"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_table_that_leaves_a_kernel_out_takes_the_general_one(tmp_path):
    (tmp_path / "few.yaml").write_text("defaults: {}\ncandidates: {}\ntuned: {}")
    tiles, general = read_tiles(tmp_path / "few.yaml"), ARCHITECTURES[86].tiles
    assert tiles.defaults_for("frame_chain") == general.defaults["frame_chain"]
    assert set(tiles.candidates_for("frame_chain")) > set(general.candidates["frame_chain"])


def test_a_sweep_writes_a_table_for_each_batch_and_one_for_both(tuning_gpu, small, tmp_path, monkeypatch):
    monkeypatch.setattr(sweep, "batches_of", lambda preset: (1, 3))
    tiles = replace(TILES, candidates={"graph_conv": (AGGREGATING,)})
    sweep.sweep([("small", lower(small))], Gpu(), tiles, 600, tmp_path)
    name = "graph_conv 1x4x17x16 1x3x32x32 by 8x3x3"
    default, candidate, *_ = json.loads((tmp_path / "sweep.json").read_text())["small"][name]
    assert default["microseconds"] == pytest.approx({"1": 8, "3": 24})
    assert candidate["microseconds"] == pytest.approx({"1": 10, "3": 14})
    assert read_tiles(tmp_path / "small-batch-1.yaml") == tiles
    for table in ("small-batch-3.yaml", "sm_87.yaml"):
        assert read_tiles(tmp_path / table) == tiles.with_tuned({name: AGGREGATING})


def test_tuning_stops_when_its_time_is_up(tuning_gpu, export, tmp_path, monkeypatch):
    # An hour passes with each graph that is launched.
    clock = type("Clock", (), {"monotonic": lambda: time.monotonic() + 3600 * tuning_gpu.calls["cuGraphLaunch"]})
    monkeypatch.setattr(search, "time", clock)
    code, _, error = export("hurried", "--backend", "fused", "--tune", "--tiles", tmp_path / "tiles.yaml")
    assert code == 0 and "tuned 1 of 3" in error and "time ran out" in error
    assert read_tiles(tmp_path / "hurried/fused/sm_87/tiles.yaml").tuned == {}


def test_tuning_without_a_gpu_says_so(fake_driver, export, tmp_path):
    if fake_driver is None:
        pytest.skip("a real driver is loaded")
    code, _, error = export("none", "--target", "jetson-orin", "--tune")
    assert code == 1 and "--tune times kernels on this machine's GPU, but there is no" in error
    assert not (tmp_path / "none").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--tune", "--target", "sm_90"), "add --target host"),
        (("--tune", "--backend", "onnxruntime"), "for the fused back end"),
        (("--tune", "0"), "from 1 to 1024"),
        (("--tune", "--tune-seconds", "nan"), "above 0"),
        (("--tiles", "missing.yaml"), "missing.yaml: No such file"),
    ],
)
def test_a_request_that_cannot_be_tuned(fake_gpu, export, options, message):
    code, _, error = export("none", *options)
    assert code == 2 and message in error


def test_a_bad_tile_is_refused(tmp_path):
    (tmp_path / "bad.yaml").write_text(TILES.as_yaml("").replace("phases: 4", "phases: 3"))
    with pytest.raises(edgegcn.InputError, match=r"bad\.yaml: .*phases to be one of \[1, 2, 4\], got 3"):
        read_tiles(tmp_path / "bad.yaml")


@pytest.mark.parametrize("sm", ARCHITECTURES)
def test_a_table_is_read_back_as_it_was_written(sm, tmp_path):
    tiles = ARCHITECTURES[sm].tiles.with_tuned({"temporal_conv 1x4x17x16 by 1x8x8x9": FAST})
    (tmp_path / "tiles.yaml").write_text(tiles.as_yaml("A comment."))
    assert read_tiles(tmp_path / "tiles.yaml") == tiles


@pytest.mark.parametrize(
    "fake_sm",
    [pytest.param(None, marks=pytest.mark.gpu), *(pytest.param(sm, marks=pytest.mark.slow) for sm in (87, 90))],
)
@pytest.mark.parametrize("settings", [{}, {"joint_width": 16, "frames": 40}], ids=["blocks", "lite"])
def test_every_candidate_is_right(request, fake_sm, settings):
    if fake_sm:
        fake = request.getfixturevalue("tuning_gpu")
        fake.sm, fake.shared_bytes, fake.skips = fake_sm, ARCHITECTURES[fake_sm].shared_bytes, lambda kernel: False
    sizes = {"widths": (64,), "frames": 9, "persons": 1, "streams": ("distance",)}
    gpu, model = Gpu(), tiny_model("mediapipe-33", **sizes | settings)
    by_layer = candidates.compile_and_time(lower(model), ARCHITECTURES[gpu.sm].tiles, gpu, [2], 3000)
    outcomes = [outcome for tried in by_layer.values() for outcome in tried]
    assert len(outcomes) > 8 and not [outcome for outcome in outcomes if outcome.fault]
    assert all(0 < outcome.microseconds[2] < 1e4 for outcome in outcomes)
