"""Test, tune and time the fused kernels on this GPU, in under ten minutes: python -m benchmarks.gpu"""

import argparse
import json
import re
import shutil
import sys
import tempfile
from dataclasses import asdict
from functools import partial
from pathlib import Path

from tabulate import tabulate

from benchmarks.jobs import PASSED, Command, Jobs
from benchmarks.sweep import batches_of, table_for
from benchmarks.targets import Row, target_table
from benchmarks.workloads import seeded_model
from edgegcn.bench import machine
from edgegcn.cli.common import names
from edgegcn.models.config import PRESETS
from edgegcn.models.model_file import save_model

PYTHON = (sys.executable, "-m")
BACKEND = "fused"
_ORIN = 87
# With `edge` and `lite`, these take in every kernel, and they are small enough for racecheck.
_SMALL_MODELS = {
    "as-tem-33": ("as-tem-edge", "mediapipe-33", {}),
    "st-gcn++-34": ("st-gcn++", "nvidia-34", {"widths": (64, 128), "frames": 20}),
}
# Buffers for one clip leave no spare room for a stray access to hide in. An empty cache makes loading run the check.
_CHECK = "import edgegcn, os, sys, tempfile; os.environ['XDG_CACHE_HOME'] = tempfile.mkdtemp(dir=sys.argv[1]); " + (
    "edgegcn.load(sys.argv[2], sys.argv[3], max_batch=1).close()"
)
_SANITIZER_SECONDS = 45
NOT_INSTALLED, REFUSED = "not installed", "not run: compute-sanitizer does not support this device"
"""Outcomes that are listed, but are no failure of ours."""


class Run:
    def __init__(self, presets: list[str], out: Path, scratch: Path, seconds: float) -> None:
        self.presets, self.out, self.scratch = presets, out, scratch
        self.jobs = Jobs(out / "logs", seconds)
        self.hardware = machine.hardware()
        self.rows: list[Row] = []

    def prepare(self, tests: bool) -> None:
        """Beside the GPU tests, export the untuned bundles, and those for Orin. Nothing is timed yet."""
        models = {preset: (preset, "ntu-25", {}) for preset in self.presets} | _SMALL_MODELS
        for name, (preset, layout, settings) in models.items():
            save_model(seeded_model(preset, layout, **settings), self.scratch / f"{name}.safetensors")
        commands = {f"export-{name}-untuned": self._export(name, "untuned") for name in models}
        if self.hardware["gpu"]["sm"] > _ORIN:
            commands |= {f"export-{name}-orin": self._export(name, "orin", "--target", "sm_87") for name in models}
        if tests:
            workers = ("--numprocesses", "auto", "--maxprocesses", 8, "--dist", "loadgroup")
            commands["tests"] = (*PYTHON, "pytest", "-q", "-m", "gpu", *_gpu_test_files(), *workers)
        self.jobs.run_together(commands, self.jobs.seconds_left / 2)
        # Export falls back to a stand-in where the PTX cannot load. This does not.
        self.jobs.run_together({f"ptx-{path.stem}": self._check(path) for path in self._bundles("*-orin")}, 30)

    def tune(self) -> None:
        seconds = self.jobs.seconds_left / 3
        options = ("--presets", ",".join(self.presets), "--seconds", 0.8 * seconds, "--out", self.out)
        print(self.jobs.run("sweep", (*PYTHON, "benchmarks.sweep", *options), seconds), end="")
        commands = {
            f"export-{preset}-{batch}": self._export(preset, str(batch), "--tiles", table)
            for preset in self.presets
            for batch in batches_of(preset)
            if (table := table_for(self.out, preset, batch)).exists()
        }
        self.jobs.run_together(commands, self.jobs.seconds_left / 4)

    def time_ours(self) -> None:
        """Whole calls, from raw NumPy clips to NumPy, as `edgegcn bench` times them."""
        for preset in self.presets:
            slots, (one, many) = PRESETS[preset]["persons"], batches_of(preset)
            for persons, batch in dict.fromkeys([(slots, one), (slots, many), (1, one)]):
                for contender, kind in (("tuned", batch), ("untuned", "untuned")):
                    for bundle in self._bundles(f"{preset}-{kind}"):
                        name = f"time-{preset}-{persons}x{batch}-{contender}"
                        options = ("--backend", BACKEND, "--persons", persons, "--batches", batch, "--json")
                        printed = self.jobs.run(name, (*PYTHON, "edgegcn", "bench", bundle, *options), 30)
                        if self.jobs.outcomes[name] == PASSED:
                            self._add_ours(name, json.loads(printed), preset, persons, contender)

    def time_others(self, against: list[str]) -> None:
        for contender in against:
            for preset in self.presets:
                command = (*PYTHON, "benchmarks.baselines", contender, preset, *batches_of(preset))
                printed = self.jobs.run(f"{contender}-{preset}", command, self.jobs.seconds_left - _SANITIZER_SECONDS)
                self.rows += [Row(**json.loads(line)) for line in printed.splitlines() if line.startswith("{")]

    def sanitize(self) -> None:
        sanitizer = shutil.which("compute-sanitizer") or shutil.which("compute-sanitizer", path="/usr/local/cuda/bin")
        if sanitizer is None:
            self.jobs.outcomes["compute-sanitizer"] = NOT_INSTALLED
            return
        # A refused cubin, after which the PTX is loaded, would count as an error. The library checks every call.
        options = ("--error-exitcode", 1, "--report-api-errors", "no")
        commands = {
            f"{tool}-{path.stem}": (sanitizer, "--tool", tool, *options, *self._check(path))
            for path in self._bundles("*")
            for tool in ("memcheck", "racecheck")
            if tool == "memcheck" or path.stem.startswith(("edge", "lite", *_SMALL_MODELS))
        }
        for name, printed in self.jobs.run_together(commands, self.jobs.seconds_left).items():
            if "Device not supported" in printed:  # As in some sandboxes, and under WSL.
                self.jobs.outcomes[name] = REFUSED

    def save(self) -> None:
        report = {"hardware": self.hardware, "versions": machine.versions(), "jobs": self.jobs.outcomes}
        (self.out / "results.json").write_text(json.dumps(report | {"rows": list(map(asdict, self.rows))}, indent=1))

    def _add_ours(self, job: str, report: dict, preset: str, persons: int, contender: str) -> None:
        for reason in report["skipped"].values():
            self.jobs.outcomes[job] = f"failed: {reason}"
        for result in report["results"]:
            (timing,), share = result["timings"], next((line["share"] for line in result["rooflines"]), None)
            self.rows.append(Row(preset, persons, timing["batch"], contender, timing["p50_ms"], share))

    def _export(self, model: str, kind: str, *options: object) -> Command:
        source, bundle = self.scratch / f"{model}.safetensors", self.scratch / f"{model}-{kind}.bundle"
        return (*PYTHON, "edgegcn", "export", source, "--backend", BACKEND, "--out", bundle, *options)

    def _check(self, bundle: Path) -> Command:
        return sys.executable, "-c", _CHECK, self.scratch, bundle, BACKEND

    def _bundles(self, pattern: str) -> list[Path]:
        """Only a bundle that passed its verification exists."""
        return sorted(self.scratch.glob(f"{pattern}.bundle"))


