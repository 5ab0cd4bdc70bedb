import argparse
import os
from dataclasses import replace

import numpy as np
import pytest
import torch

import edgegcn
from edgegcn.errors import InputError
from edgegcn.export.exporter import export
from edgegcn.export.lower import lower
from edgegcn.export.onnx_graph import write_onnx
from edgegcn.export.request import Request
from edgegcn.export.stand_ins import RoundedGraph, RoundedOps
from edgegcn.models.features import StreamFeatures
from edgegcn.models.importers.checkpoint import read_weights
from edgegcn.models.importers.importer import import_checkpoints
from edgegcn.skeleton.clips import check_clip, fit_clip
from tests.support.launching import Emulator
from tests.support.samples import fitted_clips, one_at_a_time, raw_clip, reference_logits, tiny_model
from tests.support.shared_data import PEERS, agcn_cases, peer_cases, peer_weights, shared


@pytest.fixture
def weights():
    return torch.load(shared("checkpoints/agcn_joint.pt"), weights_only=True)


def imported(tmp_path, content, stream="joint", **settings):
    torch.save(content, tmp_path / "checkpoint.pt")
    return import_checkpoints([tmp_path / "checkpoint.pt"], [stream], **settings)


def peer(tmp_path, name):
    clips, expected = peer_cases(name)
    model = imported(tmp_path, peer_weights(name), preprocess="none", frames=clips.shape[2]).model
    wanted = model.config.clip_format
    return model, [fit_clip(check_clip(clip, wanted), wanted) for clip in clips], expected


def assert_matches(logits, expected, tolerance):
    print("largest logit error:", np.abs(logits - expected).max())
    np.testing.assert_allclose(logits, expected, atol=tolerance, rtol=0)


def test_the_imported_2s_agcn_gives_the_official_logits(agcn):
    clips, expected = agcn_cases()
    np.testing.assert_allclose(reference_logits(agcn, [clips[0], clips[22]]), expected[[0, 22]], atol=0.002, rtol=0)


@pytest.mark.parametrize("name", PEERS)
def test_a_peers_checkpoint_gives_its_own_codes_logits(tmp_path, name):
    model, clips, expected = peer(tmp_path, name)
    assert_matches(model.logits(clips), expected, 0.002)
    assert_matches(one_at_a_time(RoundedOps(lower(model)), clips), expected, 0.02)


@pytest.mark.slow
@pytest.mark.parametrize("name", PEERS)
def test_a_peers_checkpoint_on_the_fp16_kernels_and_graph(tmp_path, name):
    model, clips, expected = peer(tmp_path, name)
    assert_matches(Emulator(87).logits(model, clips), expected, 0.02)
    program = lower(model)
    write_onnx(program.with_half_trunk(), "keypoints", program.example(), tmp_path / "half.onnx")
    assert_matches(one_at_a_time(RoundedGraph(program, tmp_path / "half.onnx"), clips), expected, 0.02)


def test_wrapped_and_renamed_checkpoints_import_alike(tmp_path, weights, agcn):
    renamed = {f"module.{name}".replace(".down.", ".conv_res."): value for name, value in weights.items()}
    found = imported(tmp_path, {"state_dict": renamed}).model.networks[0]
    torch.testing.assert_close(found.state_dict(), agcn.networks[0].state_dict())


@pytest.mark.parametrize("key", ["model_state_dict", "model", "net"])
def test_weights_are_found_beside_an_optimiser_and_an_epoch(tmp_path, key):
    optimiser = {"state": {0: {"momentum_buffer": torch.ones(2)}}, "param_groups": [{"lr": 0.1}]}
    saved = {"epoch": 3, key: {"_orig_mod.module.fc.weight": torch.full((2,), 7.0)}, "optimizer": optimiser}
    torch.save(saved, tmp_path / "best.pt")
    torch.testing.assert_close(read_weights(tmp_path / "best.pt"), {"fc.weight": torch.full((2,), 7.0)})


def test_two_sets_of_weights_are_not_chosen_between(tmp_path):
    torch.save({key: {"fc.weight": torch.ones(2)} for key in ("student", "teacher")}, tmp_path / "best.pt")
    with pytest.raises(InputError, match="'student', 'teacher'"):
        read_weights(tmp_path / "best.pt")


