"""Time `predict` beside the fastest way to run a plain ONNX export on a CPU: python -m benchmarks.cpu

Both go from raw clips to logits, in turns: ours with its input checks, and the peer with none. The peer is the fastest
choice of runtime, precision, form, batch size and use of the threads that passes the check that our bundles must.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from tabulate import tabulate

import edgegcn
from benchmarks.peers import Peer, runtimes
from benchmarks.plain import export_plain, plain_forms
from benchmarks.workloads import raw_clips, seeded_model
from edgegcn.bench import machine
from edgegcn.data.store import Dataset
from edgegcn.evaluate.clips import LabelledClips
from edgegcn.export import check_clips
from edgegcn.export.exporter import export
from edgegcn.export.request import Request
from edgegcn.models.config import PAPER_STREAMS
from edgegcn.models.model_file import load_model
from edgegcn.models.network import Model
from edgegcn.runtime.agreement import compare
from edgegcn.skeleton.clips import Floats, fit_clip

HEADERS = ("Model", "Clips", "Batch", "Fastest peer", "ms a clip", "Our back end", "ms a clip", "Ratio")
TURN_SECONDS = 0.1
CLOSE_BEHIND = 1.3
"""A peer within this factor of the fastest in a short trial is timed in full too."""
_trials: dict[tuple[str, Path], float] = {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--presets", nargs="+", default=["lite", "edge"], help="with random weights")
    parser.add_argument("--streams", nargs="+", default=PAPER_STREAMS, help="of the presets")
    parser.add_argument("--model", help="in place of the presets: a model file, or default")
    parser.add_argument("--against", help="give the peers this other model file, at any precision")
    parser.add_argument("--dataset", type=Path, help="for --model: time its test clips, in place of generated ones")
    parser.add_argument("--bundle", type=Path, action="append", help="of --model; may be repeated (default: export it)")
    parser.add_argument("--backends", nargs="+", default=["auto"], help="ours")
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 16])
    parser.add_argument("--peer-batches", type=int, nargs="+", default=[1, 4, 8, 16], help="the sizes to export at")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--seconds", type=float, default=3, help="for a row, which takes three turns at least")
    parser.add_argument("--keep", type=Path, help="a folder for the exports, to be used again by the same command")
    parser.add_argument("--export-only", action="store_true", help="fill --keep, and time nothing")
    arguments = parser.parse_args()
    if (arguments.dataset or arguments.bundle) and not arguments.model:
        parser.error("--dataset and --bundle need --model")
    print(machine.hardware(), machine.versions(), f"{arguments.threads} threads", sep="\n", end="\n\n")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in [arguments.model] if arguments.model else arguments.presets:
            model = load_model(name) if arguments.model else seeded_model(name, streams=arguments.streams)
            rows += compared(Path(name).stem, model, arguments.keep or Path(scratch), arguments)
    print(tabulate(rows, HEADERS, "github", floatfmt=".3g"))


def compared(name: str, model: Model, folder: Path, arguments: argparse.Namespace) -> Iterator[tuple[object, ...]]:
    bundles = {path.name: path for path in arguments.bundle or ()} or {name: folder / f"{name}.bundle"}
    if not arguments.bundle and not bundles[name].exists():
        export(model, bundles[name], Request(targets=("cpu",)))
    theirs = load_model(arguments.against) if arguments.against else model
    peers = plain_exports(theirs, folder / f"{name}.{'against' if arguments.against else 'plain'}", arguments)
    if arguments.export_only:
        return
    peers = close_to_fastest(peers if arguments.against else passing(peers, model), theirs, CLOSE_BEHIND**2)
    ours = [
        (label, edgegcn.load(path, backend, threads=arguments.threads))
        for label, path in bundles.items()
        for backend in arguments.backends
    ]
    for batch in arguments.batches:
        rivals = finalists(peers, batch, theirs, arguments)
        for what, clips in workloads(model, batch, arguments.dataset).items():
            calls = [partial(in_batches, peer.logits, clips, batch) for peer in rivals]
            calls += [partial(in_batches, one.predict, clips, batch) for _, one in ours]
            times = 1000 * take_turns(calls, arguments.seconds) / len(clips)
            best = int(np.argmin(times[: len(rivals)]))
            for (label, one), ms in zip(ours, times[len(rivals) :], strict=True):
                backend = f"{one.backend} {one.precision}"
                yield label, what, batch, str(rivals[best]), times[best], backend, ms, times[best] / ms


def plain_exports(model: Model, folder: Path, arguments: argparse.Namespace) -> list[Peer]:
    """Export each form at each batch size, and return each form in each runtime."""
    folder.mkdir(parents=True, exist_ok=True)
    forms = plain_forms(model)
    peers = [Peer(runtime, form, folder, model.config.clip_format) for runtime in runtimes() for form in forms]
    for peer in peers:
        for batch in {1, *arguments.peer_batches}:
            if batch <= max(arguments.batches) and not (file := replace(peer, batch=batch).file).exists():
                export_plain(forms[peer.form], batch, file)
    return peers


def passing(peers: Sequence[Peer], model: Model) -> list[Peer]:
    """Those that agree with the FP32 model on a bundle's check clips, as closely as our back ends must."""
    clips = list(check_clips.generate(model))
    expected, kept = model.logits(fit_clip(clip, model.config.clip_format) for clip in clips), []
    for peer in peers:
        agreement = compare(peer.logits(clips), expected, "FP16" if "BF16" in peer.runtime else "FP32")
        if agreement.holds:
            kept.append(peer)
        else:
            print(f"{peer} fails the check: a logit is off by {agreement.error:.3f}", file=sys.stderr)
    return kept


