"""Time every feature through each of its interfaces, and check the limits that the project keeps.

A command is timed from process start to exit. Python and C++ are timed in the call alone, once warm. Memory is the
peak of the whole process.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate

from benchmarks.width.features import FEATURES, NEED_BUNDLES, Bench, Cell, Row
from benchmarks.width.process import Run
from edgegcn import records
from edgegcn.bench import machine
from edgegcn.cli.common import names

LIMITS = (
    ("`--help`", "seconds", 0.2),
    ("convert 1,000 NTU files", "seconds", 5),
    ("export `paper`", "seconds", 120),
    ("predict with `default`, first ever", "seconds", 1),
    ("predict with `default`, first ever", "megabytes", 150),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", type=names, default=list(FEATURES), help=f"some of {','.join(FEATURES)}")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--model", default="", help="for export and predict: only models with this in their name")
    arguments = parser.parse_args()
    for name in arguments.only:
        records.require_known("feature", name, FEATURES)
    chosen = {*arguments.only, *("export" for name in arguments.only if name in NEED_BUNDLES)}
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        for name in filter(chosen.__contains__, FEATURES):
            for row in FEATURES[name](Bench(Path(folder), arguments.backend, arguments.model)):
                processor = f"{row.command.processor_seconds:.2f} s of processor time" if row.command else ""
                print(*shown(row), processor, sep="  ", file=sys.stderr)
                rows.append(row)
    print(machine.hardware(), machine.versions(), "", sep="\n")
    print(tabulate(map(shown, rows), ("Work", "Command", "Python", "C++"), "github"), end="\n\n")
    commands = {row.work: row.command for row in rows}
    found = [(work, unit, limit, getattr(commands[work], unit)) for work, unit, limit in LIMITS if work in commands]
    checks = [(work, f"{limit} {unit}", value, "yes" if value <= limit else "NO") for work, unit, limit, value in found]
    print(tabulate(checks, ("Work", "Limit", "Measured", "Holds"), "github", floatfmt=".3g"))
    sys.exit(any(value > limit for *_, limit, value in found))


def shown(row: Row) -> list[str]:
    def cell(figures: Run | Cell) -> str:
        time = f"{figures.seconds:.3g} s" if figures.seconds >= 0.9995 else f"{1000 * figures.seconds:.3g} ms"
        return f"{time}, {figures.megabytes:,.0f} MB"

    return [row.work, *(cell(figures) if figures else "" for figures in row[1:])]


if __name__ == "__main__":
    main()
