import ctypes
import functools
import gc
import shutil
from types import SimpleNamespace

import pytest

from edgegcn.cli.main import main
from edgegcn.export.exporter import export
from edgegcn.export.request import Request, host_architecture
from edgegcn.models.importers.importer import import_checkpoints
from edgegcn.runtime import options, recognizer
from tests.support.fake_cuda import FakeDriver, FakeGpu
from tests.support.samples import fitted_clips, raw_clip, tiny_model
from tests.support.shared_data import shared


def _has_driver():
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


HAS_DRIVER = _has_driver()
REAL_SM = host_architecture() if HAS_DRIVER else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep the tests that share costly fixtures in one worker: all the C++ ones, and otherwise each file's."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("cpp" if "cpp" in item.path.parts[-2:] else item.path.stem))


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and REAL_SM is None:
        pytest.skip("needs a CUDA GPU")


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(autouse=True)
def without_openvino(request, monkeypatch):
    """With an empty cache, `auto` would time both CPU back ends in every test, and either might win."""
    if "openvino" not in request.node.nodeid and not request.node.get_closest_marker("openvino"):
        find = options.packaged_library
        monkeypatch.setattr(
            options, "packaged_library", lambda name, file: b"" if name == "openvino" else find(name, file)
        )


@pytest.fixture(scope="session", autouse=True)
def fake_driver(tmp_path_factory):
    """In place before anything asks for a GPU, since the library looks for its driver only once."""
    return None if HAS_DRIVER else FakeDriver(tmp_path_factory.mktemp("driver"))


@pytest.fixture
def fake_gpu(fake_driver):
    if fake_driver is None:
        pytest.skip("a real driver is loaded")
    gpu = fake_driver.gpu = FakeGpu()
    yield gpu
    gc.collect()
    fake_driver.gpu = None
    assert not gpu.faults, gpu.faults[0]
    assert not gpu.live and not gpu.retained, "GPU resources leaked"


@pytest.fixture
def unchecked(monkeypatch):
    """Skips the first-load check, which is slow on the emulator, where a test is about something else."""
    monkeypatch.setattr(recognizer, "open_bundle", functools.partial(recognizer.open_bundle, replay=False))


@pytest.fixture(params=["emulator", pytest.param("gpu", marks=pytest.mark.gpu)])
def on_gpu(request):
    """Makes a bundle runnable on the fake GPU, and in a second pass on a real one."""
    if request.param == "gpu":
        return lambda bundle: bundle
    return request.getfixturevalue("fake_gpu").install


@pytest.fixture(scope="session")
def model():
    return tiny_model()


@pytest.fixture(scope="session")
def bundle(model, tmp_path_factory):
    """Shared by every test: alter `bundle_copy` instead."""
    path = tmp_path_factory.mktemp("export") / "tiny.bundle"
    export(model, path, Request(targets=("host", "jetson-orin")))
    return path


@pytest.fixture(scope="session")
def tensorrt_bundle(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "tensorrt.bundle"
    export(model, path, Request(("tensorrt",), ("jetson-orin",), engine_batch=2))
    return path


@pytest.fixture(scope="session")
def early_exit(tmp_path_factory):
    """A model, its bundle with early exit, and raw clips of which some stop at each stage."""
    model = tiny_model(widths=(8,), frames=3, streams=("joint", "bone", "distance"), fusion_weights=(0.5, 0.4, 0.1))
    clips = [raw_clip(model.config, persons=1 + seed % 2, frames=3, seed=seed) for seed in range(60)]
    path, fitted = tmp_path_factory.mktemp("export") / "early.bundle", fitted_clips(model, clips)
    for network, logits in zip(model.networks, model.logits_by_stream(fitted), strict=True):
        network.classifier.bias.detach().numpy()[:] -= logits.mean(0)  # So that no class always wins.
    report = export(model, path, Request(targets=("host", "jetson-orin"), early_exit=0.95), fitted)
    return SimpleNamespace(model=model, bundle=path, clips=clips, calibration=report.early_exit)


@pytest.fixture
def bundle_copy(bundle, tmp_path):
    return shutil.copytree(bundle, tmp_path / "copié bundle")


@pytest.fixture(scope="session")
def agcn():
    return import_checkpoints(
        [shared(f"checkpoints/agcn_{name}.pt") for name in ("joint", "bone")], ["joint", "bone"]
    ).model


@pytest.fixture(scope="session")
def agcn_bundle(agcn, tmp_path_factory):
    path = tmp_path_factory.mktemp("agcn") / "bundle"
    export(agcn, path, Request(("onnxruntime", "torchscript", *["fused"] * bool(host_architecture()))))
    return path


@pytest.fixture
def command(capsys):
    """Runs `edgegcn ...`, and gives its exit code, output and error output."""

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run
