import math

import pytest
import torch
from torch import nn

from edgegcn.train.recipe import Recipe
from edgegcn.train.step import Classification


def loss(probabilities, labels, progress=1.0, **settings):
    """Of a network that passes its features on as logits."""
    torch.manual_seed(0)
    features = torch.tensor(probabilities).log()[:, None, None, None]
    return Classification(nn.Flatten(), Recipe(**settings))(
        features, torch.tensor(labels), torch.tensor(progress)
    ).item()


def test_without_consistency_the_loss_is_the_smoothed_cross_entropy():
    assert loss([[0.8, 0.2]], [0], label_smoothing=0.2) == pytest.approx(-0.9 * math.log(0.8) - 0.1 * math.log(0.2))


def test_consistency_adds_the_divergence_between_a_clips_two_copies():
    batch = [[0.8, 0.2], [0.1, 0.9], [0.5, 0.5], [0.1, 0.9]], [0, 1, 0, 1]
    each_way = 0.8 * math.log(0.8 / 0.5) + 0.2 * math.log(0.2 / 0.5), 0.5 * math.log(0.5 / 0.8 * 0.5 / 0.2)
    assert loss(*batch, consistency=3) - loss(*batch) == pytest.approx(3 * sum(each_way) / 2 / 2, rel=1e-5)


def test_copies_that_a_mirror_gave_different_labels_may_differ():
    batch = [[0.8, 0.2], [0.2, 0.8]], [0, 1]
    assert loss(*batch, consistency=3) == loss(*batch)


@pytest.mark.parametrize(("last", "agree"), [([0.1, 0.9], True), ([0.4, 0.6], False)])
def test_mixup_blends_both_copies_alike(last, agree):
    batch = [[0.8, 0.2], [0.1, 0.9], [0.8, 0.2], last], [0, 1, 0, 1]
    light, heavy = (loss(*batch, mixup=1, consistency=weight) for weight in (1, 2))
    assert (heavy == pytest.approx(light)) == agree and light != pytest.approx(loss(*batch, consistency=1))


@pytest.mark.parametrize(("progress", "weights"), [(0.0, (1, 1)), (0.25, (8 / 9, 1 / 2)), (0.9, (4 / 5, 1 / 3))])
def test_distrust_grows_until_an_unlikely_label_counts_for_little(progress, weights):
    expected = -(weights[0] * math.log(0.8) + weights[1] * math.log(0.1)) / sum(weights)
    assert loss([[0.8, 0.2], [0.1, 0.9]], [0, 0], progress, distrust=0.2) == pytest.approx(expected)
