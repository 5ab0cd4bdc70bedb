"""A C program's calls into the system's TensorRT, against a test double. tests/runtime has the rest of the back end."""

import ctypes
import sys
from ctypes import byref, c_size_t, c_void_p

import numpy as np
import pytest

import edgegcn
from edgegcn.runtime.library import packed_clip
from edgegcn.runtime.options import COptions, InputOptions, Options
from tests.cpp.tensorrt_double.bridge import Bridge, load_double
from tests.support.fake_tensorrt import FakeTensorRt
from tests.support.samples import raw_clip


@pytest.mark.parametrize("first", ["c", "python"])
def test_c_and_python_share_one_engine(installed, fake_gpu, tensorrt_bundle, model, monkeypatch, first):
    monkeypatch.setitem(sys.modules, "tensorrt", trt := FakeTensorRt(fake_gpu))
    bridge, library = Bridge(load_double(), trt), ctypes.CDLL(str(installed.library))
    library.edgegcn_last_error.restype = ctypes.c_char_p
    clips, fake_gpu.sm = [raw_clip(model.config, persons, seed=persons) for persons in (1, 2, 1)], 75

    def c():
        options, handle = COptions(Options(), InputOptions()), c_void_p()
        logits, packed = np.empty((len(clips), len(model.config.labels)), np.float32), b"".join(map(packed_clip, clips))
        failed = library.edgegcn_load(bytes(tensorrt_bundle), byref(options), byref(handle))
        failed = failed or library.edgegcn_predict(handle, packed, c_size_t(len(clips)), None, None, logits.ctypes)
        library.edgegcn_free(handle)
        assert not failed, library.edgegcn_last_error()
        return logits

    def python():
        with edgegcn.load(tensorrt_bundle) as recognizer:
            return recognizer.predict(clips).logits

    np.testing.assert_array_equal(*((c(), python()) if first == "c" else (python(), c())))
    assert trt.built == ["keypoints"] and not bridge.objects
