"""The options that bring keypoints into a model's units and axes, or stop them from being checked."""

import click

from edgegcn.cli.common import numbers, together

INPUT_OPTIONS = ("check_input", "scale", "axes")

input_options = together(
    click.option("--axes", metavar="A", help="The model's x,y,z in terms of yours: --axes=x,z,-y for z up."),
    click.option("--scale", type=numbers, metavar="N", help="Then multiply: 0.001, or one an axis, as 640,480."),
    click.option(
        "--no-input-check",
        "check_input",
        flag_value=False,
        default=None,
        help="Do not doubt or refuse keypoints that are unlike those of training.",
    ),
)


def doubt_column(doubt: str | None) -> str:
    return f"\tdoubt: {doubt}" if doubt else ""
