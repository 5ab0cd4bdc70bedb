import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from edgegcn.data.irds import GESTURES
from edgegcn.data.store import Dataset
from edgegcn.data.synthetic import gesture
from edgegcn.models.model_file import load_model, save_model
from edgegcn.skeleton.clips import fit_clip
from edgegcn.train.folder import RunFolder
from edgegcn.train.holdout import hold_out
from edgegcn.train.step import Step
from tests.support.datasets import gesture_rows, store
from tests.support.samples import tiny_model

ROOT = Path(__file__).parents[2]


def summary(run):
    return json.loads((run / "summary.json").read_text())


def assert_same_model(one, other):
    one, other = (load_model(run / "model.safetensors") for run in (one, other))
    assert one.config == other.config
    torch.testing.assert_close(one.state_dict(), other.state_dict(), rtol=0, atol=0)


def interrupt(monkeypatch, owner, method, call):
    real, calls = getattr(owner, method), iter(range(1, 10_000))

    def stopping(*arguments):
        if next(calls) == call:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(owner, method, stopping)


def test_training_learns_calibrates_and_never_overwrites_unasked(command, small, tmp_path):
    code, out, _ = command(*small("run", "--epochs", 30))
    assert code == 0 and "9 validation clips" in out and "18 test clips" in out
    run = tmp_path / "run"
    assert sorted(path.name for path in run.iterdir()) == ["curves.png", "model.safetensors", "summary.json"]
    found, config = summary(run), load_model(run / "model.safetensors").config
    assert found["test"]["top1"] > 0.8 and len(found["history"]) == 30
    assert found["validation"]["subjects"] in (["1"], ["2"], ["3"], ["4"])
    assert config.fusion_weights == tuple(found["validation"]["fusion"]["weights"]) != (0.5, 0.5)
    assert (config.credit, config.action_seconds) == ("Synthetic.", 22.5 / 30)
    kept = load_model(run / "model.safetensors").validation_logits
    assert kept.shape == (2, 17, 9, 9) and not torch.equal(kept[:, 0], kept[:, 1])
    stored = Dataset(small("run")[1])
    held = hold_out(stored, 0.25, 0)[1]
    shipped = load_model(run / "model.safetensors").logits_by_stream(
        fit_clip(stored.keypoints(index), config.clip_format) for index in held
    )
    np.testing.assert_allclose(kept[:, 0], shipped, atol=0.01)
    before = (run / "model.safetensors").read_bytes()
    code, _, error = command(*small("run", "--epochs", 1))
    assert code == 2 and "already exists" in error and (run / "model.safetensors").read_bytes() == before
    assert command(*small("run", "--epochs", 1, "--force"))[0] == 0 and len(summary(run)["history"]) == 1


def test_streams_can_learn_from_their_fused_logits(command, small, tmp_path):
    arguments = small("run", "--epochs", 25, "--validation", 0)
    settings = tmp_path / "small.yaml"
    settings.write_text(settings.read_text().replace("training: {", "training: {fused_loss: true, "))
    assert command(*arguments)[0] == 0
    summary = json.loads((tmp_path / "run/summary.json").read_text())
    assert summary["test"]["top1"] > 0.8 and len(set(summary["history"][-1]["loss"].values())) == 1


def test_a_file_may_give_one_live_setting_and_leave_the_rest(command, small, tmp_path):
    arguments = small("run", "--live", "--epochs", 1, "--validation", 0)
    settings = tmp_path / "small.yaml"
    settings.write_text(settings.read_text().replace("model: {", "model: {live: {settings: {threshold: 0.7}}, "))
    assert command(*arguments)[0] == 0
    profile = load_model(tmp_path / "run/model.safetensors").config.live
    assert profile.settings["threshold"] == 0.7 and len(profile.actions) == 9 and profile.lookahead <= 0.3


