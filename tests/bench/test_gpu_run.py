"""The parts of `python -m benchmarks.gpu` that need no GPU."""

import sys
from pathlib import Path

import psutil
import pytest

from benchmarks import gpu
from benchmarks.jobs import OUT_OF_TIME, PASSED, Jobs
from benchmarks.targets import Row, target_table


def test_a_job_that_fails_or_hangs_costs_only_itself(tmp_path):
    jobs = Jobs(tmp_path, 600)
    worker = int(jobs.run("hangs", ("sh", "-c", "sleep 600 & echo $!; wait"), 1))
    jobs.run_together({"fails": (sys.executable, "-c", "1 / 0"), "works": ("true",)}, 60)
    assert (jobs.outcomes["hangs"], jobs.outcomes["works"]) == (OUT_OF_TIME, PASSED)
    assert jobs.outcomes["fails"].startswith("failed") and "ZeroDivisionError" in (tmp_path / "fails.err").read_text()
    assert not psutil.pid_exists(worker) or psutil.Process(worker).status() == psutil.STATUS_ZOMBIE


def test_each_target_is_met_missed_or_unmeasured():
    rows = [
        *(Row("paper", 2, 1, "tuned", 0.7, 0.25), Row("paper", 2, 1, "untuned", 1), Row("paper", 2, 1, "library", 1.4)),
        *(Row("paper", 2, 16, "untuned", 9.6), Row("edge", 1, 256, "tuned", 2.0)),
        Row("lite", 1, 256, "tuned", 1.024),
    ]
    assert [" ".join(line.split()) for line in target_table(rows, ["library"]).splitlines()[3:]] == [
        "paper 2 1 1.4000 1.0000 0.7000 25% 0.72 met 2.00 3 MISSED",
        "paper 2 16 - 0.6000 - - 0.55 MISSED - 2.5 unmeasured",
        "paper 1 1 - - - - 0.5 unmeasured - -",
        "edge 1 1 - - - - 0.12 unmeasured - -",
        "edge 1 256 - - 0.0078 - 0.01 met - -",
        "lite 1 1 - - - - 0.05 unmeasured - -",
        "lite 1 256 - - 0.0040 - 0.0033 MISSED - -",
    ]


@pytest.mark.parametrize(
    ("said", "outcome"), [("Error: Device not supported.", gpu.REFUSED), ("Invalid __global__ write", "failed")]
)
def test_a_sanitizer_that_refuses_the_device_is_not_our_failure(said, outcome, tmp_path, monkeypatch):
    (tmp_path / "compute-sanitizer").write_text(f"#!/bin/sh\necho '========= {said}'\nexit 1\n")
    (tmp_path / "compute-sanitizer").chmod(0o755)
    (tmp_path / "paper-1.bundle").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    run = gpu.Run(["paper"], tmp_path, tmp_path, 60)
    run.sanitize()
    assert run.jobs.outcomes["memcheck-paper-1"].startswith(outcome)


def test_gpu_tests_that_share_a_fixture_share_a_worker(tmp_path, monkeypatch):
    run, commands = gpu.Run([], tmp_path, tmp_path, 60), {}
    run.hardware = {"gpu": {"sm": 87}}
    monkeypatch.setattr(gpu, "_SMALL_MODELS", {})
    monkeypatch.setattr(run.jobs, "run_together", lambda some, seconds: commands.update(some))
    run.prepare(tests=True)
    assert commands["tests"][-2:] == ("--dist", "loadgroup")
    files = {part.name for part in commands["tests"] if isinstance(part, Path)}
    assert "test_against_ops.py" in files and "test_docs.py" not in files


@pytest.mark.skipif(sys.version_info < (3, 11), reason="packing reads TOML")
def test_the_offline_pack_has_the_small_dependencies_and_none_of_the_large():
    from benchmarks import pack

    wanted = " ".join(pack.requirements())
    assert all(name in wanted for name in ("msgspec", "safetensors", "pytest-xdist", "nlohmann-json"))
    assert not any(name in wanted for name in ("torch", "numpy", "onnx", "edgegcn"))
