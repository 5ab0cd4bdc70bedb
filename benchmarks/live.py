"""Time live recognition of a crowd with the default model, from Python and C++: python -m benchmarks.live

People arrive over the first six frames and then move at 30 fps, pushed as fast as they are taken. Each is scored
five times a second: `min_motion` is paid for, but set to skip nobody. The first two seconds are not timed.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from tabulate import tabulate

from benchmarks.cpp import LANGUAGES, on_idle_driver, timer
from edgegcn.cli.common import integers, names
from edgegcn.data.synthetic import gesture
from edgegcn.export.exporter import export
from edgegcn.export.request import Request
from edgegcn.models.model_file import load_model
from edgegcn.packaged import bundle_path

FPS, WARM_UP = 30, 60
MOTION = gesture("shoulder_abduction_left", 120)
MOTION_AS_TEXT = " ".join(map(str, MOTION.ravel()))
HEADERS = ("from", "people", "scores/s each", "times real time", "push p50 ms", "push p99 ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=integers, default=[10])
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--bundle", type=Path, help="default: the default model, exported for the back end")
    parser.add_argument("--idle-driver", action="store_true", help="time the host alone, on a driver that does nothing")
    parser.add_argument("--from", dest="languages", type=names, default=LANGUAGES)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--max-batch", type=int)
    parser.add_argument("--seconds", type=int, default=10)
    arguments = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        arguments.backend = "fused" if arguments.idle_driver else arguments.backend
        bundle = arguments.bundle or bundle_path("default")
        if arguments.backend in ("fused", "tensorrt") and not arguments.bundle:
            bundle, targets = Path(scratch) / "exported", ("jetson-orin",) if arguments.idle_driver else ("host",)
            export(load_model("default"), bundle, Request((arguments.backend,), targets))
        if arguments.idle_driver:
            bundle = on_idle_driver(bundle, Path(scratch))
        for language in arguments.languages:
            for people in arguments.people:
                seconds, scored = pushes(language, bundle, people, arguments).T
                timed, rate = seconds[WARM_UP:], (scored[-1] - scored[WARM_UP - 1]) / people / arguments.seconds
                speed = arguments.seconds / timed.sum()
                rows.append((language, people, rate, speed, *np.percentile(timed * 1000, [50, 99])))
    print(tabulate(rows, HEADERS, floatfmt=".2f"))


def pushes(language: str, bundle: Path, people: int, arguments: argparse.Namespace) -> np.ndarray:
    """A row a push: its seconds, and the windows scored so far."""
    numbers = arguments.threads, arguments.max_batch or 0, people, WARM_UP + arguments.seconds * FPS
    command = [*timer(language, "crowd"), bundle, arguments.backend, *map(str, numbers)]
    return np.loadtxt(subprocess.check_output(command, input=MOTION_AS_TEXT, text=True).splitlines())


if __name__ == "__main__":
    main()
