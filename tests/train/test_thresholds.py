import json

import numpy as np

from edgegcn.models.model_file import load_model
from edgegcn.train.thresholds import _TRIED, choose


def counts(*cut_offs):
    """[threshold, class], from each class's scores."""
    return np.array(
        [[sum(score >= threshold for score in scores) for scores in cut_offs] for threshold in _TRIED], float
    )


def test_each_class_gets_its_own_threshold_and_one_example_moves_none():
    found = counts([0.35] * 20, [0.9] * 20, [0.35, 0.9])
    false = counts([], [0.65] * 10, [0.65])
    assert _TRIED[choose(found, false, None)].tolist() == [0.3, 0.7, 0.5]


def test_a_limit_on_false_alarms_is_met_where_it_costs_least():
    found, false = counts([0.55] * 30, [0.55] * 8), counts([0.55] * 4, [0.55] * 4)
    assert [_TRIED[choose(found, false, most)].tolist() for most in (8, 4, 0)] == [[0.5, 0.5], [0.5, 0.6], [0.6, 0.6]]


def test_the_model_carries_thresholds_from_before_it_learnt_the_held_out_clips(command, small, tmp_path):
    code, _, error = command(*small("run", "--false-alarms", 0, "--epochs", 3))
    summary = json.loads((tmp_path / "run/summary.json").read_text())
    profile = load_model(tmp_path / "run/model.safetensors").config.live
    assert code == 0 and "cannot confirm 0 an hour" in error
    assert [epoch["phase"] for epoch in summary["history"]] == ["training", "training", "on all clips"]
    fitted = summary["validation"]["thresholds"]["by_label"]
    assert len(fitted) == 9 and fitted == {label: action.threshold for label, action in profile.actions.items()}
    assert command(*small("other", "--false-alarms", 1, "--validation", 0))[0] == 2
