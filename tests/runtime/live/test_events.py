import numpy as np
import pytest

from edgegcn import InputError
from tests.support.live import FOOT, HAND, STANDING, acting, frames, live, run


def scripted(scores, **settings):
    """The (start, end) of each event, in windows, when "lift" gets these probabilities in turn."""
    script = iter(scores)

    def network(clips):
        score = next(script, 0.01)
        return np.log(np.float32([[1 - score, score, 1e-9]]))

    events = run(live(network, **{"smoothing": 0, "min_motion": 0} | settings), frames(5), lambda _: {0: STANDING})
    return [(round(event.start * 5), round(event.end * 5)) for event in events]


@pytest.mark.parametrize("origin", [0, -50, 1.8e9])
@pytest.mark.parametrize("fps", [12, 30, 60])
def test_events_have_the_track_label_and_times_of_the_action(fps, origin):
    def people(time):
        return {"a": acting(time - origin, (2, 4), (5, 7)), 7: acting(time - origin, (3, 6), joint=FOOT, x=2)}

    events = run(live(), [origin + time for time in frames(10, fps)], people)
    assert [(event.track, event.label) for event in events] == [("a", "lift"), (7, "kick"), ("a", "lift")]
    times = np.array([(event.start, event.end) for event in events]) - origin
    np.testing.assert_allclose(times, [(2, 4), (3, 6), (5, 7)], atol=0.45)
    assert all(0.7 < event.confidence <= 1 for event in events)


def test_an_event_is_announced_while_it_is_under_way():
    session = live()
    updates = {time: session.push(time, {0: acting(time, (2, 8))}) for time in frames(7)}
    ((time, (event,)),) = [(time, update.started) for time, update in updates.items() if update.started]
    assert time < 4 and (event.label, event.end) == ("lift", None)
    assert (updates[1.5].labels, updates[7].labels, updates[7].tracks) == ([None], ["lift"], [0])
    assert not updates[0].scores.any() and updates[1.5].scores[0, 0] > 0.9 and updates[7].scores[0, 1] > 0.9
    (ended,) = session.finish().events
    assert (ended.start, ended.end) == (event.start, 7)


def test_hysteresis_keeps_one_event_whole():
    scores = [0.1, 0.5, 0.9, 0.9, 0.9, 0.4, 0.9, 0.9, 0.9, 0.1]
    assert scripted(scores) == [(2, 9)]
    assert scripted(scores, release=0.5) == [(2, 5), (6, 9)]


def test_a_short_burst_is_no_event():
    assert scripted([0.1, 0.9, 0.9, 0.1]) == []
    assert scripted([0.1, 0.9, 0.9, 0.1], min_duration=0.2) == [(1, 3)]


def test_smoothing_bridges_one_bad_window():
    scores = [0.95] * 5 + [0.01] + [0.95] * 5
    assert len(scripted(scores)) == 2 and len(scripted(scores, smoothing=0.4)) == 1


def test_one_action_may_follow_another_at_once():
    events = run(live(), frames(8), lambda time: {0: acting(time, (2, 6), joint=HAND if time < 4 else FOOT)})
    assert [event.label for event in events] == ["lift", "kick"] and events[0].end <= events[1].start


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"treshold": 0.5}, "did you mean 'threshold'"),
        ({"window": 0}, "window from 0.1"),
        ({"rate": np.nan}, "for rate"),
        ({"smoothing": "1"}, "for smoothing"),
        ({"max_tracks": 100_001}, "max_tracks from 1 to 100000"),
        ({"max_tracks": 1.5}, "whole number"),
        ({"release": 0.9}, "at most the threshold"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        live(**settings)


def test_a_pose_that_is_only_held_starts_no_event_and_costs_no_call():
    session = live()
    updates = [session.push(time, {0: acting(time, (0, 9))}) for time in frames(4)]
    assert not any(update.started for update in updates) and session.windows_scored == 0
    assert updates[-1].scores.tolist() == [[1, 0, 0]]
