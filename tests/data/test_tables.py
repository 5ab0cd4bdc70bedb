import re

import numpy as np
import pytest

from edgegcn.data.clip_file import single
from edgegcn.errors import InputError
from edgegcn.skeleton.layout import Layout
from tests.data import writers

ARM = Layout("arm", {"left_elbow": "left_elbow", "left_wrist": "left_elbow"}, "left_elbow")
CLIP = np.float32([[[[0.5, -1.25], [2, 3.5]], [[0.75, 1], [2.5, 4]]]])
SAME_CLIP = {
    "commas": "0.5,-1.25,2,3.5\n0.75,1,2.5,4\n",
    "spaces": "  0.5 -1.25   2 3.5\n 0.75  1    2.5 4",
    "tabs and decimal commas": "0,5\t-1,25\t2\t3,5\n0,75\t1\t2,5\t4\n",
    "semicolons and decimal commas": "0,5;-1,25;2;3,5\n0,75;1;2,5;4\n",
    "spaces and decimal commas": "0,5 -1,25 2 3,5\n0,75 1 2,5 4\n",
    "quoted decimal commas": '"0,5","-1,25",2,"3,5"\n"0,75",1,"2,5",4\n',
    "BOM, CRLF and empty rows": "\ufeff0.5,-1.25,2,3.5\r\n\r\n,,,\r\n0.75,1,2.5,4\r\n\r\n",
    "trailing separators": "0.5, -1.25, 2, 3.5,\n0.75, 1, 2.5, 4,\n",
    "exponents and comments": "# take 2\n5e-1,\N{MINUS SIGN}1.25E0,+2,3.5\n.75,1.,2.5,4\n",
    "titles": "Session 12, Zoë\n\nrecorded,2026\nx0,y0,x1,y1\n0.5,-1.25,2,3.5\n0.75,1,2.5,4\n",
    "many titles": "one\ntwo\nthree\nfour\nfive\n0.5;-1.25;2;3.5\n0.75;1;2.5;4\n",
    "pandas": ",0,1,2,3\n0,0.5,-1.25,2,3.5\n1,0.75,1,2.5,4\n",
    "pandas without its index": "0,1,2,3\n0.5,-1.25,2,3.5\n0.75,1,2.5,4\n",
    "an index without a header": "1,0.5,-1.25,2,3.5\n2,0.75,1,2.5,4\n",
    "times": "Time (s),a,b,c,d\n0.03,0.5,-1.25,2,3.5\n0.07,0.75,1,2.5,4\n",
    "bare axes": "x,y,x,y\n0.5,-1.25,2,3.5\n0.75,1,2.5,4\n",
    "columns by axis": "X0,X1,Y0,Y1\n0.5,2,-1.25,3.5\n0.75,2.5,1,4\n",
    "columns by name": "WristLeft.X,WristLeft.Y,note,LEFT_ELBOW_X,LEFT_ELBOW_Y\n2,3.5,ok,0.5,-1.25\n2.5,4,ok,0.75,1\n",
    "merged cells above the axes": "Take 2\nFrame,LWrist,,LElbow,,Note\n,X (m),Y (m),X (m),Y (m)\n"
    "7,2,3.5,0.5,-1.25,a\n8,2.5,4,0.75,1,b\n",
    "DeepLabCut's three rows": "scorer,net,net,net,net,net,net\nbodyparts,LWrist,LWrist,LWrist,LElbow,LElbow,LElbow\n"
    "coords,x,y,likelihood,x,y,likelihood\n0,2,3.5,1,0.5,-1.25,1\n1,2.5,4,1,0.75,1,1\n",
    "a query's own header": "Column1,Column2,Column3,Column4\nx,y,x,y\n0.5,-1.25,2,3.5\n0.75,1,2.5,4\n",
    "a title of several cells": "Take 2,,,Ann\nx,y,x,y\n0.5,-1.25,2,3.5\n0.75,1,2.5,4\n",
    "a last column that is often empty": "x0,y0,x1,y1,note\n0.5,-1.25,2,3.5,\n0.75,1,2.5,4,late\n",
    "NumPy's header": "# y0,x0,y1,x1\n-1.25,0.5,3.5,2\n1,0.75,4,2.5\n",
    "several counters and a label": "frame,time,a,b,c,d,label\n7,.1,0.5,-1.25,2,3.5,fall\n9,.2,0.75,1,2.5,4,fall\n",
    "the length on every line": "frames,x0,y0,x1,y1\n2,0.5,-1.25,2,3.5\n2,0.75,1,2.5,4\n",
    "clock times": "time,x0,y0,x1,y1\n10:00:01,0.5,-1.25,2,3.5\n10:00:02,0.75,1,2.5,4\n",
    "confidence that is not wanted": "x0,y0,v0,x1,y1,v1\n0.5,-1.25,1,2,3.5,1\n0.75,1,.5,2.5,4,.5\n",
    "more joints": "LWrist_x,LWrist_y,Nose_x,Nose_y,LElbow_x,LElbow_y\n2,3.5,9,9,0.5,-1.25\n2.5,4,9,9,0.75,1\n",
    "units below the header": "x0,y0,x1,y1\nm,m,m,m\n0.5,-1.25,2,3.5\n0.75,1,2.5,4\n",
    "a padded title and a total": "Report,,,,\nlabel,x0,y0,x1,y1\na,0.5,-1.25,2,3.5\na,0.75,1,2.5,4\nTotal,1,0,4,7\n",
    "a box": "box_x,box_y,score,x0,y0,x1,y1\n9,9,1,0.5,-1.25,2,3.5\n9,9,1,0.75,1,2.5,4\n",
}


