"""Files that were once misread in silence, or refused though they are plain. tests/data has the commoner forms."""

import json

import pytest

from edgegcn import records
from edgegcn.data.clip_file import single
from edgegcn.data.clip_list import read_clip_list
from edgegcn.data.convert import without
from edgegcn.data.frames import read_frames
from edgegcn.data.labels import read_labels
from edgegcn.data.mapping import Declared
from edgegcn.data.source import Sample
from edgegcn.errors import InputError
from edgegcn.skeleton.clips import PoseFormat
from tests.cpp.idle_bundle import FORMAT

HEADER = "x0;y0;x1;y1;x2;y2"
ARM = PoseFormat(FORMAT.layout, 2, False)


@pytest.fixture
def saved(tmp_path):
    def save(text, name="a.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def frames(path):
    return list(read_frames(path, ARM, Declared(), None, 30))


@pytest.mark.parametrize("large", ["1,205.5", "1.205,5", "1\xa0205,5"])
def test_rows_full_of_thousands_are_not_titles(saved, large):
    text = f"{HEADER}\n{';'.join([large] * 6)}\n1;2;3;4;5;6\n1;2;3;4;5;6"
    assert single(saved(text)).read().poses[:, 0, 0].tolist() == [1205.5, 1, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("987;5;6;7;8;9\n1.205;5;6;7;8;9", r"point in '1\.205' at line 2, column 1 may mark decimals or thousands"),
        (f"frame;id;{HEADER}\n999;1;1;2;3;4;5;6\n1.000;1;1;2;3;4;5;6", "may mark decimals or thousands"),
        (f"time;{HEADER}\nn/a;1;2;3;4;5;6\n0.1;1;2;3;4;5;6\n0.2;1;2;3;4;5;6", "line 2, column 1: expected a number"),
        (f"time;{HEADER}\n0.2;1;2;3;4;5;6\n0.1;1;2;3;4;5;6\n0;1;2;3;4;5;6", "run backwards"),
    ],
)
def test_an_ambiguous_table_is_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        single(saved(text)).read()


@pytest.mark.parametrize("text", ["987;1.205\n987;1.25", "987.000;1.205\n987.000;1.250", "987,1.205\n987,1.250"])
def test_a_point_that_can_only_mark_decimals(saved, text):
    assert single(saved(text)).read().poses.tolist() == [[987, 1.205], [987, 1.25]]


@pytest.mark.parametrize("by_person", [False, True])
@pytest.mark.parametrize(
    ("column", "names"), [("frame", ["9.jpg", "10.jpg", "11.jpg"]), ("time", ["0:09.25", "0:09.5", "0:10"])]
)
def test_frames_with_names_keep_their_order(saved, by_person, column, names):
    rows = [(person, frame) for frame in range(3) for person in (1, 2)]
    lines = [
        f"{names[frame]};{person};{frame + 1};2;3;4;5;6" for person, frame in (sorted(rows) if by_person else rows)
    ]
    found = frames(saved("\n".join([f"{column};person;{HEADER}", *lines])))
    assert [people[2][0, 0] for _, people in found] == [1, 2, 3]


def test_a_person_is_one_in_any_spelling(saved):
    lines = [f"{frame};{name};1;2;3;4;5;6" for frame, name in enumerate(["Zoé", "Zoé", "ZOE\u0301"])]
    assert [list(people) for _, people in frames(saved("\n".join([f"frame;person;{HEADER}", *lines])))] == [["Zoé"]] * 3


@pytest.mark.parametrize(("times", "reason"), [(("0", "40"), "unit of column 1"), (("0 ms", "40 ms"), "no plain")])
def test_a_stream_says_when_it_cannot_use_the_times(saved, caplog, times, reason):
    found = frames(saved("\n".join([f"time;{HEADER}", *(f"{time};1;2;3;4;5;6" for time in times)])))
    assert [time for time, _ in found] == [0, 1 / 30] and reason in caplog.text and "taking 30 fps" in caplog.text


def test_a_first_line_without_a_time_does_not_cost_the_stream(saved):
    lines = [json.dumps({"time": time, "people": [{"keypoints": [1, 2, 3, 4, 5, 6]}]}) for time in (None, 0.5, 1)]
    assert [time for time, _ in frames(saved("\n".join(lines), "a.jsonl"))] == [0, 0.5, 1]


@pytest.mark.parametrize("text", ['fall\n"sit, slowly"', '"fall"\r\n"sit, slowly"\r\n', "fall;;\n;;\nsit, slowly;;"])
def test_labels_from_a_spreadsheet(saved, text):
    assert read_labels(saved(text), 2) == ("fall", "sit, slowly")


@pytest.mark.parametrize(("text", "message"), [("0,fall\n1,sit", "one column"), ("fall\nFall", "'fall' twice")])
def test_labels_that_are_not_one_name_a_line(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_labels(saved(text), 2)


@pytest.mark.parametrize(
    "line",
    [
        '"fall/été.csv"',
        "été.csv;;",
        "Fall\\ÉTÉ.CSV",
        "e\u0301te\u0301",
        "./fall/été.csv",
        "/my/clips/fall/été.csv,blurred",
    ],
)
def test_an_excluded_clip_in_any_spelling(saved, line):
    samples = [Sample(name, None, 0, None) for name in ("fall/été.csv", "fall/hiver.csv")]
    assert without(samples, saved(f"To leave out\n{line}\nsit/hiver.csv")) == samples[1:]


def test_an_actions_times_with_a_comma(saved):
    (action,) = read_clip_list(saved("file;label;start;end\na.csv;fall;1,200;1,203"))[0].actions
    assert (action.start, action.end) == (1.2, 1.203)
    with pytest.raises(InputError, match="line 2: the comma in '1,200' may mark decimals or thousands"):
        read_clip_list(saved('file,label,start,end\na.csv,fall,"1,200","1,203"'))


def test_settings_mean_what_they_say(saved):
    text = "a: &same {epochs: 010, seed: 09, batch: 1_000}\nb: {<<: *same, epochs: 1:30}"
    expected = {"epochs": 10, "seed": 9, "batch": 1000}
    assert records.read_yaml(saved(text)) == {"a": expected, "b": expected | {"epochs": "1:30"}}
    for text, message in (
        ("model: {}\ntraining: {}\nmodel: {}", "line 3: model is listed twice"),
        ("a: 2024-13-01", ""),
    ):
        with pytest.raises(InputError, match=f"a.csv: {message}"):
            records.read_yaml(saved(text))
