"""The work that is timed: a function a feature, which gives its rows. Later ones use the bundles that `export` made."""

import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import live
from benchmarks.cpp import LANGUAGES, timer
from benchmarks.width.process import Run, run
from benchmarks.workloads import ntu_files, raw_clips, seeded_model
from edgegcn.data.store import ClipInfo, DatasetInfo, write_dataset
from edgegcn.data.synthetic import gesture
from edgegcn.models.config import STREAMS, ModelConfig
from edgegcn.models.model_file import load_model, save_model
from tests.data import writers
from tests.support import shared_data

SHAPES = {
    "`lite`, 17 joints": {"preset": "lite", "layout": "coco-17"},
    "`lite`, 33 joints": {"preset": "lite", "layout": "mediapipe-33"},
    "`edge`, 33 joints, 100 frames": {"preset": "edge", "layout": "mediapipe-33", "frames": 100},
}
DEFAULT, PAPER = "`default`", "`paper`"
_SECONDS_A_CALL = 0.5


class Cell(NamedTuple):
    seconds: float
    megabytes: float


class Row(NamedTuple):
    work: str
    command: Run | None
    python: Cell | None = None
    cpp: Cell | None = None


@dataclass(frozen=True)
class Bench:
    folder: Path
    backend: str
    only_model: str
    """Export and predict only with the models that have this in their name."""

    def place(self, *names: object) -> Path:
        return self.folder / re.sub(r"\W+", "-", " ".join(map(str, names))).strip("-")

    def model(self, name: str) -> Path | str:
        if name == DEFAULT:
            return "default"
        if not (path := self.place(name).with_suffix(".safetensors")).exists():
            save_model(seeded_model("paper") if name == PAPER else seeded_model(**SHAPES[name]), path)
        return path

    def config(self, name: str) -> ModelConfig:
        return load_model(self.model(name)).config

    def bundle(self, name: str) -> Path:
        return self.place(name, "bundle")

    def dataset(self, name: str, count: int, split: str) -> Path:
        config, path = self.config(name), self.place(name, count, split)
        info = DatasetInfo(config.layout, config.dimensions, config.confidence, config.labels[:5])
        clips = enumerate(self.clips(name, count, 100))
        write_dataset(path, info, ((ClipInfo(str(i), i % 5, split, None, *clip.shape[:2]), clip) for i, clip in clips))
        return path

    def clips(self, name: str, count: int, frames: int) -> list[np.ndarray]:
        """`default` takes a real body's shape and size, since it doubts anything else."""
        if name == DEFAULT:
            return [gesture("side_tap_left", frames, seed)[None] for seed in range(count)]
        config = self.config(name)
        return raw_clips(config, count, config.persons, frames)


def edgegcn(*arguments: object, text: str = "") -> Run:
    return run(sys.executable, "-m", "edgegcn", *arguments, text=text)


def start(bench: Bench) -> Iterator[Row]:
    yield Row("`--help`", min(edgegcn("--help") for _ in range(3)))


def convert(bench: Bench) -> Iterator[Row]:
    for count in (1000, 10_000):
        ntu_files(source := bench.place("ntu", count), count)
        options = "--format", "ntu60", "--split", "xsub", "--out", bench.place("from ntu", count)
        yield Row(f"convert {count:,} NTU files", edgegcn("data", "convert", source, *options))
    for frames in (100, 1000):
        tables, poses = bench.place("tables", frames), bench.place("poses", frames)
        for index in range(30):
            for folder in (tables, poses):
                (folder / f"class {index % 3}").mkdir(parents=True, exist_ok=True)
            name, rows = f"class {index % 3}/{index}", writers.people(1, frames, 33, seed=index).reshape(frames, -1)
            np.savetxt(tables / f"{name}.csv", rows, "%.4f", ",")
            writers.alphapose(poses / f"{name}.json", writers.people(2, frames, 17, 2, True, seed=index))
        kinds = {
            "tables, 33 joints": (tables, "--layout", "mediapipe-33", "--channels", "xyz"),
            "AlphaPose files, 17 joints": (poses, "--layout", "coco-17"),
        }
        for kind, options in kinds.items():
            done = edgegcn("data", "convert", *options, "--out", bench.place("from", kind, frames))
            yield Row(f"convert 30 {kind}, {frames:,} frames", done)


