"""Untrimmed recordings with a table of their actions, and which clips go to which split."""

import numpy as np
import pytest

from tests.data import writers
from tests.data.writers import people

WALK = people(1, 50, 21, 2)
TABLE = "file,label,start,end,subject\na.npy,sit,0.5,1.4,ann\nb.npy,sit,0,1,bo\na.npy,Sit,3,4.9,ann\nc.npy,,,,bo\n"


@pytest.fixture
def table(tmp_path):
    for name in "abc":
        writers.npy(tmp_path / f"{name}.npy", WALK)

    def save(text):
        (tmp_path / "actions.csv").write_text(text)
        return tmp_path / "actions.csv"

    return save


def test_intervals_become_clips_and_recordings_stay_whole(convert, table):
    dataset, _ = convert(table(TABLE), "--fps", 10, "--test-subjects", "bo")
    clips, recordings = dataset.info.clips, dataset.info.recordings
    assert [(one.recording, one.split, one.frames) for one in clips] == [
        (0, "train", 10),
        (0, "train", 20),
        (1, "test", 11),
    ]
    np.testing.assert_array_equal(dataset.keypoints(0), WALK[:, 5:15])
    assert [(one.name, len(one.intervals)) for one in recordings] == [("a.npy", 2), ("b.npy", 1), ("c.npy", 0)]
    assert vars(recordings[0].intervals[1]) == {"label": 0, "start": 3, "end": 4.9, "persons": (0,)}
    times, keypoints = dataset.recording(2)
    np.testing.assert_array_equal(times, np.arange(50) / 10)
    np.testing.assert_array_equal(keypoints, WALK)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Start (ms),End (ms)", "500,1400"),
        ("start_frame,end_frame", "5,14"),
        ("onset,offset", "0:00.5,00:00:01.4"),
        ("StartTime,EndTime", "0.5,1.4"),
    ],
)
def test_an_interval_in_any_unit(convert, table, header, cells):
    dataset, _ = convert(table(f"path,label,{header}\na.npy,sit,{cells}"), "--fps", 10)
    np.testing.assert_array_equal(dataset.keypoints(0), WALK[:, 5:15])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("3,4.9", "30,49", "line 4: sit from 30 to 49 lies outside a.npy, which runs from 0 to 4.9"),
        ("3,4.9", "0,49", "for frames, name the columns start_frame"),
        ("3,4.9", "3.01,3.02", "line 4: nobody is seen"),
        ("subject", "track", "line 2: a.npy has no track 'ann'"),
        ("subject", "split", "expected the split train"),
    ],
)
def test_an_interval_is_checked_against_its_recording(refusal, table, old, new, message):
    assert message in refusal(table(TABLE.replace(old, new)), "--fps", 10)


def test_a_recording_without_times_needs_its_rate(refusal, table):
    assert "it has no times: pass --fps" in refusal(table(TABLE))


def test_overlaps_are_named_and_a_track_picks_its_person(convert, table, tmp_path):
    pair = people(2, 20, 17, 2, True)
    writers.alphapose(tmp_path / "two.json", pair, tracked=True)
    rows = "two.json,sit,0,1,2\ntwo.json,wave,0,1,1\ntwo.json,wave,0.8,1.5,2"
    dataset, notes = convert(table(f"file,label,start,end,track\n{rows}"), "--fps", 10)
    np.testing.assert_array_equal(dataset.keypoints(0), pair[1:, :11])
    assert [one.persons for one in dataset.info.recordings[0].intervals] == [(1,), (0,), (1,)]
    assert "lines 2 and 4 overlap" in notes and notes.count("overlap in") == 1


def test_a_recording_is_never_on_both_sides(convert, table):
    rows = [f"{name}.npy,sit,{start},{start + 1}" for name in "abc" for start in (0, 2)]
    info = convert(table("\n".join(["file,label,start,end", *rows])), "--fps", 10)[0].info
    assert sorted(one.split for one in info.recordings) == ["test", "train", "train"]
    assert all(clip.split == info.recordings[clip.recording].split for clip in info.clips)


@pytest.mark.parametrize("options", [(), ("--subject-pattern", r"s\d+")])
def test_a_rare_class_is_in_both_splits_or_is_named(convert, tmp_path, options):
    for label, subjects in (("walk", range(12)), ("fall", (3, 4)), ("trip", (5,))):
        for subject in subjects:
            writers.npy(tmp_path / "clips" / label / f"s{subject}.npy", people(1, 2, 21, 2, seed=subject))
    dataset, notes = convert(tmp_path / "clips", *options)
    assert sorted(clip.split for clip in dataset.info.clips if clip.name.startswith("fall")) == ["test", "train"]
    assert "no test clip and cannot be tested: 'trip' (1)\n" in notes
