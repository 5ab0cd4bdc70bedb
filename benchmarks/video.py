"""Time the whole way from a 720p video to events: python -m benchmarks.video VIDEOS [--mediapipe PYTHON]

VIDEOS is a folder with videos of one person, such as GMDCSA-24's. Each is enlarged to 720p and keeps its own times.
The first is also set three times side by side, at 15 fps. edgegcn's time has decoding, poses, tracking and
recognition in it. PYTHON is in an environment of its own with mediapipe 0.10.21, whose time is that of its pose alone,
on frames that are already decoded. Neither time has loading in it.
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from tabulate import tabulate

import edgegcn
from edgegcn.data.readers.video import Shot, as_frames, read_shots
from edgegcn.render.encoder import encoding
from edgegcn.runtime.live.follow import follow
from edgegcn.video.address import is_video
from edgegcn.video.source import open_source

SIZE = (1280, 720)
HEADERS = ("video", "frames", "people a frame", "edgegcn fps", "CPU ms a frame", "mediapipe fps", "CPU ms a frame")
MEDIAPIPE = """
import importlib.metadata, sys, time
assert importlib.metadata.version("mediapipe") == "0.10.21", "later releases report usage, so they are not run"
import mediapipe, numpy
frames = numpy.load(sys.argv[1])
with mediapipe.solutions.pose.Pose() as pose:
    pose.process(numpy.zeros_like(frames[0]))
    wall, cpu = time.perf_counter(), time.process_time()
    for frame in frames:
        pose.process(frame)
    print(time.perf_counter() - wall, time.process_time() - cpu)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path)
    parser.add_argument("--mediapipe", type=Path, metavar="PYTHON")
    parser.add_argument("--model", default="everyday")
    arguments = parser.parse_args()
    sources, rows = sorted(filter(is_video, arguments.videos.rglob("*"))), []
    with tempfile.TemporaryDirectory() as scratch, edgegcn.load(arguments.model) as recognizer:
        video, frames_file = Path(scratch, "video.mp4"), Path(scratch, "frames.npy")
        scenes = {str(source.relative_to(arguments.videos)): _alone(source) for source in sources}
        for name, scene in (scenes | {"three people": _three_of(sources[0])}).items():
            with encoding(video, SIZE, force=True) as add:
                for seconds, image in scene:
                    add(seconds, image)
            people, wall, cpu = _time_edgegcn(recognizer, video)
            row = [name, len(people), np.mean(people), len(people) / wall, 1000 * cpu / len(people)]
            if arguments.mediapipe and name in scenes:  # It follows only one person.
                np.save(frames_file, [np.asarray(picture.image) for picture in open_source(video).pictures])
                command = [arguments.mediapipe, "-c", MEDIAPIPE, frames_file]
                wall, cpu = map(float, subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split())
                row += [len(people) / wall, 1000 * cpu / len(people)]
            rows.append(row)
    print(tabulate([row + [None] * (len(HEADERS) - len(row)) for row in rows], HEADERS, floatfmt=".1f"))


def _alone(source: Path) -> Iterator[tuple[float, Image.Image]]:
    return ((seconds, ImageOps.pad(image, SIZE)) for seconds, image in open_source(source).pictures)


def _three_of(source: Path) -> Iterator[tuple[float, Image.Image]]:
    """Three strips, each centred on where the person mostly is."""
    shots, width = list(read_shots(source)), SIZE[0] // 3
    middle = float(np.median([pose[:, 0].mean() for shot in shots for pose in shot.people.values()]))
    for number, shot in enumerate(shots):
        half = shot.image.height * width / SIZE[1] / 2
        strip = shot.image.crop((middle - half, 0, middle + half, shot.image.height)).resize((width, SIZE[1]))
        yield number / 15, Image.fromarray(np.hstack(3 * [np.asarray(strip)])).resize(SIZE)


def _time_edgegcn(recognizer: edgegcn.Recognizer, video: Path) -> tuple[list[int], float, float]:
    """The people in each frame, the seconds that passed, and the CPU seconds."""
    people: list[int] = []

    def counted(shots: Iterable[Shot]) -> Iterator[Shot]:
        for shot in shots:
            people.append(len(shot.people))
            yield shot

    next(read_shots(video))  # Loads the networks.
    wall, cpu = time.perf_counter(), time.process_time()
    list(follow(recognizer.live(), as_frames(counted(read_shots(video)), recognizer.manifest.clip)))
    return people, time.perf_counter() - wall, time.process_time() - cpu


if __name__ == "__main__":
    main()
