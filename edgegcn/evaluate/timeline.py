"""True and found events on a timeline, above the curve of recall against false alarms."""

from collections import defaultdict
from pathlib import Path

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from edgegcn import pictures
from edgegcn.evaluate.events import EventReport, Outcome

_MOST_ROWS = 40
_LONGEST_NAME = 40


def draw_timeline(report: EventReport, out: Path, force: bool) -> None:
    """Draw a row for each recording, or for each track where the actions name tracks, with the curve below."""
    tracked = {one.file for one in report.outcomes if one.source == "action" and one.track is not None}
    rows: dict[str, list[Outcome]] = defaultdict(list)
    for one in report.outcomes:
        rows[f"{one.file} track {one.track}" if one.file in tracked and one.track is not None else one.file].append(one)
    worst = sorted(rows, key=lambda name: -sum(not one.matched for one in rows[name]))[:_MOST_ROWS]
    shown = {name: row for name, row in rows.items() if name in worst}
    height = 1.5 + 0.45 * len(shown)
    figure = Figure((13, height + 3.5), layout="constrained")
    above, below = figure.subplots(2, height_ratios=[height, 3.5])
    title = "true actions (upper bars) and found events (lower bars)"
    above.set_title(title + f": the {len(shown)} of {len(rows)} rows with most mistakes" * (len(shown) < len(rows)))
    _draw_rows(above, shown, [row.label for row in report.classes])
    _draw_curve(below, report)
    pictures.save(figure, out, force)


def _draw_rows(axes: Axes, rows: dict[str, list[Outcome]], labels: list[str]) -> None:
    palette = colormaps["tab10" if len(labels) <= 10 else "tab20"]
    colours = {label: palette(index % palette.N) for index, label in enumerate(labels)}
    for position, row in enumerate(rows.values()):
        for source, top in (("action", position - 0.38), ("event", position + 0.02)):
            for matched, style in ((True, {"edgecolor": "white"}), (False, {"edgecolor": "black", "hatch": "///"})):
                bars = [one for one in row if (one.source, one.matched) == (source, matched)]
                spans, faces = [(one.start, one.end - one.start) for one in bars], [colours[one.label] for one in bars]
                axes.broken_barh(spans, (top, 0.36), facecolors=faces, linewidth=0.6, **style)  # type: ignore[arg-type]
    axes.set_yticks(range(len(rows)), [name[-_LONGEST_NAME:] for name in rows], fontsize=8, parse_math=False)
    axes.set(xlabel="seconds", ylim=(max(len(rows), 1) - 0.5, -0.5))
    keys = [Patch(color=colours[label]) for label in labels[: palette.N]]
    keys.append(Patch(facecolor="white", edgecolor="black", hatch="///"))
    names = [*labels[: palette.N], "miss or false alarm"]
    for text in axes.legend(keys, names, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8).get_texts():
        text.set_parse_math(False)


def _draw_curve(axes: Axes, report: EventReport) -> None:
    alarms, recalls = [one.false_alarms_an_hour for one in report.curve], [one.recall or 0 for one in report.curve]
    axes.plot(alarms, recalls, "o-", label="one --threshold for all classes")
    thresholds = defaultdict(list)
    for one in report.curve:
        thresholds[one.false_alarms_an_hour, one.recall or 0].append(f"{one.threshold:g}")
    for point, names in thresholds.items():
        axes.annotate(", ".join(names), point, (5, -11), textcoords="offset points", fontsize=8)
    axes.plot(report.false_alarms_an_hour, report.recall or 0, "*", markersize=14, label="the settings scored")
    axes.set(xlabel="false alarms an hour", ylabel="recall", ylim=(0, 1.05))
    axes.set_xlim(left=0)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)
    axes.grid(alpha=0.3)
