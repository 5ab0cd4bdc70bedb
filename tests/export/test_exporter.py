from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

import edgegcn
from edgegcn.export import check_clips, exporter
from edgegcn.export.exporter import export
from edgegcn.export.lower import lower
from edgegcn.export.request import Request
from edgegcn.export.work import program_work
from edgegcn.runtime.bundle import Bundle
from edgegcn.runtime.options import InputOptions
from edgegcn.runtime.work import WORK, Work
from edgegcn.skeleton.clips import fill_slots
from tests.support.bodies import PERSON, expectations, z_up
from tests.support.samples import fitted_clips, raw_clip, reference_logits, tiny_model


def test_the_onnx_model_stands_alone(bundle, model):
    path = bundle / "model.onnx"
    onnx.checker.check_model(path, full_check=True)
    assert {node.domain for node in onnx.load(path, load_external_data=False).graph.node} == {""}
    session = onnxruntime.InferenceSession(path.read_bytes())
    recognizer = edgegcn.load(bundle, "onnxruntime")
    clips = [raw_clip(model.config, persons, seed=persons) for persons in (1, 2, 1)]
    keypoints = np.stack([fill_slots(recognizer.fit(clip), 2) for clip in clips])
    np.testing.assert_allclose(
        session.run(["logits"], {"keypoints": keypoints})[0], reference_logits(model, clips), atol=1e-4
    )


def test_a_bundle_holds_no_path_of_this_machine(bundle):
    package = edgegcn.__path__[0].encode()
    assert not [
        file for file in bundle.rglob("*.*") if package in file.read_bytes() or b"site-packages" in file.read_bytes()
    ]


def test_a_bundle_records_its_work_for_the_roofline(bundle, model):
    assert Bundle(bundle).folder.record(Work, WORK) == program_work(lower(model))


def test_the_check_clips_tell_one_clip_from_another(bundle):
    _, logits = Bundle(bundle).check_clips()
    gaps = np.abs(logits[:, None] - logits[None]).max(-1) + np.eye(len(logits))
    assert gaps.min() > 0.02


def test_the_check_clips_move_no_faster_than_the_training_clips():
    model = tiny_model(streams=("bone", "bone-velocity"))
    variance = model.networks[1].input_norm.running_var.mul_(1e-2)
    velocities = model.features(torch.from_numpy(check_clips.generate(model)))[1]
    assert 0.1 < (velocities.square().mean() / variance.mean()).sqrt() < 2


def test_a_wrong_lowering_fails_the_export_and_leaves_nothing(tmp_path, monkeypatch):
    def wrong(model):
        program = lower(model)
        program.ops[1].bias.add_(0.3)
        return program

    monkeypatch.setattr(exporter, "lower", wrong)
    with pytest.raises(edgegcn.VerificationError, match=r"onnxruntime .* is off by"):
        export(tiny_model(widths=(8,), persons=1, streams=("bone",)), tmp_path / "out", Request(targets=("cpu",)))
    assert not list(tmp_path.iterdir())


def test_the_users_clips_are_verified_and_not_stored(tmp_path):
    model = tiny_model(preprocess="none", persons=1, widths=(8,), frames=3)
    clip = raw_clip(model.config, frames=3)
    report = export(model, tmp_path / "good", Request(("fused",), ("sm_80",)), [clip])
    assert [(row.clips, row.agreement.clips) for row in report.measurements] == [("generated", 3), ("your", 1)]
    assert all(0 < row.agreement.max_error < 0.02 for row in report.measurements)
    assert not any(clip[0, 0].tobytes() in file.read_bytes() for file in (tmp_path / "good").rglob("*.*"))
    with pytest.raises(edgegcn.VerificationError, match=r"on your clips, fused .* NaN or infinite"):
        export(model, tmp_path / "bad", Request(("fused",), ("sm_80",)), [1e6 * clip], inputs=InputOptions(False))


def test_the_users_clips_are_taken_as_a_host_takes_them(tmp_path, monkeypatch, caplog):
    model, sets = tiny_model(persons=1, widths=(8,), frames=3, streams=("bone",)), {}
    model.config = replace(model.config, expectations=expectations())
    clips = [PERSON - PERSON[:, :1], z_up(PERSON)]
    monkeypatch.setattr(exporter, "verify", lambda bundle, programs, clip_sets: sets.update(clip_sets))
    export(model, tmp_path / "out", Request(("torchscript",), ("cpu",)), fitted_clips(model, clips))
    assert "1 of your 2 clips are in doubt (axes)" in caplog.text
    np.testing.assert_allclose(sets["your"][1], edgegcn.load(tmp_path / "out").predict(clips).logits, atol=1e-4)


@pytest.mark.parametrize(
    ("backends", "targets", "message"),
    [
        (["fused"], ["cpu"], "--target jetson-orin"),
        ([], ["jetson-nano"], "unknown target"),
        (["onnx"], ["cpu"], "onnxruntime"),
    ],
)
def test_a_bad_request_is_refused(model, tmp_path, backends, targets, message):
    with pytest.raises(edgegcn.InputError, match=message):
        export(model, tmp_path / "out", Request(backends, targets))


def test_axes_and_scale_are_stored_and_can_be_replaced_at_load(model, bundle, tmp_path):
    export(model, tmp_path / "bundle", Request(("onnxruntime",)), inputs=InputOptions(axes="x,z,-y", scale=0.5))
    clip, plain = raw_clip(model.config), edgegcn.load(bundle, "onnxruntime", check_input=False)
    for options, raw in [({}, 2 * z_up(clip)), ({"scale": 1}, z_up(clip)), ({"axes": "x,y,z"}, 2 * clip)]:
        recognizer = edgegcn.load(tmp_path / "bundle", check_input=False, **options)
        np.testing.assert_array_equal(recognizer.fit(raw), plain.fit(clip))
    with pytest.raises(edgegcn.InputError, match="expected axes"):
        export(model, tmp_path / "wrong", inputs=InputOptions(axes="x,y"))