def test_the_test_split_has_no_say_in_the_model(command, small, tmp_path):
    rows = [(clip, label if split == "train" else 0, split, who) for clip, label, split, who in gesture_rows()]
    store(tmp_path / "relabelled", rows[:-5])
    assert command(*small("one", "--epochs", 3))[0] == 0
    assert command("train", tmp_path / "relabelled", *small("other", "--epochs", 3)[2:])[0] == 0
    assert_same_model(tmp_path / "one", tmp_path / "other")


@pytest.mark.parametrize("preset", ["lite", "paper"])
def test_a_stopped_run_resumes_to_the_same_model(command, small, tmp_path, monkeypatch, preset):
    (tmp_path / "augmented.yaml").write_text("model: {widths: [16, 16], frames: 8, dropout: 0.2}")
    options = (
        "--preset",
        preset,
        "--epochs",
        5,
        "--batch",
        10,
        "--validation",
        0.25,
        "--config",
        tmp_path / "augmented.yaml",
    )
    assert command(*small("whole", *options))[0] == 0
    # Within an epoch, twice; while a checkpoint is due; and when only the outputs are left.
    for owner, method, call in (
        (Step, "__call__", 5),
        (Step, "__call__", 7),
        (RunFolder, "save", 2),
        (RunFolder, "finish", 1),
    ):
        with monkeypatch.context() as patch:
            interrupt(patch, owner, method, call)
            assert command(*small("parts", *options))[0] == 130
    code, _, error = command(*small("parts", *options, "--seed", 1))
    assert code == 2 and "whose seed is 0, not 1" in error
    code, _, error = command(*small("parts", *options))
    assert code == 0 and "resuming after epoch 5" in error
    assert_same_model(tmp_path / "whole", tmp_path / "parts")
    assert summary(tmp_path / "whole") == summary(tmp_path / "parts")


def test_repeating_a_stopped_run_with_force_resumes_it(command, small, tmp_path, monkeypatch):
    assert command(*small("run", "--epochs", 1))[0] == 0
    for seed, expected in ((0, "resuming after epoch 2"), (1, "starting again")):
        with monkeypatch.context() as patch:
            interrupt(patch, RunFolder, "save", 3)
            assert command(*small("run", "--epochs", 4, "--force"))[0] == 130
        code, _, error = command(*small("run", "--epochs", 4, "--force", "--seed", seed))
        assert code == 0 and expected in error and len(summary(tmp_path / "run")["history"]) == 4


def test_a_rare_class_is_learnt_and_named_and_the_worst_recall_is_printed(command, small, tmp_path):
    sizes = {("train", 0): 60, ("train", 1): 10, ("train", 2): 2, ("test", 0): 3, ("test", 2): 3}
    labelled = [(label, split) for (split, label), count in sizes.items() for _ in range(count)]
    names = GESTURES[0], GESTURES[2], GESTURES[4]
    rows = [(gesture(names[label], 20, seed)[None], label, split, None) for seed, (label, split) in enumerate(labelled)]
    store(tmp_path / "skewed", rows, labels=names, mirrored_labels=None)
    code, out, error = command("train", tmp_path / "skewed", *small("run", "--epochs", 6)[2:])
    assert code == 0 and f"takes 4 a class: {names[2]} (2)" in error and out.count("worst class: ") == 2
    assert summary(tmp_path / "run")["test"]["classes"][2]["recall"] == 1


def test_a_damaged_checkpoint_is_named(command, small, tmp_path, monkeypatch):
    interrupt(monkeypatch, RunFolder, "finish", 1)
    assert command(*small("run", "--epochs", 1))[0] == 130
    checkpoint = tmp_path / "run/checkpoint.pt"
    checkpoint.write_bytes(checkpoint.read_bytes()[:5000])
    code, _, error = command(*small("run", "--epochs", 1))
    assert code == 2 and "checkpoint.pt is damaged" in error


