import json
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest

from edgegcn.data.irds import GESTURES
from edgegcn.data.synthetic import SCENE
from edgegcn.export.exporter import export
from edgegcn.export.request import Request
from edgegcn.models.model_file import load_model
from edgegcn.runtime import recognizer
from tests.support.samples import raw_clip, reference_logits
from tests.support.shared_data import shared


def test_predict_reads_npy_and_text_and_says_which_back_end(command, bundle, model, tmp_path):
    clips = [raw_clip(model.config, persons=2), raw_clip(model.config, seed=1)]
    np.save(tmp_path / "a.npy", clips[0])
    np.savetxt(tmp_path / "b.txt", clips[1].reshape(-1, 75))
    code, out, error = command("predict", bundle, tmp_path / "a.npy", tmp_path / "b.txt", "--json")
    rows, expected = [json.loads(line) for line in out.splitlines()], reference_logits(model, clips)
    assert code == 0 and "running " in error
    assert [row["label"] for row in rows] == [model.config.labels[index] for index in expected.argmax(1)]
    np.testing.assert_allclose([row["logits"] for row in rows], expected, atol=0.02)


@pytest.mark.parametrize(("short_below", "opened"), [(1e11, "onnxruntime"), (1, "auto")])
def test_predict_does_not_wait_for_openvino_on_a_short_job(command, model, tmp_path, monkeypatch, short_below, opened):
    export(model, tmp_path / "bundle", Request(targets=("cpu",)))
    np.save(tmp_path / "clip.npy", raw_clip(model.config))
    monkeypatch.setattr("edgegcn.runtime.short_job._SHORT_JOB_FLOPS", short_below)
    with mock.patch.object(recognizer, "load", wraps=recognizer.load) as load:
        code, _, error = command("predict", tmp_path / "bundle", tmp_path / "clip.npy")
    assert (code, load.call_args.args[1], error.count("running ")) == (0, opened, 1)


@pytest.mark.parametrize(
    ("clip", "message"),
    [(np.ones((4, 17, 3)), "expected 25 joints"), (np.ones((3, 4, 25, 3)), "at most 2"), (None, "No such file")],
)
def test_a_bad_file_gets_one_line_that_names_it(command, bundle, tmp_path, clip, message):
    np.save(tmp_path / "good.npy", np.ones((4, 25, 3)))
    if clip is not None:
        np.save(tmp_path / "bad.npy", clip)
    code, out, error = command(
        "predict", bundle, tmp_path / "good.npy", tmp_path / "bad.npy", "--backend", "onnxruntime"
    )
    assert (code, out, error.count("\n")) == (2, "", 1)
    assert "bad.npy: " in error and message in error


def test_import_records_what_the_weights_do_not(command, tmp_path):
    checkpoints = [shared(f"checkpoints/agcn_{name}.pt") for name in ("joint", "bone")]
    code, out, error = command(
        "import", *checkpoints, "--streams", "joint,bone", "--frames", 64, "--out", tmp_path / "m"
    )
    config = load_model(tmp_path / "m").config
    assert code == 0 and "2s-AGCN" in out and "slot 2 was always empty" in error
    assert (config.frames, config.persons, config.preprocess, config.fusion_weights) == (64, 2, "2s-agcn", (1, 1))


def test_bench_measures_each_back_end_or_says_why_not(command, bundle):
    code, out, _ = command("bench", bundle, "--json", "--seconds", 0, "--batches", "1,3")
    report = json.loads(out)
    results = {result["backend"]: result for result in report["results"]}
    assert code == 0 and report["hardware"]["cores"] and report["versions"]["onnxruntime"]
    assert {"onnxruntime", "pytorch"} <= set(results)
    assert "fused" in results or "no NVIDIA driver" in report["skipped"]["fused"]
    for result in results.values():
        assert [timing["batch"] for timing in result["timings"]] == [1, 3]
        assert all(0 < timing["p50_ms"] <= timing["p99_ms"] for timing in result["timings"])
        assert result["agreement"]["max_error"] < 0.02 and result["host_mb"] > 0 and result["load_ms"] > 0


def test_demo(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "edgegcn-demo.gif").write_text("mine")
    code, out, error = command("demo")
    assert code == 0 and "synthetic" in error and "p99 ms" in out
    rows = [line.split() for line in out.splitlines()]
    assert all(any(row[:2] == [label, label] for row in rows) for label in GESTURES)
    for track, (*_, labels, _) in SCENE.items():
        assert tuple(row[1] for row in rows if row[:1] == [str(track)]) == labels
    assert (tmp_path / "edgegcn-demo.gif").read_text() == "mine"
    assert (tmp_path / "edgegcn-demo-2.gif").read_bytes().startswith(b"GIF")


def test_a_missing_extra_is_named(tmp_path):
    script = "import sys; sys.modules['torch'] = None; from edgegcn.cli.main import main; sys.exit(main(['demo']))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "[export]" in done.stderr
