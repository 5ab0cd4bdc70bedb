import gc
import sys
from dataclasses import replace

import numpy as np
import psutil
import pytest

import edgegcn
from edgegcn import InputError
from tests.support.bodies import PERSON, expectations, falling, tipped
from tests.support.live import STANDING, Network, acting, frames, live, logits, manifest, run
from tests.support.samples import raw_clip


def lifter(time):
    return {0: acting(time, (2, 5))}


def test_all_tracks_that_are_due_share_one_call_five_times_a_second():
    network = Network()
    session = live(network, min_motion=0)
    for time in frames(3):
        session.push(time, dict.fromkeys(range(10), STANDING))
    assert [len(call) for call in network.calls] == [10] * 11


def test_a_lost_track_expires_and_its_last_moments_are_still_scored():
    session = live()
    updates = {time: session.push(time, {0: acting(time, (2, 9))} if time <= 3 else {}) for time in frames(5)}
    ((time, (event,)),) = [(time, update.events) for time, update in updates.items() if update.events]
    assert 4 < time < 4.1 and event.end == 3 and 2 <= event.start < 2.5
    assert updates[4].tracks == [0] and updates[time].tracks == []


def test_a_short_absence_does_not_split_an_event():
    assert run(live(), frames(8), lambda time: {} if 3 < time < 3.8 else lifter(time))[0].end > 5


@pytest.mark.parametrize(("absence", "x"), [(1.5, 0), (0, 1.5)])
def test_an_id_that_comes_back_late_or_somewhere_else_is_a_new_person(absence, x):
    def people(time):
        return {} if 4 < time < 4 + absence else {0: acting(time, (2, 20), x=x * (time > 4))}

    first, second = run(live(min_motion=0), frames(9), people)
    assert first.end == 4 and 4 < second.start < 4.1 + absence


def test_a_runner_stays_one_person():
    assert len(run(live(), frames(8, 10), lambda time: {0: acting(time, (2, 6), x=6 * time)})) == 1


@pytest.mark.parametrize("behind", [0, 0.1, 100])
def test_a_frame_out_of_order_is_ignored(behind):
    session, events = live(), []
    for time in frames(8):
        events += session.push(time, lifter(time)).events
        assert "not after" in session.push(time - behind, {0: STANDING + 1}).ignored[0]
    assert events == run(live(), frames(8), lifter)


def test_a_clock_that_is_set_back_ends_the_tracks_and_carries_on():
    events = run(live(), [100 + time for time in frames(4)] + frames(8), lambda time: lifter(time % 100))
    assert [round(event.end) for event in events] == [104, 5]


def test_one_wild_timestamp_does_not_stop_the_stream():
    assert len(run(live(), [0, 1e9, *frames(8)], lifter)) == 1


def test_people_may_be_pushed_one_at_a_time():
    session = live()
    updates = [session.push(time, {track: acting(time, (2, 5))}) for time in frames(8) for track in "ab"]
    assert [event.track for update in updates for event in update.events] == ["a", "b"]


@pytest.mark.parametrize(
    "bad",
    [
        lambda random: np.full((25, 3), np.nan),
        lambda random: random.normal(0, 1e8, (25, 3)),
        lambda random: np.where(random.random((25, 3)) < 0.2, np.inf, STANDING),
        lambda random: STANDING + np.float32([1e4, 0, 0]),
        lambda random: STANDING[:17],
        lambda random: [[1, 2], [3]],
        lambda random: "nobody",
    ],
)
def test_one_bad_track_never_disturbs_another(bad):
    def overflowing(clips):
        return np.where(np.stack(clips).max(axis=(1, 2, 3, 4))[:, None] > 1e3, np.nan, logits(clips))

    random = np.random.default_rng(0)
    events = run(live(overflowing), frames(8), lambda time: {"bad": bad(random), **lifter(time)})
    assert len(events) == 1 and events == run(live(), frames(8), lifter)


def test_a_stream_in_the_wrong_layout_is_an_error():
    with pytest.raises(
        InputError, match=r"track 3: expected \[25, 3\] numbers \(ntu-25; x, y, z\); got shape \[17, 3\]"
    ):
        live().push(0, {3: STANDING[:17]})


@pytest.mark.parametrize(("time", "people"), [(np.nan, {}), (1e15, {}), ("0", {}), (0, [STANDING])])
def test_a_bad_push_is_an_error(time, people):
    with pytest.raises(InputError, match="expected a"):
        live().push(time, people)


def test_tracks_past_the_limit_wait_for_room():
    session, row = live(max_tracks=2), {track: acting(0, x=x) for x, track in enumerate("abc")}
    update = session.push(0, row)
    assert update.tracks == ["a", "b"] and "max_tracks" in update.ignored["c"]
    del row["a"]
    session.push(0.6, row)
    assert session.push(1.2, row).tracks == ["b", "c"]


