import pytest

from edgegcn.errors import EdgeGcnError
from edgegcn.export.exporter import export
from edgegcn.export.request import Request
from edgegcn.video.blazepose import weights
from tests.support.samples import tiny_model
from tests.support.shared_data import unpacked
from tests.support.videos import RtspCamera


@pytest.fixture(scope="session")
def filled_cache(tmp_path_factory):
    """A cache folder with BlazePose's weights, fetched as they are for a user."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        try:
            weights.load_weights()
        except EdgeGcnError as error:
            if "No matching distribution" not in str(error):
                raise
            pytest.skip("needs a package index, for BlazePose's weights")
        return weights.cached_file().parents[1]


@pytest.fixture
def blazepose(filled_cache, private_cache, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(filled_cache))


@pytest.fixture(scope="session")
def gmdcsa(tmp_path_factory):
    return unpacked("falls", tmp_path_factory.mktemp("falls")) / "gmdcsa24"


@pytest.fixture(scope="session")
def flat_bundle(tmp_path_factory):
    """A 2D model with random weights."""
    out, settings = tmp_path_factory.mktemp("flat") / "bundle", {"persons": 1, "streams": ("joint",), "widths": (8,)}
    model = tiny_model("coco-17", labels=["left", "right"], dimensions=2, confidence=True, **settings)
    export(model, out, Request(("onnxruntime",), ("cpu",)))
    return out


@pytest.fixture
def camera():
    with RtspCamera() as server:
        yield server
