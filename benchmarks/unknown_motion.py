"""How often a model takes unknown movement for an action: python -m benchmarks.unknown_motion BUNDLE DATASET

The dataset holds recordings of actions that the model never learnt, such as UTKinect's for `default`. A joint that
the model needs and the dataset lacks is put where its parent is. With --motion, the dataset is IRDS, and the
movement is motion capture of the subjects that `default` never learnt, on IRDS's bodies.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

import edgegcn
from benchmarks.default_dataset import unknown_clips
from benchmarks.repetitions import labels_found
from edgegcn.data.store import Dataset
from edgegcn.motion.capture import split_trials
from edgegcn.runtime.live.follow import follow
from edgegcn.skeleton.layout import Layout

_CAPTURED_CLIPS = 200


def source_joints(wanted: Layout, given: Layout) -> list[int]:
    names = list(wanted.joints)
    while any(name not in given.joints for name in names):
        names = [name if name in given.joints else wanted.joints[name] for name in names]
    return list(map(given.index, names))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle")
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--motion", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    dataset, recognizer = Dataset(arguments.dataset), edgegcn.load(arguments.bundle)
    if arguments.motion:
        clips = list(unknown_clips(split_trials(arguments.motion)[1], dataset, _CAPTURED_CLIPS))
        raised = sum(map(bool, labels_found(recognizer, clips, 30)))
        print(f"{raised} of {len(clips)} clips of up to 4 s raised an event")
    else:
        report_recordings(dataset, recognizer.live())


def report_recordings(dataset: Dataset, live: edgegcn.LiveRecognizer) -> None:
    joints = source_joints(live.manifest.clip.layout, dataset.info.layout)
    raised, actions, events, seconds = Counter[str](), 0, 0, 0.0
    for number, recording in enumerate(dataset.info.recordings):
        times, keypoints = dataset.recording(number)
        frames = ((time, {0: pose[joints]}) for time, pose in zip(times.tolist(), keypoints[0], strict=True))
        middles = [(event.start + event.end) / 2 for _, event in follow(live, frames) if event.end is not None]
        for one in recording.intervals:
            raised[dataset.info.labels[one.label]] += any(one.start <= middle <= one.end for middle in middles)
        actions, events, seconds = actions + len(recording.intervals), events + len(middles), seconds + np.ptp(times)
    print(f"{events} events in {seconds / 60:.1f} minutes; {raised.total()} of {actions} unknown actions raised one")
    print(dict(+raised))


if __name__ == "__main__":
    main()