def read(tmp_path, content, **model):
    path = tmp_path / "clip.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return writers.read(path, ARM, 2, **model)


@pytest.mark.parametrize("form", SAME_CLIP)
def test_text_as_people_save_it(tmp_path, form):
    np.testing.assert_array_equal(read(tmp_path, SAME_CLIP[form]), CLIP)


def test_a_title_in_another_encoding_costs_nothing(tmp_path):
    np.testing.assert_array_equal(read(tmp_path, SAME_CLIP["titles"].encode("cp1252")), CLIP)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("x0,y0,x1,y1\n", "no line of numbers"),
        ("5,2,3\n5,2,3\n", "expected 4 values a line: 2 joints (arm) of 2 channels; got 3 values"),
        ("7,5,2,3,4\n3,5,2,3,4\n", "got 5"),
        ("frame,a,b,c\n0,5,2,3\n1,5,2,3\n", "got 3 values"),
        ("5,2,3,4\n\n5,2,3\n", "line 3 has 3 values, but line 1 has 4"),
        ("5,2,oops,4\n5,2,3,4\n", "line 1, column 3: expected a number, got 'oops'"),
        ("5,2,3,4\n5,,3,4\n", "line 2, column 2: expected a number"),
        ("5,2,3,4\n5,2,inf,4\n", "line 2, column 3 is inf"),
        ("x0,y0,z0,x1,y1,z1\n5,2,3,4,5,6\n", "expected 2D keypoints, but the file's are 3D"),
        ("left_wrist_x,left_wrist_y,knee_x,knee_y\n5,2,3,4\n", "lacks left_elbow"),
        ("x0,y0,c0,x1,y1\n5,2,1,4,5\n", "no confidence for the joint in column 4"),
        ("x0,y0,x1,y1\n5,2,3,4\n5,2\n", "line 3 has 2 values"),
        ("x0,y0,x1,y1\n5,2,3,4\n5,2,3,\n", "line 3, column 4: expected a number"),
        ("frame,x0,y0,x1,y1\n1,5,2,3,4\n0,5,2,3,4\n", "line 3, column 1: the frame number goes back"),
        ("person,x0,y0,x1,y1\n1,5,2,3,4\n2,5,2,3,4\n", "expected a frame or time column"),
        ("#DIV/0!,2,3,4\n5,2,3,4\n", "line 1, column 1: expected a number, got '#DIV/0!'"),
        ("1,500;2;3;4\n2,250;2;3;4\n", "may mark decimals or thousands"),
        ("1,5;2.5;3;4\n", "mix points"),
        ("5,2,3,4\n".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_bad_text_is_named_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"clip.csv: .*{re.escape(message)}"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    "header",
    [
        "x0,y0,c0,x1,y1,c1",
        "x,y,score,x,y,score",
        "x,y,conf,x.1,y.1,conf.1",
        "p0_x,p0_y,p0_visibility,p1_x,p1_y,p1_visibility",
        "LeftElbowX,LeftElbowY,LeftElbowConfidence,LeftWristX,LeftWristY,LeftWristConfidence",
        "",
    ],
)
def test_confidence_is_a_channel_and_zero_marks_a_missing_joint(tmp_path, header):
    clip = read(tmp_path, f"{header}\n5,2,0.5,3,4,0\n6,7,1,8,9,0.25\n", confidence=True)
    assert clip.tolist() == [[[[5, 2, 0.5], [0, 0, 0]], [[6, 7, 1], [8, 9, 0.25]]]]