def test_two_processes_see_different_clips_and_learn_one_model(small, tmp_path):
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    launch += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "-m", "tests.train.recording_worker", tmp_path]
    done = subprocess.run(
        [str(word) for word in (*launch, *small("run", "--epochs", 20))],
        cwd=ROOT,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0 and done.stdout.count("18 test clips") == 1, done.stderr
    first, second = (torch.load(tmp_path / f"rank{rank}.pt") for rank in (0, 1))
    assert len(first["clips"]) == 10 and first["clips"][:5] == first["clips"][5:]
    assert not set(first["clips"]) & set(second["clips"])
    torch.testing.assert_close(first["weights"], second["weights"], rtol=0, atol=0)
    assert summary(tmp_path / "run")["test"]["top1"] > 0.7


def test_fine_tuning_on_new_classes_starts_from_what_was_learnt(command, tmp_path):
    names = {4: "raise", 7: "tap", 8: GESTURES[8]}
    rows = [(clip, list(names).index(label), *rest) for clip, label, *rest in gesture_rows() if label in names]
    store(tmp_path / "new", rows, labels=tuple(names.values()), mirrored_labels=None)
    arguments = ("--from", "default", "--streams", "joint", "--epochs", 10, "--batch", 6, "--out", tmp_path / "run")
    assert command("train", tmp_path / "new", *arguments)[0] == 0
    tuned, source = load_model(tmp_path / "run/model.safetensors"), load_model("default")
    assert tuned.config.labels == tuple(names.values()) and summary(tmp_path / "run")["test"]["top1"] == 1
    assert "IntelliRehabDS" in tuned.config.credit and "Synthetic" in tuned.config.credit
    weights = [model.networks[0].blocks[-1].temporal.weight.flatten() for model in (tuned, source)]
    assert torch.cosine_similarity(*weights, dim=0) > 0.8


def test_fine_tuning_takes_other_joints_channels_and_persons(command, tmp_path):
    source = tiny_model("coco-17", persons=1, dimensions=2, confidence=True)
    save_model(source, tmp_path / "source.safetensors")
    store(tmp_path / "pairs", [(np.concatenate([clip, clip + 1]), *rest) for clip, *rest in gesture_rows()[:18]])
    arguments = ("--from", tmp_path / "source.safetensors", "--epochs", 1, "--out", tmp_path / "run")
    assert command("train", tmp_path / "pairs", *arguments)[0] == 0
    config = load_model(tmp_path / "run/model.safetensors").config
    assert (config.layout.name, config.dimensions, config.persons, config.widths) == ("ntu-25", 3, 2, (8, 12))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("trainig: {epochs: 1}", "did you mean 'training'"),
        ("training: {epoch: 1}", "did you mean 'epochs'"),
        ("model: {width: [8]}", "did you mean 'widths'"),
        ("model: {labels: [a, b]}", "unknown model key 'labels'"),
        ("training: {epochs: 1.5}", "expected int, got 1.5"),
        ("training: {validation: 20}", "training.validation: expected float <= 0.5"),
        ("training: {fine_labels: [wave]}", "unknown class in fine_labels 'wave'"),
        ("epochs: 3", "expected the sections model and training"),
        ("model: [", "not valid YAML"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(command, dataset, tmp_path, text, expected):
    (tmp_path / "bad.yaml").write_text(text)
    code, _, error = command("train", dataset, "--config", tmp_path / "bad.yaml", "--out", tmp_path / "run")
    assert code == 2 and expected in error and not (tmp_path / "run").exists()


def test_divergence_is_reported_and_no_model_is_written(command, dataset, tmp_path):
    (tmp_path / "wild.yaml").write_text("model: {widths: [8], frames: 4}\ntraining: {learning_rate: 1e30, batch: 4}")
    code, _, error = command("train", dataset, "--config", tmp_path / "wild.yaml", "--out", tmp_path / "run")
    assert code == 1 and "diverged" in error and not (tmp_path / "run/model.safetensors").exists()
