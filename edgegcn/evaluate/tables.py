"""A report as text."""

from collections.abc import Callable

from tabulate import tabulate

from edgegcn.evaluate.report import Report
from edgegcn.evaluate.scores import Accuracy, ClassScore


def headline(found: Report, split: str, escape: Callable[[str], str]) -> str:
    lines = [f"{_accuracy(found)} on the {found.clips} {split} clips"]
    if found.clean:
        lines.append(f"{_accuracy(found.clean)} on the {found.clean.clips} that are not also training clips")
    elif found.duplicates:
        lines.append("every one of them is also a training clip")
    lines.append(worst_class(found.classes, escape))
    lines += [f"{count} of them in doubt: {cause}" for cause, count in found.doubts.items()]
    if found.streams_a_clip:
        lines.append(f"early exit ran {found.streams_a_clip:.2f} streams a clip")
    return "\n".join(lines)


def worst_class(classes: list[ClassScore], escape: Callable[[str], str]) -> str:
    """The lowest recall, which top-1 hides when a class is rare. `escape` makes a label safe to print."""
    worst = min((row for row in classes if row.clips), key=lambda row: (row.recall, row.clips))
    return f"worst class: {escape(worst.label)}, with a recall of {percent(worst.recall)} on {worst.clips} clips"


def render(found: Report, split: str, escape: Callable[[str], str]) -> str:
    classes = [(escape(row.label), row.clips, percent(row.recall), percent(row.precision)) for row in found.classes]
    parts = [headline(found, split, escape), table(classes, ("class", "clips", "recall", "precision"))]
    if found.ablation:
        rows = [
            (
                *(" + ".join(row.streams), percent(row.top1), percent(row.top5)),
                *(f"{row.parameters / 1e6:.2f} M", f"{row.flops / 1e9:.2f}"),
            )
            for row in found.ablation
        ]
        parts.append(table(rows, ("streams", "top-1", "top-5", "weights", "GFLOPs a clip")))
    return "\n\n".join(parts)


def table(rows: list, headers: tuple[str, ...]) -> str:
    return tabulate(rows, headers, disable_numparse=True, colalign=["left"] + ["right"] * (len(headers) - 1))


def _accuracy(scored: Accuracy) -> str:
    return f"top-1 {percent(scored.top1)}, top-5 {percent(scored.top5)}"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
