"""What a model's own live profile adds: thresholds by class, a short lookahead, holds and pairs."""

from dataclasses import replace

import numpy as np
import pytest

from edgegcn import InputError
from edgegcn.live_profile import Action, LiveProfile
from tests.support.live import FOOT, HAND, acting, frames, live, logits, manifest, run


def model(lookahead=0.5, persons=1, settings=None, **actions):
    plain = manifest()
    return replace(
        plain, clip=replace(plain.clip, persons=persons), live=LiveProfile(settings or {}, actions, lookahead)
    )


def test_each_class_has_its_own_threshold_and_an_option_overrides_them():
    def people(time):  # Each scores 0.73.
        return {0: acting(time, (2, 4), reach=0.3), 1: acting(time, (2, 4), reach=0.3, joint=FOOT, x=3)}

    own = model(lift=Action(0.8), kick=Action(0.5), settings={"rate": 10})
    assert [event.label for event in run(live(model=own), frames(6), people)] == ["kick"]
    assert len(run(live(model=own, threshold=0.2), frames(6), people)) == 2
    assert (live(model=own).settings.rate, live(model=own, rate=3).settings.rate) == (10, 3)


def test_a_short_lookahead_announces_sooner_with_the_actions_own_times():
    session = live(lambda clips: logits(clips[:, :, 18:]), model(0.2, lift=Action(0.5, 0.2)), smoothing=0)
    updates = {time: session.push(time, {0: acting(time, (3, 5))}) for time in frames(7)}
    (announced,) = [time for time, update in updates.items() if update.started]
    (event,) = [event for update in updates.values() for event in update.events]
    assert announced < 3.9 and (event.start, event.end) == pytest.approx((3, 5), abs=0.21)


def test_a_stronger_class_takes_over_at_once():
    script = iter([[0.05, 0.9, 0.05]] * 5 + [[0.05, 0.4, 0.55]] * 50)
    session = live(lambda _: np.log([next(script)]), model(lift=Action(0.5), kick=Action(0.5)), min_motion=0)
    assert [event.label for event in run(session, frames(4), lambda time: {0: acting(time)})] == ["lift", "kick"]


def test_a_class_that_takes_over_starts_as_early_as_it_would_after_a_pause():
    starts = []
    for before in ([0.05, 0.9, 0.05], [0.9, 0.05, 0.05]):
        network = scripted((before, 10), ([0.05, 0.4, 0.55], 10))
        session = live(network, model(lift=Action(0.5), kick=Action(0.5)), min_motion=0, smoothing=0)
        events = run(session, frames(6), lambda time: {0: acting(time)})
        assert all(event.end <= events[-1].start for event in events[:-1])
        starts.append(events[-1].start)
    assert starts[0] == pytest.approx(starts[1])


@pytest.mark.parametrize(("returns", "spans"), [(True, [(2, 8), (9, 11)]), (False, [(2, 3), (7, 8), (9, 11)])])
def test_a_long_hold_is_one_event_and_a_repetition_is_another(returns, spans):
    def sees_only_movement(clips):
        speed = np.abs(clips[:, 0, 16, HAND, 2] - clips[:, 0, 14, HAND, 2])
        return np.stack([np.full(len(clips), 3), 150 * speed, np.full(len(clips), -9)], axis=1)

    def people(time):
        reach = np.interp(time, [2, 3, 7, 8, 9, 9.9, 10, 11], [0, 0.5, 0.5, 0, 0, 0.5, 0.5, 0])
        return {0: acting(time, (0, 99), reach=reach)}

    events = run(live(sees_only_movement, model(lift=Action(0.5, 0.2, returns=returns))), frames(14), people)
    np.testing.assert_allclose([(event.start, event.end) for event in events], spans, atol=0.45)


def scripted(*stretches):
    """A network that gives each (scores, times over) in turn, and then background."""
    script = iter([scores for scores, count in stretches for _ in range(count)])
    return lambda _: np.log([next(script, [0.98, 0.01, 0.01])])


def exercising(network, threshold=0.6):
    """Each announcement's time and label, for someone who reaches out from 2 to 3.5 s, and back by 5 s."""
    exercise = Action(threshold, 0.2, returns=True)
    session = live(network, model(0, lift=exercise, kick=exercise), min_motion=0, smoothing=0)
    poses = {time: acting(time, (0, 99), reach=np.interp(time, [2, 3.5, 5], [0, 0.5, 0])) for time in frames(7)}
    return [(time, event.label) for time, pose in poses.items() for event in session.push(time, {0: pose}).started]


