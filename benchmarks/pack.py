"""Pack what a GPU machine with no network needs into build/offline: python -m benchmarks.pack

Copy the checkout to that machine, and run benchmarks/offline.sh there. Packing needs Python 3.11 or later.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import tomllib
from packaging.requirements import Requirement

from tests.support.shared_data import ROOT as TEST_DATA

CHECKOUT = Path(__file__).parents[1]
MOST_BYTES = 64_000_000
"""For the checkout and the pack together."""
PREINSTALLED = ("torch", "triton", "numpy", "onnx", "onnx-ir", "onnxscript", "onnxruntime", "matplotlib", "pillow")
"""These are too large to carry, or depend on one that is. The machine also needs CMake, Ninja and a C++ compiler."""
DATA = ("checkpoints/agcn_joint.pt", "checkpoints/agcn_bone.pt", "checkpoints/agcn_expected.npz", "data/irds.npz")
"""What the GPU tests read: the official 2s-AGCN weights with their logits, and real clips."""
_TOOLS = ("pytest", "pytest-xdist", "hypothesis", "nlohmann-json")
_PLATFORMS = ("manylinux_2_28_x86_64", "manylinux2014_x86_64")


def requirements() -> list[str]:
    """What export and the tests need, less what is preinstalled."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    wanted = (*project["dependencies"], *extras["train"], *extras["export"], *_TOOLS)
    return [line for line in wanted if Requirement(line).name not in (*PREINSTALLED, "edgegcn")]


def pack(out: Path, python: str) -> int:
    """Write the wheels for that version of Python, and the data. Returns the bytes to carry, with the checkout's."""
    if missing := [name for name in DATA if not (TEST_DATA / name).exists()]:
        sys.exit(f"the folder that EDGEGCN_TEST_DATA names lacks {', '.join(missing)}")
    shutil.rmtree(out, ignore_errors=True)
    for name in DATA:
        (out / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(TEST_DATA / name, out / "data" / name)
    target = ["--python-version", python, "--only-binary", ":all:", *(f"--platform={name}" for name in _PLATFORMS)]
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", str(out / "wheels")]
    subprocess.run([*download, *target, *requirements()], check=True)
    listing = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=CHECKOUT, text=True)
    files = [*(CHECKOUT / name for name in listing.split("\0")), *out.rglob("*")]
    return sum(file.stat().st_size for file in files if file.is_file())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default="3.12", help="the GPU machine's version (default: 3.12)")
    size = pack(CHECKOUT / "build/offline", parser.parse_args().python)
    print(f"{size / 1e6:.1f} MB with the checkout. The machine must have {', '.join(PREINSTALLED)}.")
    if size > MOST_BYTES:
        sys.exit(f"that is over the limit of {MOST_BYTES / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
