import pytest

from edgegcn.errors import EdgeGcnError
from edgegcn.video.blazepose import weights
from tests.support.shared_data import unpacked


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