def finalists(peers: Sequence[Peer], clips: int, model: Model, arguments: argparse.Namespace) -> list[Peer]:
    """The fastest ways to run `clips` clips. A session for each thread is tried beside one that they all share."""
    uses = sorted({(1, 1), (arguments.threads, 1), (1, min(clips, arguments.threads))})
    ways = [replace(peer, threads=threads, copies=copies) for peer in peers for threads, copies in uses]
    ways = close_to_fastest([way for way in ways if clips % way.copies == 0], model, CLOSE_BEHIND**2)
    ways = [replace(way, batch=size) for way in ways for size in {1, *arguments.peer_batches}]
    return close_to_fastest([way for way in ways if clips % (way.batch * way.copies) == 0], model, CLOSE_BEHIND)


def close_to_fastest(peers: Sequence[Peer], model: Model, factor: float) -> list[Peer]:
    """Up to three that are within `factor` of the fastest, in a short trial of each."""

    def seconds_a_clip(peer: Peer) -> float:
        key = str(peer), peer.folder
        if key not in _trials:
            clips = raw_clips(model.config, peer.batch * peer.copies, model.config.persons)
            # A copy, so that its sessions are closed again.
            _trials[key] = take_turns([partial(replace(peer).logits, clips)], seconds=0, turns=1)[0] / len(clips)
        return _trials[key]

    fastest = sorted(peers, key=seconds_a_clip)[:3]
    return [peer for peer in fastest if seconds_a_clip(peer) <= factor * seconds_a_clip(fastest[0])]


def workloads(model: Model, batch: int, dataset: Path | None) -> dict[str, list[Floats]]:
    """Raw clips, in a whole number of batches."""
    config = model.config
    if dataset is None:
        counts = range(config.persons, 0, -1)
        return {f"{persons} person{'s' * (persons > 1)}": raw_clips(config, batch, persons) for persons in counts}
    stored = Dataset(dataset)
    clips = list(LabelledClips(stored, stored.indices("test"), config.clip_format, config.labels).raw())
    clips = clips[: len(clips) // batch * batch]
    return {f"{len(clips)} test clips": clips}


def in_batches(call: Callable[[list[Floats]], object], clips: list[Floats], batch: int) -> None:
    for start in range(0, len(clips), batch):
        call(clips[start : start + batch])


def take_turns(calls: Sequence[Callable[[], object]], seconds: float, turns: int = 3) -> Floats:
    """Each call's median seconds, once it is warm."""
    times: list[list[float]] = [[] for _ in calls]
    for call in calls:
        call()
    end = time.perf_counter() + seconds
    while turns > 0 or time.perf_counter() < end:
        turns -= 1
        for call, own in zip(calls, times, strict=True):
            time.sleep(0.05)  # For the threads of the call before to stop spinning.
            turn_ends = time.perf_counter() + TURN_SECONDS
            while (start := time.perf_counter()) < turn_ends:
                call()
                own.append(time.perf_counter() - start)
    return np.array([np.median(own) for own in times])


if __name__ == "__main__":
    main()
