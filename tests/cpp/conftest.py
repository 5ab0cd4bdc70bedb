import pytest

from tests.cpp.builds import ARM, BUILDS, HERE, QUICK, Programs, install, missing, need
from tests.cpp.probe import Probe

SANITIZERS = "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"
SANITIZED = QUICK | {
    "CMAKE_C_FLAGS": SANITIZERS,
    "CMAKE_CXX_FLAGS": f"{SANITIZERS} -D_GLIBCXX_ASSERTIONS -Werror",
}


@pytest.fixture(autouse=True)
def known_leaks(monkeypatch):
    monkeypatch.setenv("LSAN_OPTIONS", f"suppressions='{HERE / 'known_leaks.txt'}':print_suppressions=0")


@pytest.fixture
def onnxruntime_for_cpp(installed):
    if "EDGEGCN_ONNXRUNTIME_LIBRARY-NOTFOUND" in (BUILDS / "release/CMakeCache.txt").read_text():
        missing("ONNX Runtime for C++")


@pytest.fixture(scope="session")
def installed():
    """An optimised build, with TensorRT's calls compiled against the test double's headers."""
    return install("release", EDGEGCN_WITH_TENSORRT="ON", CMAKE_PREFIX_PATH=HERE / "tensorrt_double")


@pytest.fixture(scope="session")
def sanitized():
    return install("sanitized", **SANITIZED)


@pytest.fixture(scope="session")
def sanitized_programs(sanitized):
    return Programs.against(sanitized, **SANITIZED)


@pytest.fixture(scope="session")
def arm_programs():
    need("aarch64-linux-gnu-g++", "qemu-aarch64")
    return Programs.against(install("arm", **ARM), ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"), **ARM)


@pytest.fixture(params=["sanitized", "arm"])
def programs(request):
    return request.getfixturevalue(f"{request.param}_programs")


@pytest.fixture
def probe(sanitized_programs):
    with Probe(sanitized_programs) as running:
        yield running
