"""edgegcn stream"""

import contextlib
import json
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edgegcn.cli.common import (
    PATH,
    cell,
    command,
    device_options,
    file_options,
    force_option,
    given,
    json_option,
    note,
    together,
)
from edgegcn.cli.inputs import INPUT_OPTIONS, doubt_column, input_options
from edgegcn.cli.stopping import Stopping
from edgegcn.live_profile import SETTINGS as LIVE_SETTINGS
from edgegcn.video.address import is_video

if TYPE_CHECKING:
    from edgegcn.data.persons import Frame
    from edgegcn.render.film import Film
    from edgegcn.render.overlay import Overlay
    from edgegcn.runtime.bundle import Manifest
    from edgegcn.runtime.live.events import Event
    from edgegcn.runtime.live.recognizer import LiveRecognizer
    from edgegcn.skeleton.clips import PoseFormat

_MOST_COUNTED = 10_000
"""A stream may run for months, so only the latest people's counts are kept."""


live_options = together(
    click.option("--fps", type=float, metavar="N", help="For a source without times (default: the model's)."),
    file_options,
    input_options,
    *(
        click.option(
            f"--{name.replace('_', '-')}",
            type=int if name == "max_tracks" else float,
            metavar="N",
            help=f"{meaning.capitalize()}.",
        )
        for name, meaning in LIVE_SETTINGS.items()
    ),
)


@command(
    "stream",
    "edgegcn stream everyday video.mp4 --render out.mp4",
    "edgegcn stream model.bundle poses.json --render out.gif",
    "estimator | edgegcn stream model.bundle - --json",
)
@click.argument("bundle", type=PATH)
@click.argument("source")
@click.option("--backend", default="auto", metavar="B", help="Default: auto.")
@json_option("Print a JSON line an event.")
@click.option("--starts", is_flag=True, help="Also print each event when it starts, with no end.")
@click.option("--render", type=PATH, metavar="FILE", help="Draw it all: .gif, .mp4, .mov or .mkv.")
@click.option("--hide-picture", is_flag=True, help="Draw a video's people without its picture, for privacy.")
@force_option("FILE")
@device_options
@live_options
def run(
    bundle: Path,
    source: str,
    backend: str,
    as_json: bool,
    starts: bool,
    render: Path | None,
    hide_picture: bool,
    force: bool,
    **options: Any,
) -> None:
    """Follow people, and print their actions as they happen.

    BUNDLE is from `edgegcn export`, or is default or everyday. SOURCE is a video, a camera such as /dev/video0, a URL,
    a pose file, or - for JSON Lines on standard input. The options from --window on override the model's own
    settings. Each person's counts follow at the end, on standard error.
    """
    from edgegcn.runtime.recognizer import load

    with load(bundle, backend, **given(options, "device", "threads", *INPUT_OPTIONS)) as recognizer:
        live = recognizer.live(**given(options, *LIVE_SETTINGS))
        if is_video(source):
            opened: Any = _from_video(source, recognizer.manifest.clip, render, hide_picture, force)
        else:
            opened = contextlib.nullcontext(_from_poses(Path(source), recognizer.manifest, render, force, options))
        with opened as (frames, film):
            show_events(live, frames, film, as_json, starts)


@contextlib.contextmanager
def _from_video(
    source: str, wanted: "PoseFormat", render: Path | None, hide_picture: bool, force: bool
) -> Iterator[tuple[Iterable["Frame"], "Overlay | None"]]:
    from edgegcn.data.readers.video import as_frames, read_shots
    from edgegcn.render.overlay import Overlay

    with (
        contextlib.closing(read_shots(source)) as shots,
        Overlay(render, hide_picture, force) if render else contextlib.nullcontext() as film,
    ):
        yield as_frames(film.recording(shots) if film else shots, wanted), film


def _from_poses(
    source: Path, model: "Manifest", render: Path | None, force: bool, options: dict[str, Any]
) -> tuple[Iterable["Frame"], "Film | None"]:
    from edgegcn.data.frames import read_frames
    from edgegcn.data.mapping import declare
    from edgegcn.runtime.live.settings import ASSUMED_FPS

    declared = declare(options["layout"], options["channels"], model.clip)
    frames = read_frames(source, model.clip, declared, options["fps"], model.fps or ASSUMED_FPS)
    if not render:
        return frames, None
    from edgegcn.render.film import Film

    film = Film(render, model.clip, force)
    return film.recording(frames), film


def show_events(
    live: "LiveRecognizer",
    frames: Iterable["Frame"],
    film: "Film | Overlay | None",
    as_json: bool = False,
    starts: bool = False,
) -> None:
    from tqdm import tqdm

    from edgegcn.runtime.live.follow import follow

    interrupted, counts = False, dict[Hashable, Counter[str]]()
    try:
        with Stopping() as stopping:
            for _, event in follow(live, stopping.between(frames)):
                if starts or event.end is not None:
                    with tqdm.external_write_mode():  # Above a video's progress bar.
                        print(_as_json(event) if as_json else _as_text(event), flush=True)
                if event.end is not None:
                    _count(event, counts)
                if film:
                    film.mark(event)
    except KeyboardInterrupt:
        interrupted = True
    for track, own in counts.items():
        listed = ", ".join(f"{count} {cell(label)}" for label, count in own.most_common())
        note(f"track {cell(track)}: {listed}")
    if film:
        film.write()
        note(f"wrote {film.out}")
    if interrupted:
        raise KeyboardInterrupt


def _count(event: "Event", counts: dict[Hashable, Counter[str]]) -> None:
    for track in (event.track,) if event.partner is None else (event.track, event.partner):
        counts.setdefault(track, Counter())[event.label] += 1
        if len(counts) > _MOST_COUNTED:
            del counts[next(iter(counts))]


def _as_json(event: "Event") -> str:
    end = None if event.end is None else round(event.end, 3)
    return json.dumps(
        vars(event) | {"start": round(event.start, 3), "end": end, "confidence": round(event.confidence, 3)}
    )


def _as_text(event: "Event") -> str:
    end = "..." if event.end is None else f"{event.end:.2f}"
    who = cell(event.track) + ("" if event.partner is None else f"+{cell(event.partner)}")
    line = f"{who}\t{cell(event.label)}\t{event.start:.2f}\t{end}\t{event.confidence:.2f}"
    return line + doubt_column(event.doubt)
