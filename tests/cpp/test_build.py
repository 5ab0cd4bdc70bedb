"""Building, installing and linking as users do."""

import re
import shutil
import subprocess

import numpy as np
import pytest

import edgegcn
from tests.cpp.builds import HERE, RUNTIME, build, need, run
from tests.cpp.idle_bundle import write_idle_bundle


def test_a_c_program_finds_the_package_and_cannot_misuse_it(programs, tmp_path):
    write_idle_bundle(tmp_path / "bundle")
    printed = run(*programs.command("c_api"), tmp_path / "bundle", env=programs.environment())
    assert printed == f"{edgegcn.__version__} arm 2 6 3 3 0 30 wave\n"


def test_the_library_is_under_a_megabyte_and_links_no_back_end(installed, tmp_path):
    run("strip", "-o", tmp_path / "stripped", installed.library)
    assert (tmp_path / "stripped").stat().st_size < 1_000_000
    needed = set(re.findall(r"NEEDED +(lib[\w+]+)", run("objdump", "-p", installed.library)))
    assert "libc" in needed and needed <= {"libc", "libm", "libdl", "libpthread", "libgcc_s", "libstdc++"}


def test_only_the_header_is_exported(installed):
    headers = "".join(header.read_text() for header in RUNTIME.glob("include/*.h"))
    declared = re.findall(r"EDGEGCN_API [^(\n]* (edgegcn_\w+)\(", headers)
    assert run("nm", "-D", "--defined-only", "--format=just-symbols", installed.library).split() == sorted(declared)


@pytest.mark.parametrize(
    ("setting", "advice"),
    [("-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY", "nlohmann-json3-dev"), ("-DCMAKE_CXX_COMPILER=NOTFOUND", "g++")],
)
def test_what_a_machine_lacks_is_named_with_its_package(tmp_path, setting, advice):
    need("cmake")
    configure = ["cmake", "-S", RUNTIME, "-B", tmp_path, f"-DCMAKE_FIND_ROOT_PATH={tmp_path}", setting]
    done = subprocess.run(configure, capture_output=True, text=True)
    assert done.returncode != 0 and f"sudo apt install {advice}" in " ".join(done.stderr.split())


@pytest.mark.usefixtures("onnxruntime_for_cpp")
def test_the_example_in_the_docs(installed, bundle, tmp_path):
    blocks = dict(re.findall(r"```(cmake|cpp)\n(.*?)```", (HERE.parents[1] / "docs/cpp.md").read_text(), re.DOTALL)[:2])
    (tmp_path / "CMakeLists.txt").write_text(blocks["cmake"])
    (tmp_path / "main.cpp").write_text(blocks["cpp"])
    shutil.copytree(bundle, tmp_path / "model.bundle")
    build(tmp_path, tmp_path / "build", CMAKE_PREFIX_PATH=installed.prefix)
    clip = np.random.default_rng(0).normal(size=(20, 25, 3)).astype(np.float32)
    printed = run(tmp_path / "build/app", cwd=tmp_path, input=" ".join(map(str, clip.ravel())))
    assert printed == edgegcn.load(bundle, "onnxruntime").predict([clip]).labels[0] + "\n"
