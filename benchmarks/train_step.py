"""Time one training step, and measure its peak memory: python -m benchmarks.train_step"""

import argparse
import resource

import numpy as np
import torch

from benchmarks.workloads import raw_clips, seeded_model
from edgegcn.bench import machine
from edgegcn.bench.timing import time_call
from edgegcn.cli.common import given, names
from edgegcn.data.store import DatasetInfo
from edgegcn.train.processes import Processes, join
from edgegcn.train.recipe import recipe_for
from edgegcn.train.step import Classification, Step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="paper")
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--layout", default="ntu-25")
    parser.add_argument("--frames", type=int, help="default: the preset's")
    parser.add_argument("--modes", type=names, default=["eager", "compiled"], help="default: eager,compiled")
    parser.add_argument("--seconds", type=float, default=5.0)
    arguments = parser.parse_args()
    print(machine.hardware(), machine.versions())
    with join() as processes:
        for mode in arguments.modes:
            compiled = {"eager": False, "compiled": True}[mode]
            figures = measure(arguments, compiled, processes)
            print(f"{arguments.preset}, one stream, batch {arguments.batch}, {mode}: {figures}", flush=True)


def measure(arguments: argparse.Namespace, compiled: bool, processes: Processes) -> str:
    """Features, forward, backward and update, from a batch on the device with every person slot filled."""
    preset, batch, seconds, device = arguments.preset, arguments.batch, arguments.seconds, processes.device
    model = seeded_model(preset, streams=["joint"], **given(vars(arguments), "layout", "frames")).to(device).train()
    config = model.config
    data = DatasetInfo(config.layout, config.dimensions, config.confidence, config.labels)
    recipe = recipe_for(preset, data, consistency=0)  # So that the network sees just `batch` clips.
    keypoints = torch.from_numpy(np.stack(raw_clips(config, batch, config.persons, config.frames))).to(device)
    labels = torch.arange(batch, device=device) % len(config.labels)
    step = Step(model, Classification, recipe, processes, compiled)

    def call() -> list[float]:
        return step(keypoints, labels, recipe.learning_rate / 10).tolist()

    call()  # Compiling, and cuDNN's search for algorithms, which borrows memory.
    if device.type != "cuda":
        timing, peak = time_call(call, batch, seconds), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return f"{timing.p50_ms:.1f} ms on the CPU, where the whole process has peaked at {peak / 2**20:.1f} GiB"
    torch.cuda.reset_peak_memory_stats()
    timing = time_call(call, batch, seconds)
    return f"{timing.p50_ms:.1f} ms, peak {torch.cuda.max_memory_allocated() / 2**30:.1f} GiB"


if __name__ == "__main__":
    main()
