from dataclasses import replace

import numpy as np
import pytest

from edgegcn.models.config import PRESETS
from edgegcn.train.batches import shuffled_batches
from edgegcn.train.phases import training_phase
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


def test_a_small_dataset_gets_the_least_number_of_steps_unless_epochs_are_given():
    def steps(clips, **settings):
        phase = training_phase(recipe_for("edge", INFO, **settings), range(clips))
        return phase.epochs * phase.steps_an_epoch

    assert (steps(16), steps(1600), steps(16, epochs=5), steps(16, epochs=5, min_steps=50)) == (600, 6000, 5, 50)


def test_an_epoch_draws_each_group_equally_and_its_members_evenly():
    drawn = shuffled_batches([range(100), [100, 101]], 5, 8, np.random.default_rng(0))
    counts = np.bincount(drawn.ravel())
    assert drawn.shape == (5, 8) and counts[100:].tolist() == [10, 10] and counts[:100].max() == 1