def _gpu_test_files() -> list[Path]:
    """Collecting the other files would import extras that a GPU machine need not have."""
    files = (Path(__file__).parents[1] / "tests").rglob("test_*.py")
    return sorted(file for file in files if re.search(r"mark\.gpu|\bon_gpu\b", file.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--presets", type=names, default=["lite", "paper", "edge"], help="any of the training presets")
    parser.add_argument("--against", type=names, default=["library"], help="any of library, compile and eager")
    parser.add_argument("--skip-tests", action="store_true")
    parser.add_argument("--seconds", type=float, default=560, help="for the whole run (default: 560)")
    parser.add_argument("--out", type=Path, default=Path("build/gpu"), help="for results, tile tables and logs")
    arguments = parser.parse_args()
    if unknown := set(arguments.presets) - set(PRESETS):
        parser.error(f"unknown presets: {', '.join(unknown)}")
    if machine.hardware()["gpu"] is None:
        sys.exit("this needs a CUDA GPU, and a PyTorch that was built for it")
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(arguments.presets, arguments.out.resolve(), Path(scratch), arguments.seconds)
        testing, comparing = partial(run.prepare, not arguments.skip_tests), partial(run.time_others, arguments.against)
        for stage in (testing, run.tune, run.time_ours, comparing, run.sanitize):
            stage()
            run.save()
    trouble = [(name, outcome) for name, outcome in run.jobs.outcomes.items() if outcome != PASSED]
    print(f"\n{len(run.jobs.outcomes) - len(trouble)} of {len(run.jobs.outcomes)} jobs passed.")
    print(tabulate(trouble, tablefmt="plain"), run.hardware["gpu"]["name"], sep="\n\n")
    print(target_table(run.rows, arguments.against))
    sys.exit(any(outcome not in (NOT_INSTALLED, REFUSED) for _, outcome in trouble))


if __name__ == "__main__":
    main()
