"""The library declares the vendors' C interfaces itself, so that it builds without them. These check it."""

import ctypes
import re
from importlib.util import find_spec
from pathlib import Path

import pytest

from edgegcn.runtime.options import COptions
from tests.cpp.builds import RUNTIME, missing, need, run

BACKENDS = RUNTIME / "src/backends"
# Two functions are alike if their results and parameters have the same sizes, and their pointers the same places.
ALIKE = """
#include <cstddef>
#include <type_traits>
template <class T> constexpr int width = sizeof(T);
template <class T> constexpr int width<T*> = 8;
template <> constexpr int width<void> = 0;
template <class R, class S, class... A, class... B> constexpr bool alike(R (*)(A...), S (*)(B...)) {
  return width<R> == width<S> && ((width<A> == width<B>) && ...); }
template <class R, class S, class... A, class... B> constexpr bool alike(R (*)(A..., ...), S (*)(B..., ...)) {
  return alike((R (*)(A...))0, (S (*)(B...))0); }
"""


def assert_all(includes, folder, namespace, claims):
    need("c++")
    lines = [ALIKE, *(f"#include <{name}>" for name in includes), f"using namespace {namespace};"]
    source = "\n".join(lines + [f"static_assert({claim});" for claim in claims])
    run("c++", "-std=c++17", "-fsyntax-only", f"-I{folder}", f"-I{RUNTIME / 'src'}", "-xc++", "-", input=source)


def package_folder(name):
    return Path((find_spec(name) or pytest.skip(f"needs {name}")).origin).parent


def test_cuda():
    header = (BACKENDS / "cuda_driver.hpp").read_text()
    entries, constants = re.findall(r'(\w+)\{\s*"(cu\w+)"', header), re.findall(r"([A-Z_]+) = \d+,", header)
    assert len(entries) == header.count("  Entry<") and constants
    fields = {
        ("KernelLaunch", "CUDA_KERNEL_NODE_PARAMS"): {
            "block": "blockDimX",
            "shared_bytes": "sharedMemBytes",
            "arguments": "kernelParams",
        },
        ("Copy", "CUDA_MEMCPY3D"): {
            "source.memory_type": "srcMemoryType",
            "source.host": "srcHost",
            "destination.device": "dstDevice",
            "bytes": "WidthInBytes",
        },
    }
    claims = [
        *(f"alike((decltype(Driver::{ours}.unchecked))0, &{theirs})" for ours, theirs in entries),
        *(f"int({name}) == int({'CUDA' if 'ERROR' in name else 'CU'}_{name})" for name in constants),
        *(f"sizeof({ours}) == sizeof({theirs})" for ours, theirs in fields),
        *(f"offsetof({a}, {x}) == offsetof({b}, {y})" for (a, b), pairs in fields.items() for x, y in pairs.items()),
    ]
    folder = package_folder("triton") / "backends/nvidia/include"
    assert_all(["cuda.h", "backends/cuda_driver.hpp"], folder, "edgegcn::detail::cuda", claims)


def test_onnxruntime():
    theirs = next(Path("/opt/onnxruntime").glob("include/**/onnxruntime_c_api.h"), None) or missing("ONNX Runtime")
    header = (BACKENDS / "onnxruntime_api.hpp").read_text()
    names = re.findall(r"using (\w+) =\s+Entry<", header)
    assert len(names) == header.count("Entry<")
    claims = [
        *(f"{name}::position * sizeof(void*) == offsetof(OrtApi, {name})" for name in names),
        *(f"alike(({name}::Function*)0, (decltype(OrtApi::{name}))0)" for name in names),
        *(f"int(LOGGING_LEVEL_{level}) == ORT_LOGGING_LEVEL_{level}" for level in ("ERROR", "FATAL")),
        "int(ELEMENT_TYPE_FLOAT) == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT && int(ARENA) == OrtArenaAllocator",
        "offsetof(ApiBase, version) == offsetof(OrtApiBase, GetVersionString)",
    ]
    assert_all([theirs.name, "backends/onnxruntime_api.hpp"], theirs.parent, "edgegcn::detail::ort", claims)


def test_openvino():
    header = (BACKENDS / "openvino_api.hpp").read_text()
    entries = re.findall(r'\(\*(\w+)\)[^=]*=\s+Named\{library, "(\w+)"', header)
    assert len(entries) == header.count("Named{")
    claims = [
        *(f"alike((decltype(Api::{ours}))0, &{theirs})" for ours, theirs in entries),
        "offsetof(PartialShape, lengths) == offsetof(ov_partial_shape_t, dims)",
        "sizeof(Range) == sizeof(ov_dimension_t) && sizeof(Version) == sizeof(ov_version_t)",
    ]
    folder = package_folder("openvino") / "include"
    assert_all(["openvino/c/openvino.h", "backends/openvino_api.hpp"], folder, "edgegcn::detail::ov", claims)


def test_pythons_options_are_the_headers():
    claims = [f"offsetof(edgegcn_options, {name}) == {getattr(COptions, name).offset}" for name, _ in COptions._fields_]
    claims.append(f"sizeof(edgegcn_options) == {ctypes.sizeof(COptions)}")
    assert_all(["edgegcn.h"], RUNTIME / "include", "std", claims)