def test_a_bundle_scores_a_window_as_it_does_a_clip(bundle, model):
    clip = raw_clip(model.config, frames=61)[0]
    with edgegcn.load(bundle, "onnxruntime", check_input=False) as recognizer:
        session = recognizer.live(smoothing=0, min_motion=0)
        updates = [session.push(frame / 30, {0: pose}) for frame, pose in enumerate(clip)]
        np.testing.assert_allclose(updates[-1].scores, recognizer.predict([clip]).probabilities, atol=1e-4)


@pytest.mark.parametrize("pushes", [5_000, pytest.param(1_000_000, marks=pytest.mark.slow)])
def test_memory_stays_flat_as_tracks_come_and_go(pushes):
    session, poses = live(min_motion=0), [acting(0), acting(0, (0, 1))]
    events, marks = 0, []
    for push in range(pushes):
        newest = push // 40
        people = {f"person {track}": poses[push // 45 % 2] + track % 4 for track in range(newest - 2, newest + 1)}
        people[f"unsteady id {push}"] = STANDING + 9
        events += len(session.push(push / 30, people).events)
        if push in (pushes // 5, pushes - 1):
            gc.collect()
            marks.append((psutil.Process().memory_info().rss, sys.getallocatedblocks()))
    grown_bytes, grown_objects = np.subtract(marks[1], marks[0])
    print(f"{events} events; grew by {grown_bytes} bytes and {grown_objects} objects")
    assert events > pushes / 50
    assert grown_bytes < 8_000_000 and grown_objects < 3_000


def test_an_id_that_changes_in_place_continues_its_track():
    session = live()
    updates = {time: session.push(time, {"a" if time < 3 else "b": lifter(time)[0]}) for time in frames(8)}
    assert [event for update in updates.values() for event in update.events] == [
        replace(event, track="a") for event in run(live(), frames(8), lifter)
    ]
    assert (updates[4].tracks, updates[4].continued) == (["a"], {"b": "a"})


def test_a_new_id_somewhere_else_or_beside_the_old_one_is_somebody_else():
    def people(time):
        return (
            {1: STANDING}
            if time < 1
            else {2: acting(0, x=1)}
            if time < 1.5
            else {2: acting(0, x=1), 3: acting(0, x=1.1)}
        )

    session = live()
    assert [session.push(time, people(time)) for time in frames(1.6)][-1].tracks == [1, 2, 3]


def test_an_old_id_that_is_given_to_somebody_else_names_one_track_only():
    session = live()
    for time, people in enumerate([{1: STANDING}, {2: STANDING}, *[{2: STANDING, 1: acting(0, x=3)}] * 2]):
        update = session.push(time / 30, people)
    assert (sorted(update.tracks), update.continued) == ([1, 2], {})


def test_someone_who_cannot_be_judged_is_not_background(caplog):
    session, head = live(), STANDING * (np.arange(25) < 5)[:, None]
    update = [session.push(time, {"ann": head, "bo": STANDING}) for time in frames(2)][-1]
    assert update.doubts == {"ann": "hidden"} and update.scores.tolist() == [[0, 0, 0], [1, 0, 0]]
    assert len(caplog.messages) == 1 and "track 'ann' cannot be judged" in caplog.text
    assert not [session.push(2.1 + time, {"ann": STANDING}) for time in frames(2)][-1].doubts


def test_times_in_milliseconds_are_noticed(caplog):
    run(live(), [1000 * time for time in frames(1)], lifter)
    assert len(caplog.messages) == 1 and "milliseconds" in caplog.text


def test_a_track_that_has_never_been_upright_is_in_doubt_even_if_the_model_knows_lying_down(caplog):
    session = live(model=replace(manifest(), expectations=expectations(min_upright=-0.5)), min_motion=0)
    for frame, poses in enumerate(zip(falling(PERSON), tipped(PERSON, 1) + 5, strict=True)):
        update = session.push(frame / 10, dict(enumerate(poses)))
    assert update.doubts == {1: "axes"} and "unless the person is lying down" in caplog.text


def test_a_doubt_costs_a_track_none_of_its_events():
    def people(time):
        return {0: acting(time, (2, 4), (6, 8))}

    checked = replace(manifest(), expectations=expectations())
    doubted, trusted = (run(live(model=model), frames(10), people) for model in (checked, manifest()))
    assert [event.doubt for event in doubted] == ["joints"] * 2
    assert [(one.label, one.start, one.end) for one in doubted] == [(one.label, one.start, one.end) for one in trusted]
