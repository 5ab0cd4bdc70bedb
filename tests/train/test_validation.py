import numpy as np
import pytest

from edgegcn.train.fusion import fit_fusion
from edgegcn.train.holdout import hold_out
from edgegcn.train.rare_classes import rare_class_margins
from tests.support.datasets import store


def stored(path, rows):
    """`rows` are (content, label, split, subject). Equal contents make identical clips."""
    return store(path / "d", [(np.full((1, 2, 25, 3), 1.0 + content), *rest) for content, *rest in rows])


def test_whole_subjects_are_held_out_but_never_the_only_one_of_a_class(tmp_path):
    rows = [(n, n % 3, "train", str(n // 6)) for n in range(60)] + [(60, 3, "train", "0"), (61, 0, "test", "x")]
    dataset, chosen = stored(tmp_path, rows), set()
    for seed in range(20):
        learnt, held = hold_out(dataset, 0.2, seed)
        subjects = {rows[index][3] for index in held}
        assert len(held) == 12 and len(subjects) == 2 and sorted(learnt + held) == list(range(61))
        chosen |= subjects
    assert chosen == set("123456789")
    assert hold_out(dataset, 0, 0) == (list(range(61)), [])


@pytest.mark.parametrize("subject", [None, "the only one"])
def test_without_subjects_to_spare_each_class_gives_its_share(tmp_path, subject):
    labels = [0] * 20 + [1] * 10 + [2]
    _, held = hold_out(stored(tmp_path, [(n, label, "train", subject) for n, label in enumerate(labels)]), 0.5, 0)
    assert [labels[index] for index in held] == [0] * 10 + [1] * 5


def test_a_subject_far_larger_than_the_share_is_not_held_out(tmp_path):
    assert len(hold_out(stored(tmp_path, [(n, n // 20, "train", str(n % 2)) for n in range(40)]), 0.05, 0)[1]) == 2


def test_a_class_that_the_held_out_subjects_lack_validates_too(tmp_path):
    rows = [(n, 0, "train", str(n % 10)) for n in range(200)] + [(200 + n, 1, "train", "0") for n in range(5)]
    _, held = hold_out(stored(tmp_path, rows), 0.1, 0)
    assert [rows[index][1] for index in held] == [0] * 20 + [1]


@pytest.mark.parametrize("labels", [list(range(9)) * 3, [0] * 200 + [1] * 2])
def test_nothing_is_held_out_unless_two_classes_can_spare_a_clip(tmp_path, labels):
    rows = [(n, label, "train", str(n // 10)) for n, label in enumerate(labels)]
    assert hold_out(stored(tmp_path, rows), 0.1, 0) == (list(range(len(rows))), [])


def test_copies_of_test_clips_and_learnt_clips_do_not_validate(tmp_path):
    contents = {"a": (3, 5, 0), "b": (4, 6, 0)}
    rows = [(10 * label + n, label, "train", who) for who, own in contents.items() for n in own for label in (0, 1)]
    rows += [(n, n // 10, "test", "c") for n in (5, 6, 15, 16)]
    assert hold_out(stored(tmp_path, rows), 0.5, 0)[1] in ([0, 1], [6, 7])


def test_only_a_rare_class_gets_a_margin_which_shrinks_as_it_grows():
    labels = [0] * 400 + [1] * 100 + [2] * 16 + [3] * 4 + [4]
    assert rare_class_margins(labels, 6).tolist() == pytest.approx([0, 0, 0.8, 1.8, 1.8, 0])


def test_the_fit_finds_the_temperature_and_prefers_the_better_stream():
    random = np.random.default_rng(0)
    truth = random.normal(0, 2, (5000, 4)).astype(np.float32)
    labels = (truth + random.gumbel(size=truth.shape)).argmax(1)
    assert fit_fusion(3 * truth[None], labels, [1.0]).temperature == pytest.approx(3, rel=0.05)
    streams = np.stack([truth, random.permutation(truth)])
    good, useless = fit_fusion(streams, labels, [0.5, 0.5]).weights
    assert good == pytest.approx(1, rel=0.1) and useless < 0.15
    first, second = fit_fusion(streams, labels, [2.0, 1.0], keep_ratios=True).weights
    assert first == pytest.approx(2 * second) and first < 2


def test_a_few_clips_with_no_errors_do_not_make_the_model_certain():
    assert 0.5 < fit_fusion(3 * np.eye(4, dtype=np.float32)[None], np.arange(4), [1.0]).temperature < 1
