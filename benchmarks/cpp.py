"""Time `predict` from C++ beside Python, on one bundle and back end: python -m benchmarks.cpp BUNDLE"""

import argparse
import ctypes
import functools
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from tabulate import tabulate

import edgegcn
from edgegcn.runtime.bundle import CHECK_LOGITS, Bundle
from edgegcn.runtime.options import COptions, InputOptions, Options
from edgegcn.skeleton.clips import resample
from tests.cpp.idle_bundle import forge

ROOT = Path(__file__).parents[1]
SIZES = [(1, 100), (1, 3000), (16, 100)]
"""Clips a call, and frames a clip."""
ROUNDS, SECONDS = 3, 0.5
LANGUAGES = ("python", "c++")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument(
        "--idle-driver",
        action="store_true",
        help="time the host's share alone, on a CUDA driver that does nothing; needs a bundle for jetson-orin",
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch, bundle = Path(folder), arguments.bundle
        if arguments.idle_driver:
            bundle = on_idle_driver(bundle, scratch)
        with edgegcn.load(bundle, arguments.backend, threads=arguments.threads) as recognizer:
            print(f"{recognizer.backend} on {recognizer.device}")
            settings = [bundle, recognizer.backend, str(arguments.threads), str(SECONDS)]
            poses = Bundle(bundle).check_clips()[0][-1]
            rows = [compare(settings, batch, resample(poses, frames), scratch) for batch, frames in SIZES]
    print(tabulate(rows, ["Clips", "Frames", "Python, ms", "C++, ms", "Python / C++"], "github", floatfmt=".3g"))


def on_idle_driver(bundle: Path, scratch: Path) -> Path:
    """Put the idle driver in place for both hosts, and give a copy of the bundle that expects its zeros."""
    driver, source = scratch / "libcuda.so.1", ROOT / "tests/cpp/programs/idle_driver.c"
    flags = "-shared", "-fPIC", "-DDECLARED_PARAMETERS=0", f"-Wl,-soname,{driver.name}"
    subprocess.run(["cc", *flags, source, "-o", driver], check=True)
    ctypes.CDLL(str(driver))
    os.environ.update(LD_LIBRARY_PATH=str(scratch), XDG_CACHE_HOME=str(scratch))
    copy = shutil.copytree(bundle, scratch / "bundle")
    forge(copy, CHECK_LOGITS, bytes((copy / CHECK_LOGITS).stat().st_size))
    return copy


@functools.cache
def timer(language: str, program: str) -> list[Path | str]:
    """The command for one of the programs that python_timer.py and cpp_timer both have."""
    if language == "python":
        return [sys.executable, "-m", "benchmarks.python_timer", program]
    source, build = ROOT / "benchmarks/cpp_timer", ROOT / "build/timer"
    # C++ loads the libraries that Python does, so that the two differ in nothing but the language.
    in_python = COptions(Options(), InputOptions())
    libraries = {name: getattr(in_python, f"{name}_library") for name in ("onnxruntime", "openvino")}
    settings = [f"-DEDGEGCN_{name.upper()}_LIBRARY={os.fsdecode(file)}" for name, file in libraries.items() if file]
    settings.append("-DCMAKE_BUILD_TYPE=Release")
    subprocess.run(["cmake", "-S", source, "-B", build, *settings], check=True, stdout=sys.stderr)
    subprocess.run(["cmake", "--build", build, "--parallel", str(os.cpu_count())], check=True, stdout=sys.stderr)
    return [build / program]


def compare(settings: list[Path | str], batch: int, clip: np.ndarray, scratch: Path) -> list[float]:
    """The two take turns, and each keeps its best median, so that a busy moment favours neither."""
    np.save(scratch / "clip.npy", clip)
    commands = [
        [*timer(language, "time_predict"), *settings, str(batch), scratch / "clip.npy"] for language in LANGUAGES
    ]
    rounds = [[float(subprocess.check_output(command).split()[-1]) for command in commands] for _ in range(ROUNDS)]
    python, cpp = np.min(rounds, axis=0)
    return [batch, clip.shape[1], python, cpp, python / cpp]


if __name__ == "__main__":
    main()
