from dataclasses import replace

import pytest

from edgegcn.models.config import PRESETS
from edgegcn.train.phases import plan
from edgegcn.train.recipe import recipe_for
from tests.support.datasets import INFO

NTU = replace(INFO, labels=tuple(f"A{action:03}" for action in range(1, 61)), mirrored_labels=None)


def test_the_paper_recipe_is_the_papers():
    recipe = recipe_for("paper", NTU)
    assert (recipe.optimiser, recipe.batch, recipe.weight_decay, recipe.epochs) == ("sgd", 64, 1e-4, 50)
    assert [recipe.rate(epoch, 50) for epoch in (0, 29, 30, 39, 40)] == pytest.approx([0.1, 0.1, 0.01, 0.01, 0.001])
    assert len(recipe.fine_labels) == 16 and {"A001", "A047"} < set(recipe.fine_labels) and recipe.fine_degrees == 2
    assert recipe_for("paper", INFO).fine_labels == ()


def test_every_other_preset_trains_as_edge_does():
    assert {recipe_for(preset, INFO) for preset in set(PRESETS) - {"paper", "lite"}} == {recipe_for("edge", INFO)}


def test_edge_learns_two_copies_of_a_clip_but_one_of_a_live_window():
    trimmed, live = recipe_for("edge", INFO), recipe_for("edge", INFO, live=True)
    assert (trimmed.copies, live.copies, recipe_for("paper", INFO).copies) == (2, 1, 1)
    assert trimmed.copies * trimmed.batch == live.batch
    assert recipe_for("edge", INFO, live=True, consistency=1).copies == 2


def test_another_optimiser_brings_its_own_rate_and_decay():
    recipe = recipe_for("edge", INFO, optimiser="sgd", learning_rate=0.05)
    assert (recipe.learning_rate, recipe.weight_decay) == (0.05, 5e-4)


def test_fine_tuning_lowers_the_rate_unless_it_is_given():
    assert recipe_for("paper", INFO, True).learning_rate == 0.025
    assert recipe_for("paper", INFO, True, learning_rate=0.1).learning_rate == 0.1


def test_held_out_clips_are_learnt_only_after_the_last_validation():
    first, final = plan(recipe_for("edge", INFO, epochs=10), [0, 1], [2], [0, 1, 2])
    assert (first.indices, first.validation, first.epochs) == ([0, 1], [2], 6)
    assert (final.indices, final.validation, final.epochs) == ([0, 1, 2], (), 4)
