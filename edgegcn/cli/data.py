"""edgegcn data"""

import dataclasses
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edgegcn.cli.common import (
    PATH,
    Group,
    cell,
    command,
    file_options,
    json_option,
    names,
    note,
    output_options,
    printable,
)
from edgegcn.data.formats import FORMATS, find_source

if TYPE_CHECKING:
    from edgegcn.data.summary import Lengths, Summary

_SHOWN = 3


@command("convert", "edgegcn data convert clips/ --format openpose --layout body-25 --fps 30 --out clips.dataset")
@click.argument("source", type=PATH)
@click.option("--format", default="clips", metavar="F", help=f"{', '.join(FORMATS)} (default: clips, of any kind).")
@output_options("DATASET", "The folder to write.")
@file_options
@click.option("--to-layout", metavar="L", help="Store only this layout's joints.")
@click.option("--persons", type=int, metavar="N", help="How many to keep a clip (default: 1; 2 in a public data set).")
@click.option("--fps", type=float, metavar="N", help="The frame rate (default: the files' own, if they have times).")
@click.option("--labels", type=PATH, metavar="FILE", help="Class names, one a line, for classes with only numbers.")
@click.option("--mirror", is_flag=True, help="A mirrored clip keeps its label, with left and right in it swapped.")
@click.option("--split", metavar="S", help="Which of a data set's splits, such as xsub, xview or xset.")
@click.option("--subject-pattern", metavar="REGEX", help="Finds the subject in a clip's path.")
@click.option("--test-subjects", type=names, metavar="A,B", help="Test on these subjects.")
@click.option("--test-share", type=float, metavar="X", help="Or on this share of the subjects or clips (default: 0.2).")
@click.option("--exclude", type=PATH, metavar="FILE", help="Leave out the clips that this names, one a line.")
@click.option("--skip-bad", is_flag=True, help="Name the clips that cannot be read, and go on without them.")
def convert(source: Path, out: Path, force: bool, **settings: Any) -> None:
    """Store a data set for training.

    SOURCE is a folder with a folder for each class, a CSV of path, label and subject, or a public data set. With the
    columns start and end, the CSV lists the actions in untrimmed recordings.
    """
    from edgegcn.data.convert import store
    from edgegcn.data.source import Options

    options = Options(**settings)
    stored = store(find_source(source, options), out, options, force)
    training = sum(clip.split == "train" for clip in stored.clips)
    print(f"{len(stored.labels)} classes, {training} training clips, {len(stored.clips) - training} test clips")
    if stored.recordings:
        print(f"cut from {len(stored.recordings)} recordings, which are kept whole")
    print(_format(stored.layout.name, stored.channel_names, stored.fps))
    note(f"wrote {out}")


@command("info", "edgegcn data info clips.dataset")
@click.argument("dataset", type=PATH)
@json_option("Print everything, as JSON.")
def info(dataset: Path, as_json: bool) -> None:
    """Show a dataset's classes, lengths, missing joints and leaks."""
    from edgegcn.data.store import Dataset
    from edgegcn.data.summary import summarise

    summary = summarise(Dataset(dataset))
    print(json.dumps(dataclasses.asdict(summary)) if as_json else _render(summary))


group = Group(
    "data",
    commands=[convert, info],
    help="Make and inspect datasets.",
    epilog="edgegcn data convert clips/ --fps 30 --out clips.dataset\nedgegcn data info clips.dataset",
    no_args_is_help=False,
)


def _format(layout: str, channels: list[str], fps: float | None) -> str:
    return f"{printable(layout)} ({', '.join(channels)}), {f'{fps:g} fps' if fps else 'frame rate unknown'}"


def _render(summary: "Summary") -> str:
    from tabulate import tabulate

    def lengths(frames: "Lengths | None") -> str:
        return f"{frames.shortest} / {frames.median:g} / {frames.longest}" if frames else ""

    def first(items: list[str]) -> str:
        return printable(", ".join(items[:_SHOWN]) + ", ..." * (len(items) > _SHOWN))

    rows = [(cell(one.label), one.train, one.test, lengths(one.frames)) for one in summary.classes]
    rows.append(("all", summary.train, summary.test, lengths(summary.frames)))
    missing = sorted(summary.missing_joints.items(), key=lambda item: -item[1])
    leaked = [f"{test} = {twin}" for test, twin in summary.clips_in_both]
    subjects = f"{summary.subjects}, of whom {len(summary.subjects_in_both)} are in both splits"
    return "\n".join(
        [
            _format(summary.layout, summary.channels, summary.fps),
            "",
            tabulate(rows, ("class", "train", "test", "frames: least / median / most"), disable_numparse=[0]),
            "",
            f"persons: {', '.join(f'{persons} in {clips} clips' for persons, clips in summary.persons.items())}",
            f"subjects: {subjects if summary.subjects else 'unknown'}",
            f"labels hold in a mirror: {'yes' if summary.mirrored else 'not declared'}",
            f"frames with nobody: {100 * summary.empty_frames:.3g}%",
            f"missing joints: {first([f'{joint} {100 * share:.3g}%' for joint, share in missing if share]) or 'none'}",
            f"test clips that are also training clips: {len(leaked)}{f' ({first(leaked)})' if leaked else ''}",
        ]
    )
