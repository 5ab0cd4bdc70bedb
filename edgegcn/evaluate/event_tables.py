"""A report on events as text."""

from collections.abc import Callable

from tabulate import tabulate

from edgegcn.evaluate.events import OVERLAP, TIGHT_OVERLAP, Delay, EventReport, Outcome
from edgegcn.evaluate.tables import percent, table


def render_events(found: EventReport, escape: Callable[[str], str]) -> str:
    """The totals, each class, and each miss and false alarm in a real recording."""

    def delay(seconds: Delay | None) -> str:
        return "-" if seconds is None else f"{seconds.median:.2f} s, {seconds.p90:.2f} s"

    rows = [
        ("precision", percent(found.precision)),
        ("recall", percent(found.recall)),
        (f"F1, at an overlap of {OVERLAP}", percent(found.f1)),
        (f"F1, at an overlap of {TIGHT_OVERLAP}", percent(found.tight_f1)),
        ("false alarms an hour", f"{found.false_alarms_an_hour:.1f}"),
        ("of those, while nothing happens", f"{found.idle_alarms_an_hour:.1f}"),
        ("delay after the start (median, p90)", delay(found.start_delay)),
        ("delay after the end (median, p90)", delay(found.end_delay)),
    ]
    classes = [
        (
            escape(row.label),
            row.actions,
            row.events,
            *map(percent, (row.precision, row.recall)),
            delay(row.start_delay),
        )
        for row in found.classes
    ]
    mistakes = [_mistake(one, escape) for one in found.outcomes if one.file and not one.matched]
    parts = [table(rows, (f"{found.events} events for {found.actions} actions", f"in {found.hours * 60:.1f} minutes"))]
    if classes:
        parts.append(table(classes, ("class", "actions", "events", "precision", "recall", "delay (median, p90)")))
    if mistakes:
        headers = ("file", "start", "end", "track", "class", "mistake")
        parts.append(tabulate(mistakes, headers, disable_numparse=True, colalign=("left", "right", "right")))
    return "\n\n".join(parts)


def _mistake(one: Outcome, escape: Callable[[str], str]) -> tuple[str, ...]:
    kind, relation = ("miss", "overlapped by") if one.source == "action" else ("false alarm", "during")
    what = kind if one.overlaps is None else f"{kind}, {relation} {one.overlaps}"
    track = "" if one.track is None else str(one.track)
    return escape(one.file), f"{one.start:.2f}", f"{one.end:.2f}", escape(track), escape(one.label), escape(what)
