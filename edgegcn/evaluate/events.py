"""Scoring the events that live recognition finds in untrimmed recordings."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from tqdm import tqdm

from edgegcn.data.persons import Frame
from edgegcn.runtime.live.follow import follow
from edgegcn.runtime.live.recognizer import LiveRecognizer

OVERLAP, TIGHT_OVERLAP = 0.1, 0.5
"""The intersection over union, in time, at which an event matches an action with its label."""


class Span(NamedTuple):
    track: Hashable
    """For a true action, None stands for anyone."""
    label: str
    start: float
    end: float
    partner: Hashable = None


@dataclass(frozen=True)
class Untrimmed:
    frames: Iterable[Frame]
    actions: list[Span]
    seconds: float
    name: str = ""
    """Its file. Empty for joined clips."""


@dataclass(frozen=True)
class Delay:
    median: float
    p90: float


@dataclass(frozen=True)
class Outcome:
    """A true action or a found event. An action without a match is a miss, and such an event a false alarm."""

    source: Literal["action", "event"]
    file: str
    track: Hashable
    label: str
    start: float
    end: float
    matched: bool
    overlaps: str | None
    """The label of the event that overlaps this action most, or of the action that overlaps this event most."""
    delay: float | None = None
    """For an action that was found, the seconds from its start until it was announced."""


@dataclass(frozen=True)
class ClassEvents:
    label: str
    actions: int
    events: int
    precision: float | None
    recall: float | None
    start_delay: Delay | None


@dataclass(frozen=True)
class CurvePoint:
    threshold: float
    recall: float | None
    false_alarms_an_hour: float


@dataclass(frozen=True)
class EventReport:
    hours: float
    actions: int
    events: int
    precision: float | None
    recall: float | None
    f1: float | None
    tight_f1: float | None
    false_alarms_an_hour: float
    """Every event without a match: one in a pause, one with the wrong label, or a second for one action."""
    idle_alarms_an_hour: float
    """Those of them that overlap no action at all."""
    start_delay: Delay | None
    """Seconds from an action's start until its event is announced."""
    end_delay: Delay | None
    """Seconds from its end until its event is reported whole."""
    classes: list[ClassEvents]
    outcomes: list[Outcome]
    """Every action and event, by recording and time."""
    curve: tuple[CurvePoint, ...] = ()
    """The result at other thresholds, where it was asked for."""


def score_events(live: LiveRecognizer, recordings: Iterable[Untrimmed]) -> EventReport:
    """Follow each recording with `live`, and match the events that it finds to the true actions."""
    seconds, tight, outcomes = 0.0, 0, list[Outcome]()
    start_delays, end_delays = defaultdict[str, list[float]](list), []
    for recording in recordings:
        found, announced, reported = [], {}, []
        for time, event in follow(live, tqdm(recording.frames, "following", unit="frame", leave=False, disable=None)):
            if event.end is None:
                announced[event.track, event.start] = time
            else:
                found.append(Span(event.track, event.label, event.start, event.end, event.partner))
                reported.append(time)
        pairs = overlaps(found, recording.actions)
        matched, delays = match(pairs, OVERLAP), dict[int, float]()
        for event_index, action_index in matched:
            span, action = found[event_index], recording.actions[action_index]
            delays[action_index] = announced[span.track, span.start] - action.start
            start_delays[action.label].append(delays[action_index])
            end_delays.append(reported[event_index] - action.end)
        outcomes += _outcomes(recording, found, pairs, dict(matched), delays)
        tight += len(match(pairs, TIGHT_OVERLAP))
        seconds += recording.seconds
    true = Counter(one.label for one in outcomes if one.source == "action")
    raised = Counter(one.label for one in outcomes if one.source == "event")
    actions, events, hits, hours = true.total(), raised.total(), len(end_delays), seconds / 3600
    idle = sum(one.source == "event" and one.overlaps is None for one in outcomes)
    return EventReport(
        hours,
        actions,
        events,
        precision=_share(hits, events),
        recall=_share(hits, actions),
        f1=_share(2 * hits, events + actions),
        tight_f1=_share(2 * tight, events + actions),
        false_alarms_an_hour=_share(events - hits, hours) or 0.0,
        idle_alarms_an_hour=_share(idle, hours) or 0.0,
        start_delay=_delay([delay for delays in start_delays.values() for delay in delays]),
        end_delay=_delay(end_delays),
        classes=[
            _class_events(label, true[label], raised[label], start_delays[label])
            for label in live.manifest.labels
            if true[label] or raised[label]
        ],
        outcomes=outcomes,
    )


def _class_events(label: str, actions: int, events: int, delays: list[float]) -> ClassEvents:
    hits = len(delays)
    return ClassEvents(label, actions, events, _share(hits, events), _share(hits, actions), _delay(delays))


def _outcomes(
    recording: Untrimmed, events: list[Span], pairs: list["Pair"], matched: dict[int, int], delays: dict[int, float]
) -> list[Outcome]:
    """`matched` gives the action of each event that has one, and `delays` the delay of each of those actions."""
    actions = recording.actions
    # In rising order of overlap, so that the largest is the one that stays.
    under_event = {pair.event: actions[pair.action].label for pair in sorted(pairs)}
    under_action = {pair.action: events[pair.event].label for pair in sorted(pairs)}
    outcomes = [
        Outcome(
            "action",
            recording.name,
            one.track,
            one.label,
            one.start,
            one.end,
            at in delays,
            under_action.get(at),
            delays.get(at),
        )
        for at, one in enumerate(actions)
    ] + [
        Outcome("event", recording.name, one.track, one.label, one.start, one.end, at in matched, under_event.get(at))
        for at, one in enumerate(events)
    ]
    return sorted(outcomes, key=lambda one: one.start)


class Pair(NamedTuple):
    overlap: float
    event: int
    action: int
    same_label: bool


def overlaps(events: Sequence[Span], actions: Sequence[Span]) -> list[Pair]:
    """Every event and action of one person that overlap, with their intersection over union."""
    by_track, pairs = defaultdict(list), []
    for index, action in enumerate(actions):
        by_track[None if action.track is None else str(action.track)].append((index, action))
    for event_index, event in enumerate(events):
        partners = [] if event.partner is None else by_track[str(event.partner)]
        for action_index, action in by_track[str(event.track)] + partners + by_track[None]:
            if (shared := min(event.end, action.end) - max(event.start, action.start)) > 0:
                union = max(event.end, action.end) - min(event.start, action.start)
                pairs.append(Pair(shared / union, event_index, action_index, event.label == action.label))
    return pairs


def match(pairs: Sequence[Pair], least: float) -> list[tuple[int, int]]:
    """One to one, the best overlap first."""
    matched, taken = dict[int, int](), set()
    for pair in sorted(pairs, reverse=True):
        if pair.same_label and pair.overlap >= least and pair.event not in matched and pair.action not in taken:
            matched[pair.event] = pair.action
            taken.add(pair.action)
    return list(matched.items())


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _delay(delays: list[float]) -> Delay | None:
    return Delay(*np.percentile(delays, [50, 90]).tolist()) if delays else None
