"""Input that is unlike a model's training, on a stand-in for the network that is sure of everything."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import edgegcn
from edgegcn.runtime.live.follow import follow
from edgegcn.runtime.options import InputOptions
from edgegcn.runtime.recognizer import from_function
from tests.support.bodies import PERSON, expectations, falling, tipped, z_up
from tests.support.live import manifest

NO_LEGS = PERSON * np.float32([not 13 <= joint <= 19 or joint == 16 for joint in range(25)])[:, None]
UPSIDE_DOWN = PERSON * np.float32([1, -1, 1])


def recognizer(limits=None, persons=1, **options):
    model = manifest()
    model = replace(model, clip=replace(model.clip, persons=persons), expectations=expectations(**limits or {}))
    return from_function(model, lambda clips: np.float32([[0, 9, 1]] * len(clips)), InputOptions(**options))


def pushes(*tracks):
    return [(frame / 10, dict(enumerate(poses))) for frame, poses in enumerate(zip(*tracks, strict=True))]


@pytest.mark.parametrize(
    ("clip", "doubt", "advice"),
    [
        (PERSON * 3.3, "size", "multiply it by about 0.3"),
        (UPSIDE_DOWN, "axes", "nearest -y, and in training it was +y"),
        (NO_LEGS * np.float32([1, -1, 1]), "axes", "--axes=x,-y,-z"),
        (z_up(PERSON), "axes", "--axes=x,z,-y"),
        (PERSON * np.float32([-1, 1, 1]), "mirrored", "flip one axis"),
        (np.roll(PERSON, 1, axis=1), "joints", "the joints of ntu-25"),
        (PERSON * 1000, "units", "multiply it by about 0.001"),
    ],
)
def test_an_odd_clip_is_marked_logged_and_unsure_and_the_batch_is_kept(caplog, clip, doubt, advice):
    result = recognizer().predict([PERSON, clip])
    assert result.doubts == [None, doubt] and result.labels == ["lift", "lift"]
    assert result.probabilities[0].max() > 0.99 and result.probabilities[1].max() < 0.41
    assert result.probabilities[1].argsort().tolist() == [0, 2, 1] and result.probabilities[1].sum() == pytest.approx(1)
    (message,) = caplog.messages
    assert message.startswith("clip 1 is in doubt") and advice in message


def test_what_people_really_do_is_not_doubted(caplog):
    glitch, turned = np.concatenate([1000 * PERSON[:1], PERSON]), PERSON * np.float32([-1, 1, -1])
    clips = [falling(PERSON), falling(PERSON)[::-1], 0.6 * PERSON, PERSON + 50, turned, NO_LEGS, glitch, PERSON[:1]]
    assert recognizer().predict(clips).doubts == [None] * len(clips) and not caplog.messages


@pytest.mark.parametrize("factor", [1000, 100, 1 / 500])
def test_other_units_throughout_are_an_error_whose_advice_works(factor):
    for call in (lambda clip: recognizer().predict([clip] * 2), recognizer().fit):
        with pytest.raises(edgegcn.InputError, match="multiply it by about") as refusal:
            call(PERSON * factor)
    scale = float(str(refusal.value).split("about ")[1].split()[0])
    assert scale * factor == pytest.approx(1, rel=0.05)
    assert recognizer(scale=scale).predict([PERSON * factor]).doubts == [None]


@pytest.mark.parametrize("up", range(3))
@pytest.mark.parametrize("sign", [1, -1])
def test_the_advised_axes_turn_the_body_upright_and_never_mirror_it(caplog, up, sign):
    turn = np.roll(np.eye(3, dtype=np.float32), up - 1, axis=1) * np.float32([1, sign, sign])[:, None]
    if recognizer().predict([PERSON @ turn]).doubts == [None]:
        assert (up, sign) == (1, 1)
    else:
        axes = caplog.text.partition("--axes=")[2].partition(")")[0]
        assert recognizer(axes=axes).predict([PERSON @ turn]).doubts == [None]


def test_a_clip_of_many_actions_is_in_doubt_and_points_to_stream(caplog):
    padded = np.concatenate([PERSON, np.zeros_like(PERSON).repeat(30, axis=0)])
    many = np.tile(PERSON, (30, 1, 1))  # The model's actions take 60 frames.
    result = recognizer().predict([many[:480], many[:481], padded])
    assert result.doubts == [None, "length", None] and result.probabilities[1].max() < 0.41
    assert "clip 1 is in doubt: it has 481 frames" in caplog.text and "`edgegcn stream`" in caplog.text
    assert recognizer({"max_frames": 1200}).predict([many]).doubts == [None]
    assert recognizer(check_input=False).predict([many]).doubts == [None]


def test_later_clips_keep_their_names_and_are_not_refused_for_their_units(caplog):
    result = recognizer().predict([PERSON] * 1024 + [PERSON * 1000], "file {}".format)
    assert result.doubts[-1] == "units" and caplog.messages[0].startswith("file 1024 is in doubt")


def test_axes_come_before_the_scale():
    fitted = recognizer(axes="X, z, -y", scale=[1, 2, 4]).fit(z_up(PERSON / np.float32([1, 2, 4])))
    np.testing.assert_array_equal(fitted, recognizer().fit(PERSON))


@pytest.mark.parametrize(
    "option", [{"axes": "x,y"}, {"axes": "x,x,z"}, {"scale": 0}, {"scale": np.nan}, {"scale": [1, 2]}, {"scale": "2"}]
)
def test_a_bad_conversion_is_refused(option):
    with pytest.raises(edgegcn.InputError, match=f"expected (a )?{next(iter(option))}"):
        recognizer(**option)


def test_the_check_can_be_switched_off(caplog):
    result = recognizer(check_input=False).predict([PERSON * 1000, UPSIDE_DOWN])
    assert result.doubts == [None, None] and result.probabilities.max(axis=1).min() > 0.99 and not caplog.messages


def test_a_model_that_knows_lying_down_keeps_its_confidence_and_speaks_if_most_people_lie(caplog):
    detector, lying = recognizer({"min_upright": -0.5}), tipped(PERSON, 1)
    assert detector.predict([lying, PERSON]).probabilities.max(axis=1).min() > 0.99 and not caplog.messages
    assert detector.predict([PERSON, lying, lying, UPSIDE_DOWN]).doubts == [None] * 3 + ["axes"]
    assert [message.split(":")[0] for message in caplog.messages] == ["clip 1 may be lying down", "clip 3 is in doubt"]


def test_a_person_in_a_slot_that_training_left_empty():
    pair = np.stack([PERSON, PERSON + 1])
    assert recognizer({"persons": 1}, persons=2).predict([pair, pair[0]]).doubts == ["persons", None]


def test_a_root_at_the_origin_is_seen_and_a_missing_one_is_not():
    relative, missing = PERSON - PERSON[:, :1], PERSON * np.float32(np.arange(25) > 0)[:, None]
    fitted = recognizer().fit(relative)
    assert fitted.any(axis=3).all() and abs(fitted[0, :, 0]).max() < 1e-5 and not relative[:, 0].any()
    assert not recognizer().fit(missing)[0, :, 0].any()
    assert not recognizer({"root": None}).fit(relative)[0, :, 0].any()


def test_many_threads_get_their_own_results_and_the_log_is_not_flooded(caplog):
    shared = recognizer()
    with ThreadPoolExecutor(32) as threads:
        found = threads.map(lambda at: shared.predict([(PERSON, UPSIDE_DOWN)[at % 2]]).doubts[0], range(2000))
        assert list(found) == [None, "axes"] * 1000
    assert len(caplog.messages) == 4 and "(1000 like it so far)" in caplog.text


def test_live_a_doubted_track_keeps_its_events_and_loses_its_confidence(caplog):
    live = recognizer().live()
    update = [live.push(*push) for push in pushes(PERSON, UPSIDE_DOWN, PERSON * 1000)][-1]
    assert update.doubts == {1: "axes", 2: "units"} and update.labels == ["lift", "lift", None]
    assert update.scores.max(axis=1).round(1).tolist() == [1, 0.4, 0]
    sound, doubted = live.finish().events
    assert (sound.doubt, doubted.doubt) == (None, "axes") and doubted.confidence < 0.41 < 0.99 < sound.confidence
    assert "track 1 is in doubt" in caplog.text and "track 2 is in doubt" in caplog.text


def test_live_someone_who_falls_and_stays_down_is_never_doubted_but_their_slot_is_checked_again(caplog):
    live, down = recognizer().live(), tipped(PERSON, 1)
    for push in pushes(np.concatenate([falling(PERSON), down, down])):
        assert not live.push(*push).doubts
    assert [event.confidence > 0.99 for event in live.finish().events] == [True] and not caplog.messages
    assert [live.push(*push) for push in pushes(UPSIDE_DOWN)][-1].doubts == {0: "axes"}


def test_a_whole_recording_in_other_units_ends_in_an_error_but_one_such_track_does_not():
    with pytest.raises(edgegcn.InputError, match=r"multiply it by about 0\.001"):
        list(follow(recognizer().live(), pushes(PERSON * 1000)))
    assert list(follow(recognizer().live(), pushes(PERSON * 1000, PERSON)))
    assert list(follow(recognizer(scale=0.001).live(), pushes(PERSON * 1000)))
