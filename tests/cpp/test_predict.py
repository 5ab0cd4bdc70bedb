"""edgegcn-predict and the ONNX Runtime back end, beside Python's."""

import json
import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import edgegcn
from edgegcn.runtime.bundle import CHECK_LOGITS
from edgegcn.runtime.options import COptions, InputOptions, Options
from tests.cpp.builds import HERE, run
from tests.cpp.idle_bundle import forge, write_idle_bundle
from tests.cpp.probe import Probe
from tests.support.samples import raw_clip, reference_logits

pytestmark = pytest.mark.usefixtures("onnxruntime_for_cpp")


def predict(installed, *arguments, backend="onnxruntime", threads=1):
    command = [installed.predict, *arguments, "--backend", backend, "--threads", str(threads)]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


def logits_of(outcome):
    code, out, errors = outcome
    assert code == 0, errors
    return np.array([json.loads(line)["logits"] for line in out.splitlines()])


def saved(clips, folder):
    paths = [folder / f'clip "é" {index}.npy' for index in range(len(clips))]
    for path, clip in zip(paths, clips, strict=True):
        np.save(path, clip)
    return paths


@pytest.mark.parametrize("build", ["sanitized", "installed"])
def test_it_prints_what_python_prints(request, build, bundle, model, command, tmp_path):
    shapes = [(1, 1, False), (1, 3, True), (2, model.config.frames, False), (2, 40, True), (1, 500, False)]
    files = saved([raw_clip(model.config, *shape[:2], seed, shape[2]) for seed, shape in enumerate(shapes)], tmp_path)
    code, ours, _ = predict(request.getfixturevalue(build), bundle, *files)
    _, theirs, _ = command("predict", bundle, *files, "--json", "--backend", "onnxruntime")
    assert code == 0 and len(ours.splitlines()) == len(files)
    for line, expected in zip(ours.splitlines(), theirs.splitlines(), strict=True):
        assert line.partition('"probability": ')[0] == expected.partition('"probability": ')[0]
        found, expected = json.loads(line), json.loads(expected)
        assert list(found) == list(expected)
        for key in ("probability", "logits"):
            np.testing.assert_allclose(found[key], expected[key], rtol=0, atol=1e-4)


@pytest.mark.parametrize("build", ["sanitized", "installed"])
def test_threads_share_a_batch(request, build, bundle, model, tmp_path):
    clips = [raw_clip(model.config, 1 + (seed % 9 == 0), seed=seed) for seed in range(40)]
    found = logits_of(predict(request.getfixturevalue(build), bundle, *saved(clips, tmp_path), threads=3))
    np.testing.assert_allclose(found, reference_logits(model, clips), rtol=0, atol=1e-4)


def test_threads_share_a_model(probe, bundle, model):
    clip = raw_clip(model.config, persons=2)
    probe.load(bundle, "onnxruntime")
    expected = edgegcn.load(bundle, "onnxruntime").predict([clip] * 100).logits
    np.testing.assert_allclose(probe.predict_in_threads(clip), expected.ravel(), rtol=0, atol=1e-4)


def test_openvino_is_found_on_the_library_path(installed, bundle, model, tmp_path, monkeypatch):
    library = COptions(Options(), InputOptions()).openvino_library or pytest.skip("needs the openvino extra")
    (tmp_path / "libopenvino_c.so").symlink_to(library)
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{tmp_path}:{Path(os.fsdecode(library)).parent}")
    clips = [raw_clip(model.config)]
    found = logits_of(predict(installed, bundle, *saved(clips, tmp_path), backend="openvino"))
    np.testing.assert_allclose(found, reference_logits(model, clips), rtol=0, atol=0.02)


def test_a_missing_tensorrt_is_named(installed, sanitized, tensorrt_bundle, model, tmp_path, sanitized_programs):
    command = [tensorrt_bundle, *saved([raw_clip(model.config)], tmp_path), "--backend", "tensorrt"]
    for build, reason in ((installed, "cannot be loaded: libnvinfer.so.10"), (sanitized, "built without it")):
        environment = sanitized_programs.environment() if build is sanitized else idle_driver(tmp_path)
        done = subprocess.run([build.predict, *command], capture_output=True, text=True, env=environment)
        assert done.returncode == 1 and reason in done.stderr


def idle_driver(folder):
    run("cc", "-shared", "-fPIC", HERE / "programs/idle_driver.c", "-o", folder / "libcuda.so.1")
    return os.environ | {"LD_LIBRARY_PATH": str(folder)}


