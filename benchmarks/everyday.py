"""The everyday model's figures, through the live host with the model's own settings.

    python -m benchmarks.everyday FALLS MOTION [--model BUNDLE]

FALLS has a folder for each set of real poses, with `fall` and `adl` folders of JSON Lines in it. MOTION is the folder
that the model was trained from, with hdm05.npz as well.
"""

import argparse
import csv
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from tabulate import tabulate

import edgegcn
from edgegcn.data.frames import read_frames
from edgegcn.data.mapping import declare
from edgegcn.data.persons import Frame
from edgegcn.motion.capture import Trial, read_trials, split_trials
from edgegcn.motion.estimator import film
from edgegcn.motion.motion import FPS, LABELS, runs
from edgegcn.runtime.live.follow import follow

CAMERA_FPS, HDM05_CAMERAS = 15, 5
VARIANTS = {
    "as recorded": (lambda pose: pose, 1),
    "every confidence 1": (lambda pose: pose * (1, 1, 0) + (0, 0, 1), 1),
    "joints under 0.5 left out": (lambda pose: pose * (pose[:, 2:] >= 0.5), 1),
    "a quarter of the size, at half the frame rate": (lambda pose: pose * (0.25, 0.25, 1), 2),
}
"""Imitations of other estimators and cameras: a change to each real pose, and the step between frames."""
_SIDE_BY_SIDE = 200


def alarms(recognizer: edgegcn.Recognizer, frames: Iterable[Frame]) -> list[float]:
    """The times at which falls are announced."""
    return [time for time, event in follow(recognizer.live(), frames) if event.label == "fall" and event.end is None]


def real_clips(recognizer: edgegcn.Recognizer, folder: Path) -> dict[str, list[Frame]]:
    """Each file's frames as `edgegcn stream` reads them, by its path within `folder`."""
    wanted = recognizer.manifest.clip
    return {
        path.relative_to(folder).as_posix(): list(
            read_frames(path, wanted, declare(None, None, wanted), None, CAMERA_FPS)
        )
        for path in sorted(folder.glob("*/*.jsonl"))
    }


def real_falls(recognizer: edgegcn.Recognizer, folder: Path) -> None:
    """One set of real clips: the falls found, the false alarms, and the delays where the falls' starts are known."""
    clips = real_clips(recognizer, folder)
    falls = [name for name in clips if name.startswith("fall/")]
    for variant, (change, step) in VARIANTS.items():
        found = {
            name: alarms(
                recognizer,
                ((time, {track: change(pose) for track, pose in people.items()}) for time, people in frames[::step]),
            )
            for name, frames in clips.items()
        }
        missed, false = (
            [name for name in falls if not found[name]],
            [name for name in found if found[name] and name not in falls],
        )
        print(f"{folder.name}, {variant}: {len(falls) - len(missed)} of {len(falls)} falls; missed {missed}")
        print(f"  an alarm in {len(false)} of {len(found) - len(falls)} other clips: {false}")
        print(f"  {sum(len(found[name]) > 1 for name in falls)} falls have more than one alarm")
        if (table := folder / "actions.csv").exists():
            rows = csv.DictReader(table.read_text(encoding="utf-8").splitlines())
            delays = sorted(
                found[row["file"]][0] - float(row["start"]) for row in rows if row["start"] and found[row["file"]]
            )
            print(f"  median delay {statistics.median(delays):.2f} s, of {np.round(delays, 1).tolist()}")


def filmed_events(recognizer: edgegcn.Recognizer, trials: Sequence[Trial], seed: int) -> list[list[edgegcn.Event]]:
    """Each trial's events, when it is seen by a random camera and estimator of its own."""
    random, events = np.random.default_rng(seed), [[] for _ in trials]
    takes = [film(trial.poses[None, :: FPS // CAMERA_FPS], CAMERA_FPS, random) for trial in trials]

    def side_by_side(tracks: range) -> Iterator[Frame]:
        for frame in range(max(takes[track][1].size for track in tracks)):
            seen = (track for track in tracks if takes[track][1][0, frame : frame + 1].any())
            yield frame / CAMERA_FPS, {track: takes[track][0][0, frame] for track in seen}

    for first in range(0, len(trials), _SIDE_BY_SIDE):
        for _, event in follow(recognizer.live(), side_by_side(range(len(trials))[first : first + _SIDE_BY_SIDE])):
            if event.end is not None:
                events[event.track].append(event)
    return events


def held_out(recognizer: edgegcn.Recognizer, trials: Sequence[Trial], seed: int) -> None:
    """False falls, and each class against the rules' intervals. An event and an interval agree if they overlap."""
    counts, false_falls = Counter(), []
    for trial, events in zip(trials, filmed_events(recognizer, trials, seed), strict=True):
        false_falls += [trial.description for event in events if event.label == "fall"]
        labels = trial.labelled().labels
        for index, label in enumerate(LABELS):
            true = np.reshape(runs(labels == index), (-1, 1, 2)) / FPS
            said = np.reshape([(event.start, event.end) for event in events if event.label == label], (1, -1, 2))
            agree = np.minimum(true[..., 1], said[..., 1]) >= np.maximum(true[..., 0], said[..., 0])
            counts.update({(label, "true"): agree.shape[0], (label, "found"): int(agree.any(1).sum())})
            counts.update({(label, "said"): agree.shape[1], (label, "right"): int(agree.any(0).sum())})
    hours = sum(len(trial.poses) for trial in trials) / FPS / 3600
    print(f"held-out motion capture: {len(false_falls)} falls in {hours:.2f} hours: {false_falls}")
    rows = [(label, *(counts[label, key] for key in ("true", "found", "said", "right"))) for label in LABELS[2:]]
    print(tabulate(rows, ("class", "intervals", "found", "events", "right"), "github"))


def hdm05(recognizer: edgegcn.Recognizer, trials: Sequence[Trial], seed: int) -> None:
    """For each kind of cut, in how many takes each class is announced."""
    takes = list(trials) * HDM05_CAMERAS
    said = {trial.description: Counter() for trial in trials}
    for trial, events in zip(takes, filmed_events(recognizer, takes, seed), strict=True):
        said[trial.description].update({"takes", *(event.label for event in events)})
    columns = ("takes", *LABELS[1:])
    print(f"HDM05, each cut through {HDM05_CAMERAS} cameras:")
    print(tabulate([(cut, *(said[cut][key] for key in columns)) for cut in sorted(said)], ("cut", *columns), "github"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("falls", type=Path)
    parser.add_argument("motion", type=Path, nargs="?")
    parser.add_argument("--model", default="everyday", help="a bundle")
    parser.add_argument("--seed", type=int, default=0, help="for the cameras")
    arguments = parser.parse_args()
    with edgegcn.load(arguments.model, threads=1) as recognizer:
        for folder in sorted(arguments.falls.glob("*/fall")):
            real_falls(recognizer, folder.parent)
        if arguments.motion:
            held_out(recognizer, split_trials(arguments.motion)[1], arguments.seed)
            hdm05(recognizer, read_trials(arguments.motion / "hdm05.npz"), arguments.seed)


if __name__ == "__main__":
    main()
