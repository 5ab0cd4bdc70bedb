"""The CPU back ends, and the choice between them."""

import json
import os
import shutil
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import edgegcn
from edgegcn.export.exporter import export
from edgegcn.export.request import Request
from edgegcn.runtime.bundle import CHECK_LOGITS
from tests.cpp.idle_bundle import forge
from tests.support.samples import raw_clip, reference_logits, tiny_model

needs_openvino = pytest.mark.skipif(not find_spec("openvino"), reason="needs the openvino extra")
BACKENDS = ["onnxruntime", pytest.param("openvino", marks=needs_openvino)]


def assert_right(recognizer, model, clips):
    tolerance = 1e-4 if recognizer.precision == "FP32" else 0.02
    np.testing.assert_allclose(recognizer.predict(clips).logits, reference_logits(model, clips), atol=tolerance)


def in_a_new_process(code, **environment):
    script = f"import sys, numpy, edgegcn\n{code}"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("flops", [1, 10**9], ids=["side by side", "threads share a lone clip"])
def test_threads_keep_the_order(bundle_copy, model, backend, flops):
    forge(bundle_copy, "work.json", json.loads((bundle_copy / "work.json").read_bytes()) | {"flops": flops})
    recognizer = edgegcn.load(bundle_copy, backend, threads=2, check_input=False)
    clips = [raw_clip(model.config, 1 + (seed == 7), seed=seed) for seed in range(59)]
    assert recognizer.backend == backend
    with ThreadPoolExecutor(3) as callers:
        list(callers.map(lambda count: assert_right(recognizer, model, clips[:count]), (1, 2, 59, 30)))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_predicts_without_its_parents_threads(bundle, model):
    recognizer, clips = edgegcn.load(bundle, "onnxruntime", threads=2), [raw_clip(model.config)] * 8
    expected = recognizer.predict(clips).logits
    if not (child := os.fork()):
        same = np.array_equal(recognizer.predict(clips).logits, expected)
        recognizer.close()
        os._exit(0 if same else 1)
    assert os.waitpid(child, 0)[1] == 0


@needs_openvino
def test_auto_times_both_once_and_imports_neither(bundle, tmp_path):
    code = f"print(edgegcn.load({str(bundle)!r}).backend, *sys.modules, open('/proc/self/maps').read())"
    first, second = (in_a_new_process(code) for _ in range(2))
    winner = first.split()[0]
    assert "libopenvino_c" in first and "libonnxruntime" in first and second.split()[0] == winner
    assert ("libopenvino_c" in second, "libonnxruntime" in second) == (winner == "openvino", winner == "onnxruntime")
    assert not {"openvino", "onnxruntime", "openvino_telemetry"} & set(first.split()[1:])


@needs_openvino
@pytest.mark.openvino
@pytest.mark.parametrize(("weight", "precision"), [(0.1, "BF16"), (200.0, "FP32")])
def test_bf16_is_used_only_if_it_passes_the_check(tmp_path, weight, precision):
    model = tiny_model(persons=1, widths=(16, 16), streams=("joint",), fusion_weights=(weight,))
    export(model, tmp_path / "bundle", Request(("openvino",)))
    edgegcn.load(tmp_path / "bundle", "openvino")
    (winner,) = list(tmp_path.glob("cache/edgegcn/fastest/*")) or pytest.skip("this CPU has no BF16")
    # An entry ends with the CRC-32 of the winner's number, and that number. BF16 is made to have won.
    winner.write_bytes(winner.read_bytes()[:-5] + zlib.crc32(b"1").to_bytes(4, "little") + b"1")
    assert edgegcn.load(tmp_path / "bundle", "openvino").precision == precision


@needs_openvino
def test_a_bundle_that_openvino_cannot_read_runs_on_onnxruntime(caplog):
    released = Path(__file__).parents[1] / "formats/version-2/bundle"
    with pytest.raises(edgegcn.BackendError, match=r"export its model\.safetensors again"):
        edgegcn.load(released, "openvino")
    assert edgegcn.load(released).backend == "onnxruntime" and "WARNING" not in caplog.text


def test_a_broken_library_is_named_and_never_loaded_for_fused(bundle, tmp_path):
    (tmp_path / "onnxruntime/capi").mkdir(parents=True)
    (tmp_path / "onnxruntime/__init__.py").write_text("raise SystemExit(9)")
    (tmp_path / "onnxruntime/capi/libonnxruntime.so.1").write_text("not a library")
    driver, source = tmp_path / "libcuda.so.1", Path(__file__).parents[1] / "cpp/programs/idle_driver.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-DDECLARED_PARAMETERS=0", source, "-o", driver], check=True)
    idle = shutil.copytree(bundle, tmp_path / "bundle")
    forge(idle, CHECK_LOGITS, bytes((idle / CHECK_LOGITS).stat().st_size))
    code = f"""
sys.path.insert(0, {str(tmp_path)!r})
print(edgegcn.load({str(idle)!r}).backend, "libopenvino" in open("/proc/self/maps").read())
try:
    edgegcn.load({str(idle)!r}, "onnxruntime")
except edgegcn.BackendError as error:
    print(error)"""
    printed = in_a_new_process(code, LD_LIBRARY_PATH=str(tmp_path))
    assert printed.startswith(f"fused False\nonnxruntime cannot run: ONNX Runtime cannot be loaded: {tmp_path}")
