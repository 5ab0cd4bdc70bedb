"""Any clip comes back from any format, and any damage gives a result or an `InputError`, never a crash."""

import contextlib
import copy
import json
import pickle

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from edgegcn import records
from edgegcn.data.clip_file import find_clips, read_clip
from edgegcn.data.clip_list import read_clip_list
from edgegcn.data.convert import without
from edgegcn.data.frames import read_frames
from edgegcn.data.labels import read_labels
from edgegcn.data.mapping import Declared, own_format
from edgegcn.data.source import Sample
from edgegcn.errors import InputError
from edgegcn.skeleton.clips import ClipFormat
from edgegcn.skeleton.layout import Layout, built_in, find_layout
from edgegcn.train.recipe import recipe_for
from edgegcn.train.settings import read_sections
from tests.data import writers
from tests.support.datasets import INFO

# NumPy warns of a damaged header, and of a signalling NaN that is then refused.
pytestmark = pytest.mark.filterwarnings("ignore", "error:overflow", "error:divide")
ARM = Layout("arm", {"a": "a", "b": "a", "c": "b"}, "a")
CHECKS = list(HealthCheck)


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, database=None, deadline=None, suppress_health_check=CHECKS)


def table(path, clip):
    header = ",".join(["frame,time,person", *(f"{axis}{joint}" for joint in range(clip.shape[2]) for axis in "xyc")])
    rows = [
        ",".join(map(str, [frame, frame / 25, person, *clip[person, frame].ravel()]))
        for frame in range(clip.shape[1])
        for person in range(len(clip))
    ]
    path.write_text("\n".join([header, *rows]))


def json_lines(path, clip):
    frames = [
        {"time": frame / 25, "people": [{"id": who, "keypoints": pose.tolist()} for who, pose in enumerate(poses)]}
        for frame, poses in enumerate(clip.swapaxes(0, 1))
    ]
    path.write_text("\n".join(map(json.dumps, frames)))


def openpose(path, clip):
    frames = [[{"pose_keypoints_2d": pose.ravel().tolist()} for pose in poses] for poses in clip.swapaxes(0, 1)]
    path.write_text(json.dumps([{"people": people} for people in frames]))


def annotations(path, clip):
    path.write_bytes(pickle.dumps([{"keypoint": clip[..., :2], "keypoint_score": clip[..., 2], "label": 0}]))


POSES = {
    "table.csv": table,
    "bare.txt": lambda path, clip: np.savetxt(path, clip[0].reshape(clip.shape[1], -1), "%.9g"),
    "live.jsonl": json_lines,
    "openpose.json": openpose,
    "alphapose.json": lambda path, clip: writers.alphapose(path, clip, tracked=True),
    "mmpose.json": lambda path, clip: writers.mmpose(path, clip, "mine", list(ARM.joints)),
    "kinetics.json": writers.kinetics,
    "nw-ucla.json": lambda path, clip: path.write_text(json.dumps({"skeletons": clip[0].tolist()})),
    "ntu.skeleton": writers.skeleton,
    "clip.npy": writers.npy,
    "batch.npy": lambda path, clip: writers.npy(path, clip.transpose(3, 1, 2, 0)[None]),
    "annotations.pkl": annotations,
}
OTHERS = {
    "layout.yaml": (
        "centre: a\njoints:\n  a: a\n  b: a\nspine: [a, b]\nmidpoints: {a: [a, b]}",
        lambda path: find_layout(str(path)).edges,
    ),
    "settings.yaml": (
        "training:\n  epochs: 3\n  learning_rate: 1e-3\n  live: false\nmodel: {widths: [8]}",
        lambda path: recipe_for("edge", INFO, False, **read_sections(path).get("training", {})),
    ),
    "recipe.yaml": ("targets: &t [cpu]\nbackends: *t\nengine_batch: 4", records.read_yaml),
    "list.csv": ('path,label,subject\nlist.csv,"fall",1\n.,sit,2', read_clip_list),
    "labels.txt": ('fall\n"sit"\n', lambda path: read_labels(path, 2)),
    "exclude.txt": ("fall/a.csv\nb,c", lambda path: without([Sample("b", None, 0, None)], path)),
    "actions.csv": ("file,label,start,end,track\nactions.csv,fall,1.5,3,1", read_clip_list),
}
WORDS = [*'\n\r\t ,;|"#-+.:[]{}&*!\\\0é²٣', "", "nan", "inf", "1e308", "-1e308", "1e999", "9" * 40, "9" * 5000, "null"]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 1 << 20),
        st.sampled_from([0, 1, 2, 9, 1 << 20]),
        st.sampled_from([word.encode() for word in WORDS]) | st.binary(max_size=2),
    ),
    min_size=1,
    max_size=3,
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=2) | st.just(10**400),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=1), inner, max_size=1),
    max_leaves=4,
)


