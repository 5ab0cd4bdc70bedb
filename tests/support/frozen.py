"""What the Python host of 0.1.3 gave, in tests/runtime/frozen. Never regenerate those files.

Each case has clips that are late, flickering, absent, scaled, tipped, mirrored or unusable. For each clip it has the
start of the refusal, or else the doubt and the CRC-32 of the fitted keypoints.
"""

import json
import math
import re
import zlib
from pathlib import Path

import numpy as np
import pytest

from edgegcn import InputError, records
from edgegcn.skeleton.expectations import Expectations
from edgegcn.skeleton.layout import built_in
from tests.cpp.idle_bundle import write_idle_bundle

_FOLDER = Path(__file__).parents[1] / "runtime/frozen"
CASES = json.loads((_FOLDER / "results.json").read_bytes())
WITHOUT_A_NETWORK = [name for name, case in CASES.items() if "format" in case]


def clips_of(name):
    shapes = [row["shape"] for row in CASES[name]["clips"]]
    parts = np.split(np.load(_FOLDER / "clips.npz")[name], np.cumsum([*map(math.prod, shapes)])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def write_bundle(name, path):
    """A bundle for the idle driver, with this case's clip format and expectations."""
    case = CASES[name]
    if "expectations" not in case:
        return write_idle_bundle(path, **case["format"])
    expectations = records.parse(Expectations, case["expectations"], name)
    return write_idle_bundle(path, expectations, layout=built_in("ntu-25"), **case["format"])


def assert_unchanged(name, fit, doubt):
    for clip, row in zip(clips_of(name), CASES[name]["clips"], strict=True):
        if "refusal" in row:
            for call in (fit, doubt):
                with pytest.raises(InputError, match=re.escape(row["refusal"])):
                    call(clip)
        else:
            found = doubt(clip)
            assert found == row["doubt"] or (found == "length" and clip.shape[1] == 50)  # 0.1.3 had no such doubt.
            assert zlib.crc32((fit(clip) + np.float32(0)).tobytes()) == row["fitted"]  # Adding 0 turns -0 into 0.