@pytest.mark.parametrize(("online", "message"), [("0-3", r"switched off \(0-3 of 0-5 are on\)"), ("0-5", "be loaded")])
def test_onnxruntime_is_not_loaded_on_arm_while_cores_are_off(arm_programs, bundle, tmp_path, online, message):
    # QEMU looks for each file in this folder first.
    (tmp_path / "lib").symlink_to("/usr/aarch64-linux-gnu/lib")
    (cores := tmp_path / "sys/devices/system/cpu").mkdir(parents=True)
    (cores / "present").write_text("0-5\n")
    (cores / "online").write_text(f"{online}\n")
    with Probe(replace(arm_programs, emulator=("qemu-aarch64", "-L", tmp_path))) as probe:
        with pytest.raises(edgegcn.BackendError, match=message):
            probe.load(bundle, "onnxruntime")
        write_idle_bundle(tmp_path / "idle")
        probe.load(tmp_path / "idle")


def test_any_array_that_numpy_saves_gives_the_same_result(sanitized, bundle, model, tmp_path):
    whole = np.round(raw_clip(model.config, persons=2) * 20).clip(0, 127)
    clips = [
        whole.astype(order + kind)
        for kind in ("f2", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8")
        for order in "<>"
    ]
    signed = (raw_clip(model.config) - 2).astype(np.float16)
    signed[0, 0, 0, 0] = 1e-6
    clips += [np.asfortranarray(whole), np.asfortranarray(whole[0]), signed]
    files = saved(clips, tmp_path)
    with files[0].open("wb") as file:
        np.lib.format.write_array(file, clips[0], version=(2, 0))
    expected = edgegcn.load(bundle, "onnxruntime").predict(clips).logits
    np.testing.assert_allclose(logits_of(predict(sanitized, bundle, *files)), expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.unlink(), "No such file"),
        (lambda path: path.write_text("1,2,3\n4,5,6\n7,8,9\n"), "expected a .npy file"),
        (lambda path: path.write_bytes(path.read_bytes()[:50]), "expected a whole .npy header"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1]), "expected a whole .npy array"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"shape", b"ships")), "expected a .npy header with"),
        (lambda path: np.save(path, np.ones((4, 25, 3), complex)), "expected an array of real numbers"),
        (lambda path: np.save(path, np.ones((4, 75))), "expected [frames, joints, channels]"),
        (lambda path: np.save(path, np.ones((0, 25, 3))), "the clip is empty"),
        (lambda path: np.save(path, np.full((4, 25, 3), 1e300)), "person 0, frame 0, joint 0 holds"),
    ],
)
def test_a_bad_clip_is_named(sanitized, bundle, model, tmp_path, spoil, message):
    good, bad = saved([raw_clip(model.config)] * 2, tmp_path)
    spoil(bad)
    code, out, errors = predict(sanitized, bundle, good, bad)
    assert (code, out) == (2, "") and errors.startswith(f"edgegcn-predict: error: {bad}: {message}")


def test_exit_codes(sanitized, bundle_copy, model, tmp_path):
    def outcome(*arguments, **options):
        code, _, errors = predict(sanitized, *arguments, **options)
        return f"{code} {errors}"

    (clip,) = saved([raw_clip(model.config)], tmp_path)
    assert outcome(bundle_copy).startswith("2 edgegcn-predict: error: usage:")
    assert outcome(bundle_copy, clip, "--device", "1st").startswith("2 edgegcn-predict: error: expected a whole number")
    assert outcome(tmp_path / "no\x1b[2J", clip) == (
        f"2 edgegcn-predict: error: {tmp_path}/no [2J does not exist; expected an edgegcn bundle\n"
    )
    assert outcome(bundle_copy, clip, backend="tensorrt").startswith(
        "1 edgegcn-predict: error: tensorrt cannot run: the bundle was exported without it"
    )
    forge(bundle_copy, CHECK_LOGITS, bytes((bundle_copy / CHECK_LOGITS).stat().st_size))
    assert outcome(bundle_copy, clip).startswith("3 edgegcn-predict: error: onnxruntime on")
    forge(bundle_copy, "model.onnx", b"not ONNX")
    assert re.match(
        r"1 edgegcn-predict: error: onnxruntime cannot run: .*model.onnx cannot be", outcome(bundle_copy, clip)
    )


def test_auto_passes_over_a_back_end_that_is_wrong(sanitized_programs, bundle, model, capfd):
    with Probe(sanitized_programs) as probe:
        with pytest.raises(edgegcn.VerificationError, match=r"fused on Idle GPU \(sm_87\) disagrees"):
            probe.load(bundle, "fused")
        probe.load(bundle)
        assert probe.predict_in_threads(raw_clip(model.config)).all()
    assert "edgegcn: skipped fused: fused on Idle GPU" in capfd.readouterr().err