RESTING = ([0.98, 0.01, 0.01], 10)


def test_an_exercise_is_named_by_the_whole_movement_if_its_start_misleads():
    ((time, label),) = exercising(scripted(RESTING, ([0.1, 0.2, 0.7], 3), ([0.05, 0.9, 0.05], 12)))
    assert label == "lift" and 3.9 < time < 4.3


def test_an_exercise_that_leaves_no_doubt_is_announced_before_it_turns():
    ((time, label),) = exercising(scripted(RESTING, ([0.02, 0.03, 0.95], 15)))
    assert label == "kick" and time < 2.7


@pytest.mark.parametrize(("threshold", "labels"), [(0.6, []), (0.5, ["lift"])])
def test_an_exercise_must_reach_its_own_threshold(threshold, labels):
    assert [label for _, label in exercising(scripted(RESTING, ([0.1, 0.55, 0.35], 15)), threshold)] == labels


@pytest.mark.parametrize(("pause", "second", "count"), [(3, 1, 2), (10, 1, 0), (3, 2, 0)])
def test_weak_repetitions_of_one_exercise_in_a_row_vouch_for_each_other(pause, second, count):
    weak = {1: ([0.2, 0.6, 0.2], 6), 2: ([0.2, 0.2, 0.6], 6)}
    network, exercise = scripted(RESTING, weak[1], (RESTING[0], pause), weak[second]), Action(0.8, 0.2, returns=True)
    session = live(network, model(0, lift=exercise, kick=exercise), min_motion=0, smoothing=0)
    updates = [session.push(time, {0: acting(time)}) for time in frames(9)]
    started, ended = ([one.start for update in updates for one in getattr(update, of)] for of in ("started", "events"))
    assert started == ended == sorted(set(ended)) and len(ended) == count


def both_lifting(clips):
    """A lift takes two people, and a kick one."""
    each = np.stack([logits(clips[:, [slot]]) for slot in range(clips.shape[1])])
    return np.stack([each[0, :, 0], each[..., 1].min(axis=0) * (len(each) > 1), each[0, :, 2]], axis=1)


def trio(time):
    places = {"a": 0, "far": 9, "b": 1}
    return {
        track: acting(time, (2, 5), x=x) if x < 9 else acting(time, (2, 5), joint=FOOT, x=x)
        for track, x in places.items()
    }


def test_neighbours_are_scored_together_and_their_event_names_both():
    session = live(both_lifting, model(persons=2, settings={"pair_distance": 1}, lift=Action(persons=2)))
    updates = {time: session.push(time, trio(time)) for time in frames(8)}
    events = [(one.track, one.partner, one.label) for update in updates.values() for one in update.events]
    assert sorted(events) == [("a", "b", "lift"), ("far", None, "kick")] and updates[4.5].labels == [
        "lift",
        "kick",
        "lift",
    ]


def test_a_pairs_event_ends_when_either_leaves():
    def people(time):
        return {track: pose for track, pose in trio(time).items() if track != "b" or time <= 4}

    session = live(both_lifting, model(persons=2, settings={"pair_distance": 1}, lift=Action(persons=2)))
    assert [event.end for event in run(session, frames(8), people) if event.partner] == [4]


def test_a_two_person_model_without_a_profile_says_so_and_pairs_when_asked(caplog):
    plain = replace(model(persons=2), live=None)
    assert [event.label for event in run(live(both_lifting, plain), frames(8), trio)] == ["kick"]
    assert "pair_distance" in caplog.text
    assert {event.partner for event in run(live(both_lifting, plain, pair_distance=1), frames(8), trio)} == {"b", None}
    with pytest.raises(InputError, match="takes one person"):
        live(pair_distance=1)


def test_repetitions_are_split_where_the_body_returns_even_if_the_score_never_dips():
    def sees_any_lift(clips):
        return np.stack([logits(clips[:, :, start : start + 17]) for start in range(0, 15, 2)]).max(axis=0)

    def people(time):
        return {0: acting(time, (3, 9), reach=0.5 * np.sin(np.pi * (time - 3) / 2) ** 2)}

    events = run(live(sees_any_lift, model(lift=Action(0.5, 0.2, returns=True))), frames(12), people)
    np.testing.assert_allclose([event.end for event in events[:-1]], [5, 7], atol=0.21)
