"""The C++ fused back end, loaded into this process so that it runs on the fake GPU, or on a real one."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import edgegcn
from edgegcn.export.exporter import export
from edgegcn.export.request import Request, host_architecture
from edgegcn.runtime import recognizer as recognizers
from edgegcn.runtime.backends.cuda import Gpu, Session
from tests.cpp.test_predict import logits_of, predict, saved
from tests.cpp.vectors import model_clips
from tests.support.families import FAMILIES, family_model
from tests.support.samples import raw_clip, reference_logits, tiny_model


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """As little as the emulator can be given, since every load replays the check clips."""
    model = tiny_model(preprocess="none", persons=1, widths=(8,), frames=3, streams=("joint",))
    path = tmp_path_factory.mktemp("small") / "bundle"
    export(model, path, Request(("fused",), ("host", "jetson-orin")))
    return model.config, path


@pytest.fixture(autouse=True)
def python_skips_its_check(monkeypatch):
    monkeypatch.setattr(recognizers, "check_once", lambda bundle, backend: None)


def test_it_gives_pythons_logits(library, on_gpu, bundle, model):
    clips = model_clips(model.config)
    with edgegcn.load(on_gpu(bundle), "fused") as python, library.load(bundle, max_batch=2) as ours:
        assert ours.messages == [(0, f"running fused on {python.device}")]
        np.testing.assert_array_equal(ours.logits(clips), python.predict(clips).logits)


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family(library, with_onnxruntime, tmp_path, request, family):
    model = family_model(family, persons=1)
    export(model, tmp_path / "bundle", Request(targets=("host", "jetson-orin")))
    clips = [raw_clip(model.config, frames=20)]
    expected = reference_logits(model, clips)
    found = logits_of(predict(with_onnxruntime, tmp_path / "bundle", *saved(clips, tmp_path)))
    np.testing.assert_allclose(found, expected, atol=0.002, rtol=0)
    if host_architecture() is None:
        request.getfixturevalue("fake_gpu").install(tmp_path / "bundle")
    with library.load(tmp_path / "bundle") as ours:
        np.testing.assert_allclose(ours.logits(clips), expected, atol=0.02, rtol=0)


def test_threads_share_a_model_and_overflow_is_an_error(library, on_gpu, small):
    config, path = small
    clips = [raw_clip(config, seed=seed) for seed in range(4)]
    with library.load(on_gpu(path)) as ours, ThreadPoolExecutor(4) as threads:
        ours.check_input(False)
        alone = np.concatenate(list(threads.map(ours.logits, [[clip] for clip in clips])))
        np.testing.assert_array_equal(alone, ours.logits(clips))
        with pytest.raises(edgegcn.InputError, match="clip 1: it overflows FP16"):
            ours.logits([clips[0], 1e6 * clips[0]])


def test_a_track_that_overflows_is_marked_and_logged(library, on_gpu, small):
    config, path = small
    clip = raw_clip(config, frames=6)[0]
    with library.load(on_gpu(path)) as ours:
        ours.check_input(False)
        ours.log_later()
        assert ours.live_doubts((at / 5, [pose, 1e6 * pose]) for at, pose in enumerate(clip)) == [None, "overflow"]
        assert ours.messages[-1][1].startswith("track 1 is in doubt: it overflows")


class Caller:
    """An application with its own stream, and clips that are already on the GPU, at an odd address."""

    def __init__(self, fitted, classes):
        self.session, self._shape = Session(Gpu()), fitted.shape
        with self.session.current():
            self._output = self.session.pinned(len(fitted) * classes).reshape(-1, classes)
            self._fitted = self.session.upload(bytes(4) + fitted.tobytes()) + 4
            self._logits = self.session.upload(bytes(self._output.nbytes))

    def enqueue(self, recognizer):
        recognizer.enqueue(self._fitted, *self._shape[:2], self._logits, self.session.stream)

    def logits_so_far(self, gpu):
        return gpu.memory.view(self._logits, self._output.nbytes).view(np.float32)

    def logits(self):
        with self.session.current():
            self.session.copy_out(self._output, self._logits)
            self.session.synchronise()
        return self._output.copy()


def test_device_pointers_and_the_callers_stream(library, on_gpu, small):
    config, path = small
    clips = [raw_clip(config, frames=config.frames, seed=seed) for seed in range(3)]
    with library.load(on_gpu(path), max_batch=2) as ours:
        caller = Caller(np.stack(clips), len(config.labels))
        caller.enqueue(ours)
        np.testing.assert_array_equal(caller.logits(), ours.logits(clips))
        with caller.session.current(), pytest.raises(edgegcn.InputError, match="being captured"):
            caller.session.record(lambda: caller.enqueue(ours))


def test_an_enqueued_clip_that_overflows_or_holds_nan_gives_no_finite_logit(library, on_gpu, small):
    config, path = small
    clips = np.stack([raw_clip(config, frames=config.frames)] * 3)
    clips[1, 0, 1, 4, 0], clips[2, 0, 1, 4, 0] = 1e8, np.nan
    with library.load(on_gpu(path)) as ours:
        caller = Caller(clips, len(config.labels))
        caller.enqueue(ours)
        assert np.isfinite(caller.logits()).sum(axis=1).tolist() == [len(config.labels), 0, 0]


def test_enqueued_work_ends_before_its_buffers_are_used_again_or_freed(library, fake_gpu, small):
    config, path = small
    clip = raw_clip(config, frames=config.frames)
    first, second, third, fourth = (Caller(clip[None], len(config.labels)) for _ in range(4))
    with library.load(fake_gpu.install(path)) as ours:
        ours.logits([clip])
        first.enqueue(ours)
        second.enqueue(ours)
        assert not first.logits_so_far(fake_gpu).any(), "enqueue must not wait"
        assert second.logits().all() and first.logits_so_far(fake_gpu).all()
        third.enqueue(ours)
        ours.logits([clip])
        assert third.logits_so_far(fake_gpu).all()
        fourth.enqueue(ours)
    assert fourth.logits_so_far(fake_gpu).all()


def test_a_later_load_runs_nothing_and_a_call_is_one_graph_launch(library, fake_gpu, small):
    config, path = small
    with library.load(fake_gpu.install(path)):
        assert fake_gpu.launched
        fake_gpu.launched.clear()
    with library.load(path) as ours:
        assert not fake_gpu.launched
        ours.logits([raw_clip(config)])
        fake_gpu.calls.clear()
        ours.logits([raw_clip(config, seed=1)])
        assert list(fake_gpu.calls.elements()) == [
            "cuCtxPushCurrent",
            "cuGraphLaunch",
            "cuStreamSynchronize",
            "cuCtxPopCurrent",
        ]


@pytest.mark.parametrize(
    ("settings", "form"), [({}, "cubin"), ({"refuses_cubins": True}, "ptx"), ({"sm": 90}, "ptx")], ids=str
)
def test_ptx_stands_in_for_a_cubin(library, fake_gpu, small, settings, form):
    vars(fake_gpu).update(settings)
    with library.load(fake_gpu.install(small[1])):
        assert set(fake_gpu.loaded) == {form}


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"sm": 86}, edgegcn.BackendError, "kernels are for sm_87, but Fake GPU is sm_86: .*--target sm_86"),
        ({"sm": 75}, edgegcn.BackendError, "sm_80 or later"),
        ({"shared_bytes": 16}, edgegcn.BackendError, "kernels are for sm_87"),
        ({"memory_left": 100_000}, edgegcn.BackendError, "cuMemAlloc failed with CUDA_ERROR_OUT_OF_MEMORY"),
        ({"skipped_kernel": "similarity"}, edgegcn.VerificationError, "fused on Fake GPU .* disagrees"),
    ],
)
def test_an_unfit_gpu_is_refused_and_nothing_leaks(library, fake_gpu, small, settings, error, message):
    vars(fake_gpu).update(settings)
    with pytest.raises(error, match=message), library.load(fake_gpu.install(small[1]), "fused"):
        pass
