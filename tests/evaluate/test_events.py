import json
import re

import numpy as np
import pytest

from edgegcn.evaluate.events import Span, Untrimmed, match, overlaps, score_events
from edgegcn.evaluate.untrimmed import degraded
from edgegcn.models.model_file import save_model
from tests.support import live
from tests.support.datasets import store
from tests.support.live import FOOT, HAND, acting, frames
from tests.support.samples import raw_clip

TABLE = "file,label,start,end\nwalk in.npy,lift,2,4\nwalk in.npy,kick,6.5,8\nstill.npy,,,\n"


def test_each_kind_of_mistake_is_counted():
    """A hit, a second event for that action, a wrong label, an alarm in a pause, and a miss."""
    seen = [(time, {0: acting(time, (2, 4), (5.5, 6.5), (9, 11), (14, 16))}) for time in frames(20, 10)]
    actions = [Span(0, "lift", 2, 7), Span(None, "kick", 9, 11), Span(0, "lift", 17.5, 19), Span(1, "lift", 14, 16)]
    found = score_events(live.live(), [Untrimmed(seen, actions, 1800)])
    assert (found.events, found.actions, found.precision, found.recall, found.f1) == (4, 4, 0.25, 0.25, 0.25)
    assert (found.false_alarms_an_hour, found.idle_alarms_an_hour, found.tight_f1) == (6, 2, 0)
    assert found.start_delay.median == pytest.approx(1.6, abs=0.21)
    assert [(row.label, row.actions, row.events, row.recall) for row in found.classes] == [
        *(("lift", 3, 4, 1 / 3), ("kick", 1, 0, 0))
    ]
    mistakes = {(one.source, one.label, one.overlaps) for one in found.outcomes if not one.matched}
    assert {("action", "kick", "lift"), ("event", "lift", "kick"), ("event", "lift", None)} < mistakes


def test_a_graze_is_no_match_and_one_event_matches_one_action():
    actions = [Span(0, "a", 0, 2), Span(0, "a", 3, 6)]
    assert match(overlaps([Span(0, "a", 1.9, 3.1)], actions), 0.1) == []
    assert match(overlaps([Span(0, "a", 0, 6)], actions), 0.1) == [(0, 1)]


def test_frames_are_thinned_and_then_dropped():
    (recording,) = degraded([Untrimmed([(time, {}) for time in frames(100)], [], 100)], 15, 0.1)
    ticks = np.array([time for time, _ in recording.frames]) * 15
    assert len(ticks) == pytest.approx(1350, abs=30) and np.allclose(ticks, ticks.round())


@pytest.fixture
def score(command, monkeypatch, tmp_path):
    monkeypatch.setattr("edgegcn.evaluate.live.load", live.load)
    np.save(
        tmp_path / "walk in.npy", [acting(t, (2, 4), (6.5, 8), joint=HAND if t < 5 else FOOT) for t in frames(9, 10)]
    )
    np.save(tmp_path / "still.npy", [acting(0)] * 31)

    def run(table):
        (tmp_path / "actions.csv").write_bytes(table.encode())
        code, out, error = command("eval", tmp_path, tmp_path / "actions.csv", "--fps", 10, "--json")
        return json.loads(out) if code == 0 else error

    return run


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        "\ufeffWard 3\r\n\r\n" + TABLE.replace(",", ";").replace("6.5", "6,5").replace("\n", "\r\n") + ";;;\r\n",
        TABLE.replace(",", "\t").replace("lift", " Lift ").replace("file", "File"),
    ],
)
def test_a_table_of_actions_scores_untrimmed_recordings(score, table):
    found = score(table)
    assert (found["actions"], found["f1"], found["tight_f1"], found["hours"]) == (2, 1, 1, 12 / 3600)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("start", "when", "only one of the columns start and end"),
        ("kick", "kik", "line 3: unknown class"),
        ("2,4", "4,2", "line 2: expected a start and a later end"),
        ("2,4", "60,120", "lies outside"),
        ("6.5", "6,5", "has 5 cells; expected 4"),
        ("end\nwalk in.npy,lift,2,4", "end,track\nwalk in.npy,lift,2,4,7", "no track '7'"),
        ("still", "absent", "absent.npy does not exist"),
    ],
)
def test_a_bad_table_is_one_error(score, old, new, message):
    assert message in score(TABLE.replace(old, new))


@pytest.mark.parametrize("converted", [False, True])
def test_each_mistake_is_listed_and_drawn(command, score, tmp_path, converted):
    score(TABLE.replace("lift,2,4", "kick,2,4"))
    data = [tmp_path / "actions.csv", "--fps", 10]
    if converted:
        options = "--layout", "ntu-25", "--channels", "xyz", "--test-share", 1
        assert command("data", "convert", *data, *options, "--out", tmp_path / "data")[0] == 0
        data = [tmp_path / "data", "--events"]
    out = command("eval", tmp_path, *data)[1]
    assert re.search(r"\nkick +2 +1 +100.0% +50.0%", out)
    assert re.search(r"walk in.npy +2.00 +4.00 +kick +miss, overlapped by lift", out)
    assert re.search(r"walk in.npy .* lift +false alarm, during kick", out)
    found = json.loads(command("eval", tmp_path, *data, "--json", "--picture", tmp_path / "a.svg")[1])
    assert found["curve"][0]["recall"] == 0.5 and "walk in.npy" in (tmp_path / "a.svg").read_text()


def test_a_datasets_clips_are_joined_with_pauses(command, monkeypatch, tmp_path):
    monkeypatch.setattr("edgegcn.evaluate.live.load", live.load)
    clips = [np.stack([acting(time, (0.1, 1.9), joint=joint) for time in frames(2)]) for joint in (HAND, FOOT)]
    rows = [(clips[index % 2][None], index % 2, "test", str(index // 3)) for index in range(6)]
    store(tmp_path / "data", rows, labels=("lift", "kick"), mirrored_labels=None)
    code, out, _ = command("eval", tmp_path, tmp_path / "data", "--events", "--thin-to", 15, "--drop", 0.1)
    assert code == 0 and "6 events for 6 actions" in out and out.count("100.0%") == 8
    assert "add --events" in command("eval", tmp_path, tmp_path / "data", "--drop", 0.1)[2]


def test_a_model_file_and_its_bundle_find_the_same_events(command, model, bundle, tmp_path):
    save_model(model, tmp_path / "model.safetensors")
    rows = [(raw_clip(model.config, frames=40, seed=label), label, "test", None) for label in range(3)]
    store(tmp_path / "data", rows, labels=model.config.labels, mirrored_labels=None)
    arguments = tmp_path / "data", "--events", "--json", "--threshold", 0.2
    found = command("eval", tmp_path / "model.safetensors", *arguments)[1]
    assert json.loads(found)["events"] and found == command("eval", bundle, *arguments, "--backend", "onnxruntime")[1]