def format_of(name):
    if known := {"ntu.skeleton": "ntu-25", "nw-ucla.json": "nw-ucla-20"}.get(name):
        return ClipFormat(built_in(known), 3, False, 8, 2, "resample")
    return ClipFormat(ARM, 2, True, 8, 2, "resample")


def sample(path):
    wanted = format_of(path.name)
    POSES[path.name](path, writers.people(2, 2, len(wanted.layout), wanted.dimensions, wanted.confidence))
    return path.read_bytes()


def read_every_way(path):
    """As stream, predict and convert do. Whatever comes out is finite, and of the model's shape."""
    wanted = format_of(path.name)
    shape, declared = (len(wanted.layout), wanted.channels), Declared(wanted.layout)
    with contextlib.suppress(InputError):
        for time, people in read_frames(path, wanted, declared, None, 30):
            assert np.isfinite(time) and all(one.shape == shape and np.isfinite(one).all() for one in people.values())
    with contextlib.suppress(InputError):
        for clip in find_clips([path]):
            found = read_clip(clip, wanted, declared)
            assert found.shape[2:] == shape and np.isfinite(found).all()
            own_format(clip.read(), Declared())


def edited(content, edits):
    for at, removed, inserted in edits:
        at = at * 7919 % (len(content) + 1)
        content = content[:at] + inserted + content[at + removed :]
    return content


@pytest.mark.parametrize("name", POSES)
@seeded(10)
@given(st.data())
def test_any_clip_comes_back(tmp_path, name, data):
    wanted = format_of(name)
    shape = 1, data.draw(st.integers(1, 4)), len(wanted.layout), 3
    clip = data.draw(arrays(np.float32, shape, elements=st.integers(-4000, 4000).map(lambda half: half / 2 + 0.25)))
    if wanted.confidence:
        clip[..., 2] = abs(clip[..., 2])
    POSES[name](tmp_path / name, clip)
    found = read_frames(tmp_path / name, wanted, Declared(wanted.layout), None, 30)
    np.testing.assert_array_equal([list(people.values()) for _, people in found], clip.swapaxes(0, 1))


@pytest.mark.parametrize("name", POSES)
@seeded(40)
@given(EDITS)
def test_any_damage_to_a_pose_file(tmp_path, name, edits):
    (tmp_path / name).write_bytes(edited(sample(tmp_path / name), edits))
    read_every_way(tmp_path / name)


@pytest.mark.parametrize("name", OTHERS)
@seeded(40)
@given(EDITS)
def test_any_damage_to_a_list_or_settings(tmp_path, name, edits):
    text, read = OTHERS[name]
    (tmp_path / name).write_bytes(edited(text.encode(), edits))
    with contextlib.suppress(InputError):
        read(tmp_path / name)


@pytest.mark.parametrize("name", [name for name in POSES if ".json" in name])
@seeded(40)
@given(st.lists(st.integers(0, 99), min_size=1, max_size=7), VALUES)
def test_any_value_in_any_place_of_the_json(tmp_path, name, route, value):
    lines = [json.loads(line) for line in sample(tmp_path / name).splitlines()]
    child = lines
    for step in route:
        if isinstance(child, dict | list) and child:
            parent, key = child, list(child)[step % len(child)] if isinstance(child, dict) else step % len(child)
            child = parent[key]
    parent[key] = copy.deepcopy(value)
    (tmp_path / name).write_text("\n".join(map(json.dumps, lines)))
    read_every_way(tmp_path / name)
