"""The speed that we aim for on an H100, and the table that holds a run to it."""

from collections.abc import Sequence
from dataclasses import dataclass

from tabulate import tabulate

_MOST_MS_A_CLIP = {
    ("paper", 2, 1): 0.72,
    ("paper", 2, 16): 0.55,
    ("paper", 1, 1): 0.50,
    ("edge", 1, 1): 0.12,
    ("edge", 1, 256): 1000 / 100_000,
    ("lite", 1, 1): 0.05,
    ("lite", 1, 256): 1000 / 300_000,
}
"""By preset, persons and batch."""
_LEAST_SPEED_UP = {("paper", 2, 1): 3.0, ("paper", 2, 16): 2.5}
"""Over the library baseline."""


@dataclass(frozen=True)
class Row:
    preset: str
    persons: int
    batch: int
    contender: str
    """`tuned` and `untuned` are ours."""
    p50_ms: float
    roofline_share: float | None = None


def target_table(rows: Sequence[Row], against: Sequence[str]) -> str:
    lines = []
    for work in dict.fromkeys([*_MOST_MS_A_CLIP, *((row.preset, row.persons, row.batch) for row in rows)]):
        found = {row.contender: row for row in rows if (row.preset, row.persons, row.batch) == work}
        ms = {name: row.p50_ms / row.batch for name, row in found.items()}
        ours = "tuned" if "tuned" in ms else "untuned"
        speed_up = ms["library"] / ms[ours] if {"library", ours} <= set(ms) else None
        most, least = _MOST_MS_A_CLIP.get(work), _LEAST_SPEED_UP.get(work)
        lines.append(
            (
                *work,
                *(ms.get(name) for name in (*against, "untuned", "tuned")),
                found[ours].roofline_share if ours in found else None,
                most and f"{most:.2g} {_verdict(ms[ours] <= most if ours in ms else None)}",
                speed_up,
                least and f"{least:g} {_verdict(speed_up and speed_up >= least)}",
            )
        )
    times = (*against, "untuned", "tuned")
    headers = ("preset", "persons", "batch", *times, "of roofline", "H100 target", "speed-up", "target")
    formats = ("", "", "", *[".4f"] * len(times), ".0%", "", ".2f", "")
    return "Median milliseconds a clip.\n" + tabulate(lines, headers, floatfmt=formats, missingval="-")


def _verdict(met: bool | float | None) -> str:
    return "unmeasured" if met is None else "met" if met else "MISSED"