def train(bench: Bench) -> Iterator[Row]:
    for name, shape in SHAPES.items():
        for batch in (3, 100):
            options = {"batch": batch, "modes": "eager", "seconds": _SECONDS_A_CALL} | shape
            done = run(sys.executable, "-m", "benchmarks.train_step", *(f"--{k}={v}" for k, v in options.items()))
            milliseconds = float(re.findall(r"([\d.]+) ms", done.output)[-1])
            yield Row(
                f"a training step, {name}, one stream, batch {batch}", None, Cell(milliseconds / 1000, done.megabytes)
            )
    for count in (50, 500):
        dataset, out = bench.dataset(DEFAULT, count, "train"), bench.place("run", count)
        done = edgegcn("train", dataset, "--epochs", 1, "--validation", 0, "--out", out)
        yield Row(f"train for an epoch of {count} clips", done)


def import_(bench: Bench) -> Iterator[Row]:
    if not (checkpoint := shared_data.ROOT / "checkpoints/agcn_joint.pt").exists():
        print(f"import is not timed: there is no {checkpoint}", file=sys.stderr)
        return
    for streams in (["joint"], [name for name in STREAMS if name != "distance"]):
        options = "--streams", ",".join(streams), "--out", bench.place(*streams).with_suffix(".safetensors")
        yield Row(
            f"import 2s-AGCN, {len(streams)} of 6 streams", edgegcn("import", *[checkpoint] * len(streams), *options)
        )


def export(bench: Bench) -> Iterator[Row]:
    for name in (DEFAULT, *SHAPES, PAPER):
        if bench.only_model not in name:
            continue
        backend = () if bench.backend == "auto" else ("--backend", bench.backend)
        options = *backend, "--out", bench.bundle(name)
        yield Row(f"export {name}", edgegcn("export", bench.model(name), *options))


def predict(bench: Bench) -> Iterator[Row]:
    """A bundle's first load, with its check, has a row of its own."""
    sizes = {
        DEFAULT: [(1, 100), (1, 1000)],
        **dict.fromkeys(SHAPES, ((3, 100), (100, 100))),
        PAPER: [(1, 100)],
    }
    for name, cases in sizes.items():
        if bench.only_model not in name:
            continue
        for index, (batch, frames) in enumerate(cases):
            np.save(clip := bench.folder / "clip.npy", bench.clips(name, 1, frames)[0])
            command = "predict", bench.bundle(name), *[clip] * batch, "--backend", bench.backend
            settings = bench.bundle(name), bench.backend, 0, _SECONDS_A_CALL, batch, clip
            if not index:
                first = edgegcn(*command)
                run(*timer("c++", "time_predict"), *settings[:3], 0, 1, clip)
            timed = [run(*timer(language, "time_predict"), *settings) for language in LANGUAGES]
            loads, calls = ([Cell(float(one.output.split()[i]) / 1000, one.megabytes) for one in timed] for i in (0, 1))
            if not index and name not in SHAPES:
                yield Row(f"predict with {name}, first ever", first)
                yield Row(f"load {name}", None, *loads)
            yield Row(f"predict with {name}: {batch} of {frames:,} frames", edgegcn(*command), *calls)


def evaluate(bench: Bench) -> Iterator[Row]:
    for count in (100, 1000):
        dataset = bench.dataset(DEFAULT, count, "test")
        done = edgegcn("eval", bench.bundle(DEFAULT), dataset, "--backend", bench.backend)
        yield Row(f"eval {DEFAULT}'s bundle, {count:,} clips", done)
        yield Row(f"eval {DEFAULT} in PyTorch, {count:,} clips", edgegcn("eval", "default", dataset))


def stream(bench: Bench) -> Iterator[Row]:
    frames, motion = 10 * live.FPS, live.MOTION.astype(float).round(4).tolist()
    for people in (3, 30):
        lines = []
        for frame in range(frames):
            seen = [{"id": i, "keypoints": motion[(frame + i) % len(motion)]} for i in range(people) if frame >= i % 6]
            lines.append(json.dumps({"time": frame / live.FPS, "people": seen}))
        options = "--backend", bench.backend, "--max-tracks", people, "--min-motion", 1e-6
        done = edgegcn("stream", bench.bundle(DEFAULT), "-", *options, text="\n".join(lines))
        settings = bench.bundle(DEFAULT), bench.backend, 0, 0, people, frames
        timed = (run(*timer(language, "crowd"), *settings, text=live.MOTION_AS_TEXT) for language in LANGUAGES)
        cells = (Cell(np.loadtxt(one.output.splitlines())[:, 0].sum(), one.megabytes) for one in timed)
        yield Row(f"stream {people} people for 10 s with {DEFAULT}", done, *cells)


FEATURES = {
    "start": start,
    "convert": convert,
    "train": train,
    "import": import_,
    "export": export,
    "predict": predict,
    "eval": evaluate,
    "stream": stream,
}
NEED_BUNDLES = ("predict", "eval", "stream")
