"""edgegcn train-everyday"""

from pathlib import Path

import click

from edgegcn.cli.common import PATH, command, given, note, output_options


@command("train-everyday", "edgegcn train-everyday motion/ --out run")
@click.argument("motion", type=PATH)
@output_options("FOLDER", "The folder for the generated dataset and the run. The same command resumes it.")
@click.option("--windows", type=click.IntRange(1, 10**7), metavar="N", help="How many to generate, at 6.5 kB each.")
@click.option("--epochs", type=click.IntRange(min=1), metavar="N", help="Passes over them.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", help="Default: 0.")
def run(motion: Path, out: Path, force: bool, **options: int | None) -> None:
    """Repeat the training of the everyday model.

    MOTION is a folder of motion capture, as docs/everyday.md describes. The defaults are the packaged model's.
    """
    from edgegcn.motion.everyday import train_everyday

    note(f"wrote {train_everyday(motion, out, force=force, **given(options, *options))}")