@pytest.mark.parametrize("row", ['"1,205.5","2,000",3,4.5', "1.205,5;2.000;3;4,5", "1\xa0205,5;2\xa0000;3;4,5"])
def test_thousands_marks_that_can_be_nothing_else(tmp_path, row):
    assert read(tmp_path, row).ravel().tolist() == [1205.5, 2000, 3, 4.5]


def test_empty_cells_are_a_missing_joint_or_an_empty_frame(tmp_path):
    clip = read(tmp_path, "frame,x0,y0,x1,y1\n0,,,,\n1,5,2,,\n2,,,,\n3,,,3,4\n4,,,,\n")
    assert clip.reshape(5, 4).tolist() == [[0, 0, 0, 0], [5, 2, 0, 0], [0, 0, 0, 0], [0, 0, 3, 4], [0, 0, 0, 0]]
    assert read(tmp_path, "x0,y0,c0,x1,y1,c1\n,,0,3,4,1\n").ravel().tolist() == [0, 0, 3, 4]
    assert read(tmp_path, "0,,,,\n1,5,2,3,4\n").reshape(2, 4).tolist() == [[0, 0, 0, 0], [5, 2, 3, 4]]


@pytest.mark.parametrize("person", ["track_id", "ID", "Person"])
def test_a_line_a_person_keeps_ids_and_times(tmp_path, person):
    text = f"frame,time_ms,{person},x0,y0,x1,y1\n4,0,7,1,1,5,5\n4,0,9,21,1,22,2\n6,50,9,21,2,22,3\n6,50,7,1,2,5,6\n"
    assert read(tmp_path, text).reshape(2, 8).tolist() == [[1, 1, 5, 5, 1, 2, 5, 6], [21, 1, 22, 2, 21, 2, 22, 3]]
    recording = single(tmp_path / "clip.csv").read()
    assert (recording.tracks.tolist(), recording.numbers.tolist(), recording.rate) == ([0, 1, 1, 0], [4, 6], 20)


def test_a_time_of_unknown_unit_gives_no_frame_rate(tmp_path):
    read(tmp_path, "timestamp,x0,y0,x1,y1\n0,5,2,3,4\n33,5,2,3,4\n")
    assert single(tmp_path / "clip.csv").read().rate is None


@pytest.mark.parametrize("header", ["", "x0,y0,x1,y1\n"])
@pytest.mark.parametrize("lost", ["", "NaN", "nan", "null", "None", "#N/A", "NA"])
def test_a_lost_joint_in_any_spelling(tmp_path, header, lost):
    clip = read(tmp_path, f"{header}{lost},{lost},3,4\n5,2,3,4\n5,2,{lost},{lost}\n")
    assert clip.reshape(3, 4).tolist() == [[0, 0, 3, 4], [5, 2, 3, 4], [5, 2, 0, 0]]


@pytest.mark.parametrize(
    "header",
    ["x0_coord,y0_coord,v0,x1_coord,y1_coord,v1", "LElbow_x,LElbow_y,conf_0,LWrist_x,LWrist_y,conf_1"],
)
def test_a_confidence_that_is_named_unlike_its_joint(tmp_path, header):
    assert read(tmp_path, f"{header}\n5,2,0.5,3,4,0.25\n", confidence=True).ravel().tolist() == [5, 2, 0.5, 3, 4, 0.25]


@pytest.mark.parametrize(
    ("name", "times"),
    [
        *((name, (0, 0.05)) for name in ("frame_time", "elapsed", "ts", "VideoTime")),
        ("elapsed_ms", (0, 50)),
        ("timestamp_usec", (0, 50_000)),
        ("ts", (1_700_000_000_000, 1_700_000_000_050)),
    ],
)
def test_a_time_column_by_any_name_and_the_ignored_ones_are_named(tmp_path, name, times):
    read(tmp_path, f"inference_time,{name},x0,y0,x1,y1,angle\n0.3,{times[0]},5,2,3,4,9\n0.2,{times[1]},5,2,3,5,9\n")
    recording = single(tmp_path / "clip.csv").read()
    assert recording.rate == pytest.approx(20, 1e-4)
    assert recording.notes == ("ignored the columns inference_time, angle",)
