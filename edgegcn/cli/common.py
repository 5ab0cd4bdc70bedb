"""What the commands share: their help format, their common options, and printing."""

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from edgegcn.video.estimators import using

Decorator = Callable[[Any], Any]
PATH = click.Path(path_type=Path, readable=False)
"""Any path. The code that opens it says what is wrong with it."""
_FORMULA = re.compile(r' *(?![-+]?\d+(\.\d+)?$)[-+=@"]')
"""The start of a cell that a spreadsheet would unquote or evaluate. A plain number, such as a track's -1, is safe."""


class Command(click.Command):
    """A command whose help ends with examples, which are its `epilog`, one a line."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            for line in (self.epilog or "").splitlines():
                formatter.write(f"  {line}\n")

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # click takes one value an option, but `--clips *.npy` must work: repeat the option before each file.
        names = {name for option in self.params if isinstance(option, FilesOption) for name in option.opts}
        words: list[str] = []
        for word in args:
            if len(words) > 1 and words[-2] in names and not word.startswith("-"):
                words.append(words[-2])
            words.append(word)
        return super().parse_args(ctx, words)


class Group(Command, click.Group):
    """Commands under one name. Its help gives the first line of each one's help, uncut."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, command.get_short_help_str(200)) for name, command in self.commands.items()])


class FilesOption(click.Option):
    """An option that takes every word up to the next option, as paths."""

    def __init__(self, declarations: Sequence[str], **settings: Any) -> None:
        super().__init__(declarations, type=PATH, multiple=True, metavar="FILE...", **settings)


def command(name: str, *examples: str) -> Callable[[Callable[..., None]], Command]:
    """Make a function the command `name`. Its docstring is the help, which ends with `examples`."""
    return click.command(name, cls=Command, epilog="\n".join(examples))


def together(*options: Decorator) -> Decorator:
    """Join options into one decorator, so that several commands can have them."""

    def decorate(function: Any) -> Any:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def force_option(what: str) -> Decorator:
    return click.option("--force", is_flag=True, help=f"Replace {what} if it exists.")


def output_options(metavar: str, meaning: str) -> Decorator:
    return together(
        click.option("--out", type=PATH, required=True, metavar=metavar, help=meaning), force_option(metavar)
    )


def json_option(meaning: str) -> Decorator:
    return click.option("--json", "as_json", is_flag=True, help=meaning)


device_options = together(
    click.option("--device", type=click.IntRange(max=1024), default=0, metavar="N", help="Which GPU (default: 0)."),
    click.option("--threads", type=click.IntRange(max=1024), metavar="N", help="CPU threads (default: one a core)."),
)
pose_option = click.option(
    "--pose",
    type=PATH,
    metavar="FILE",
    expose_value=False,
    callback=lambda context, _, model: context.with_resource(using(model)),
    help="For videos: RTMO or Ultralytics as .onnx, or a copy of blazepose.zip (default: BlazePose, fetched once).",
)
file_options = together(
    click.option("--layout", metavar="L", help="The files' joints: a name such as coco-17, or a YAML file."),
    click.option("--channels", metavar="C", help="The files' channels: xy, xyz, xyc or xyzc (c is confidence)."),
    pose_option,
)


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def integers(text: str) -> list[int]:
    return [int(number) for number in text.split(",")]


def numbers(text: str) -> list[float]:
    return [float(number) for number in text.split(",")]


def given(options: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    """Those of `keys` that the user set. click gives an empty tuple for a repeatable option that was left out."""
    return {key: options[key] for key in keys if options[key] not in (None, ())}


def printable(text: object) -> str:
    """Escape control characters, so that a label or file name cannot drive the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))


def cell(text: object) -> str:
    """A label, id or file name for a column of output. An apostrophe keeps a spreadsheet from running it."""
    shown = printable(text)
    return f"'{shown}" if _FORMULA.match(shown) else shown


def note(message: str) -> None:
    """Print something that is not a result: on standard error, above any progress bar."""
    from tqdm import tqdm

    tqdm.write(printable(message), sys.stderr)
