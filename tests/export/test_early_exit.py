import json
import shutil

import numpy as np
import pytest
import torch

import edgegcn
from edgegcn.bench.roofline import recorded_work
from edgegcn.export.early_exit import calibrate
from edgegcn.export.lower import lower
from edgegcn.export.work import program_work
from edgegcn.models.model_file import load_model, save_model
from edgegcn.models.subset import stream_alone, with_streams
from edgegcn.runtime.bundle import Bundle
from tests.cpp.idle_bundle import forge
from tests.support.samples import fitted_clips, reference_logits, tiny_model


def stop_early(model, stages, by_stream):
    """Each clip's logits and number of streams, worked out one clip at a time."""
    for own in by_stream.transpose(1, 0, 2):
        total = 0
        for count, stage in enumerate(stages, 1):
            stream = model.config.streams.index(stage.stream)
            total = total + model.config.fusion_weights[stream] * own[stream]
            if np.diff(np.sort(total))[-1] >= stage.margin:
                yield total * stage.scale, count
                break


def expected_of(early_exit):
    model = early_exit.model
    by_stream = model.logits_by_stream(fitted_clips(model, early_exit.clips))
    return map(np.array, zip(*stop_early(model, early_exit.calibration.stages, by_stream), strict=True))


def one_for_each_stage(early_exit):
    logits, counts = expected_of(early_exit)
    rows = [counts.tolist().index(count) for count in (2, 1, 3)]
    return [early_exit.clips[row] for row in rows], logits[rows]


def with_stages(on_gpu, bundle):
    for stage in (bundle / "stages").iterdir():
        on_gpu(stage)
    return bundle


def drawn_logits(clips, seed):
    """[stream, clip, class]: clips of varying difficulty, which the second stream sees most clearly."""
    random = np.random.default_rng(seed)
    truth = np.eye(5)[random.integers(5, size=clips)] * random.uniform(0, 10, (clips, 1))
    return (truth + random.normal(0, np.array([2, 0.7, 1.5])[:, None, None], (3, clips, 5))).astype(np.float32)


@pytest.fixture(scope="module")
def validated():
    model = tiny_model(widths=(8,), frames=3, streams=("joint", "bone", "distance"))
    model.validation_logits = torch.from_numpy(drawn_logits(2000, 0)).view(3, 4, 500, 5)
    return model


@pytest.mark.parametrize("agreement", [0.98, 0.995])
def test_the_agreement_holds_on_new_clips(validated, agreement):
    found, fresh = calibrate(validated, None, agreement), drawn_logits(5000, 1)
    logits, counts = map(np.array, zip(*stop_early(validated, found.stages, fresh), strict=True))
    assert found.stages[0].stream == "bone" and found.agreement > found.assured >= agreement
    assert np.mean(logits.argmax(1) == validated.fused(fresh).argmax(1)) >= agreement - 0.003
    assert counts.mean() == pytest.approx(found.streams_a_clip, abs=0.05) and counts.mean() < 2
    assert found.source.startswith("500 validation clips and 1,500 augmented copies")


def test_copies_of_a_few_clips_assure_no_more_than_those_clips():
    model = tiny_model(widths=(8,), frames=3, streams=("joint", "bone", "distance"))
    model.validation_logits = torch.from_numpy(drawn_logits(980, 0)).view(3, 20, 49, 5)
    found = calibrate(model, None, 0.995)
    assert (found.agreement, found.assured) == (1, pytest.approx(0.98))


def test_validation_logits_are_stored_and_follow_their_streams(validated, tmp_path):
    save_model(with_streams(validated, ["distance", "joint"]), tmp_path / "model.safetensors")
    kept = load_model(tmp_path / "model.safetensors").validation_logits
    assert torch.equal(kept, validated.validation_logits[[2, 0]].half())