def test_mmaction2s_head_and_logs_make_no_difference(tmp_path):
    weights = peer_weights("hagrid")
    theirs = {name.replace("fc_cls", "fc"): value for name, value in weights.items()}
    logs = {"history": np.arange(3.0), "settings": argparse.Namespace(rate=0.1)}
    models = [
        imported(tmp_path, content, image_size=None).model
        for content in (weights, {"state_dict": theirs, "meta": logs})
    ]
    torch.testing.assert_close(*(model.state_dict() for model in models))


def test_it_says_what_it_found_and_assumed_and_asks_for_the_rest(tmp_path):
    result = imported(tmp_path, peer_weights("hagrid"), image_size=(640, 480), frames=10)
    assert result.found == "PYSKL or MMAction2 ST-GCN++, 6 blocks, 21 joints, 40 classes"
    assert result.assumed == ["layout hand-21", "preprocess pyskl", "persons 1"]
    with pytest.raises(InputError, match="pass --image-size"):
        imported(tmp_path, peer_weights("hagrid"))


def pyskl_velocities(clip, size, frames):
    """PYSKL's order for [frames, joints, (x, y, score)]: normalise, take the motion, and only then sample."""
    joints = np.concatenate([clip[..., :2] / np.divide(size, 2) - 1, clip[..., 2:]], -1)
    motion = np.zeros_like(joints)
    motion[:-1] = np.diff(joints, axis=0)
    motion[:-1, :, 2] = (joints[:-1, :, 2] + joints[1:, :, 2]) / 2
    steps, length = np.arange(frames), len(clip)
    chosen = steps % length if length < frames else ((steps + 0.5) * length / frames).astype(int)
    return joints[chosen], motion[chosen]


@pytest.mark.parametrize("length", [4, 10, 13, 47])
def test_a_pyskl_velocity_is_taken_before_sampling(tmp_path, length):
    config = imported(tmp_path, peer_weights("hagrid"), "joint-velocity", image_size=(6, 4), frames=10).model.config
    config = replace(config, confidence=True, streams=("joint", "joint-velocity"), fusion_weights=())
    clip = raw_clip(config, frames=length)
    found = StreamFeatures(config)(torch.from_numpy(fit_clip(clip, config.clip_format))[None])
    np.testing.assert_allclose(torch.stack(found)[:, 0, 0], pyskl_velocities(clip[0], (6, 4), 10), atol=1e-6)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_every_back_end_takes_a_pyskl_velocity_before_sampling(tmp_path, dimensions):
    model = tiny_model(
        preprocess="pyskl", motion_before_sampling=True, dimensions=dimensions, confidence=dimensions == 2,
        widths=(8,), streams=("bone-velocity", "joint", "distance"),
    )  # fmt: skip
    clips = [raw_clip(model.config, 2, frames, frames, gaps=True) for frames in (4, 30)]
    expected = reference_logits(model, clips)
    export(model, tmp_path / "bundle", Request(("onnxruntime", "torchscript"), ("cpu",)))
    for backend in ("onnxruntime", "torchscript"):
        assert_matches(
            edgegcn.load(tmp_path / "bundle", backend, check_input=False).predict(clips).logits, expected, 2e-3
        )
    assert_matches(Emulator(87).logits(model, fitted_clips(model, clips)), expected, 0.02)


def test_pickled_code_is_not_run(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.makedirs, (str(tmp_path / "ran"),)

    with pytest.raises(InputError, match="never runs pickled code"):
        imported(tmp_path, {"fc.weight": MakesAFolder()})
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("key", "message"), [("l1.gcn1.convs.0.conv1.weight", "is a CTR-GCN checkpoint"), ("conv1.weight", "of no family")]
)
def test_another_family_is_refused_by_name(tmp_path, key, message):
    with pytest.raises(InputError, match=message):
        imported(tmp_path, {key: torch.ones(1)})


def test_what_does_not_fit_is_named(tmp_path, weights):
    with pytest.raises(InputError, match=r"lacks '2\.tcn\.bn\.bias'"):
        imported(tmp_path, {name: value for name, value in weights.items() if name != "l3.tcn1.bn.bias"})
    with pytest.raises(InputError, match=r"also holds 0\.extra"):
        imported(tmp_path, weights | {"l1.extra": torch.ones(1)})
    with pytest.raises(InputError, match="does not fit as the distance stream"):
        imported(tmp_path, weights, "distance")
    with pytest.raises(InputError, match="expected 9 labels"):
        imported(tmp_path, weights, labels=["a", "b"])
    with pytest.raises(InputError, match="is for 2 persons"):
        imported(tmp_path, weights, persons=1)
