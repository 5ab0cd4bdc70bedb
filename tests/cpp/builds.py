"""Building and installing the C++ library, and the programs that test it, with CMake."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RUNTIME = HERE.parents[1] / "runtime"
BUILDS = HERE.parents[1] / "build"
"""Kept between runs, so that only what has changed is compiled again."""
QUICK = {"CMAKE_BUILD_TYPE": "None", "CMAKE_UNITY_BUILD": "ON", "CMAKE_UNITY_BUILD_BATCH_SIZE": 0}
ARM = QUICK | {
    "CMAKE_SYSTEM_NAME": "Linux",
    "CMAKE_SYSTEM_PROCESSOR": "aarch64",
    "CMAKE_C_COMPILER": "aarch64-linux-gnu-gcc",
    "CMAKE_CXX_COMPILER": "aarch64-linux-gnu-g++",
}


def missing(what):
    if os.environ.get("EDGEGCN_REQUIRE_CPP"):
        pytest.fail(f"needs {what}, which .ci/cpp-deps installs")
    pytest.skip(f"needs {what}, which .ci/cpp-deps installs")


def need(*tools):
    for tool in tools:
        if not shutil.which(tool):
            missing(tool)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(source, folder, **settings):
    need("cmake", "ninja", "cc", "c++")
    definitions = [f"-D{name}={value}" for name, value in settings.items()]
    run("cmake", "-G", "Ninja", "-S", source, "-B", folder, *definitions)
    run("cmake", "--build", folder, "--parallel", os.environ.get("JOBS", str(len(os.sched_getaffinity(0)))))
    return folder


@dataclass(frozen=True)
class Installed:
    prefix: Path

    @property
    def library(self):
        return next(self.prefix.glob("lib*/libedgegcn.so"))

    @property
    def predict(self):
        return self.prefix / "bin/edgegcn-predict"


def install(name, **settings):
    folder, prefix = (
        build(RUNTIME, BUILDS / name, **{"EDGEGCN_WITH_TENSORRT": "OFF"} | settings),
        BUILDS / f"{name}-prefix",
    )
    run("cmake", "--install", folder, "--prefix", prefix)
    return Installed(prefix)


@dataclass(frozen=True)
class Programs:
    """Those of programs/, built against an installed library."""

    folder: Path
    emulator: tuple = ()

    @classmethod
    def against(cls, installed, emulator=(), **settings):
        return cls(
            build(HERE / "programs", installed.prefix / "tests", CMAKE_PREFIX_PATH=installed.prefix, **settings),
            emulator,
        )

    def command(self, name):
        return *self.emulator, self.folder / name

    def environment(self):
        """With the idle driver in place of any real one."""
        return os.environ | {"LD_LIBRARY_PATH": str(self.folder / "idle_driver")}