def test_the_command_prints_what_it_measured(command, validated, tmp_path):
    save_model(with_streams(validated, ["joint", "bone"]), tmp_path / "model.safetensors")
    code, out, _ = command("export", tmp_path / "model.safetensors", "--out", tmp_path / "bundle", "--early-exit")
    assert code == 0 and "99.7% kept the label of the full fusion" in out and "500 validation clips" in out
    assert [stage.stream for stage in edgegcn.load(tmp_path / "bundle").manifest.stages] == ["bone", "joint"]


@pytest.mark.parametrize(
    ("streams", "flag", "message"),
    [
        (("joint", "bone"), "0.995", "99.5% takes 199 clips to calibrate, and the model holds no validation logits"),
        (("joint",), "0.9", "two or more streams"),
        (("joint", "bone"), "99.5", "such as 0.995"),
    ],
)
def test_what_cannot_be_calibrated_is_refused(command, tmp_path, streams, flag, message):
    save_model(tiny_model(streams=streams), tmp_path / "model.safetensors")
    code, _, error = command("export", tmp_path / "model.safetensors", "--out", tmp_path / "b", "--early-exit", flag)
    assert code == 2 and message in error and not (tmp_path / "b").exists()


def test_each_clip_stops_at_its_own_stage_in_any_batch(early_exit):
    expected, counts = expected_of(early_exit)
    recognizer = edgegcn.load(early_exit.bundle, "onnxruntime")
    np.testing.assert_allclose(recognizer.predict(early_exit.clips).logits, expected, atol=1e-4)
    assert recognizer.streams_a_clip == pytest.approx(counts.mean()) == early_exit.calibration.streams_a_clip
    alone = [recognizer.predict([clip]).logits[0] for clip in early_exit.clips]
    np.testing.assert_allclose(alone, expected, atol=1e-4)
    full = reference_logits(early_exit.model, early_exit.clips)
    np.testing.assert_allclose(expected[counts == 3], full[counts == 3], atol=1e-4)
    assert np.mean(expected.argmax(1) == full.argmax(1)) == pytest.approx(early_exit.calibration.agreement)


def test_the_fused_kernels_stop_early_too(early_exit, on_gpu):
    clips, expected = one_for_each_stage(early_exit)
    with edgegcn.load(with_stages(on_gpu, early_exit.bundle), "fused") as recognizer:
        np.testing.assert_allclose(recognizer.predict(clips).logits, expected, atol=0.02)
        assert recognizer.streams_a_clip == 2


def test_the_stages_share_the_default_gpu_memory(early_exit, fake_gpu, unchecked, tmp_path):
    path = shutil.copytree(early_exit.bundle, tmp_path / "bundle")
    for file in path.rglob("plan.json"):
        plan = json.loads(file.read_bytes())
        forge(path, file.relative_to(path).as_posix(), plan | {"scratch": [*plan["scratch"], 4 << 20]})
    with edgegcn.load(with_stages(fake_gpu.install, path), "fused") as recognizer:
        assert 0.8 * (256 << 20) < recognizer.device_bytes < 1.05 * (256 << 20)


def test_each_stage_records_its_work(early_exit):
    bundle, model = Bundle(early_exit.bundle), early_exit.model
    expected = [program_work(lower(stream_alone(model, stage.stream))) for stage in bundle.manifest.stages]
    assert recorded_work(bundle, edgegcn.load(early_exit.bundle, "onnxruntime", threads=1)) == expected


def test_bench_counts_the_streams_that_the_users_clips_take(command, early_exit, tmp_path):
    _, counts = expected_of(early_exit)
    options, flops = ("--backend", "onnxruntime", "--seconds", 0, "--batches", 1, "--threads", 1, "--json"), []
    for streams in (1, 3):
        one_person = next(
            clip for clip, count in zip(early_exit.clips, counts, strict=True) if (count, len(clip)) == (streams, 1)
        )
        np.save(tmp_path / "clip.npy", one_person)
        code, out, _ = command("bench", early_exit.bundle, "--clips", tmp_path / "clip.npy", *options)
        flops.append(json.loads(out)["results"][0]["rooflines"][0]["flops"])
    assert code == 0 and flops[1] > 2 * flops[0]
