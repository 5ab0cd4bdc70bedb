"""The phases of a run. Each has its own clips, objective, optimiser and pass through the rate's schedule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from edgegcn.train.link_prediction import LinkPrediction
from edgegcn.train.recipe import Recipe
from edgegcn.train.step import Classification, Objective


@dataclass(frozen=True)
class Phase:
    name: str
    indices: Sequence[int]
    epochs: int
    steps_an_epoch: int
    validation: Sequence[int] = ()
    objective: Objective = Classification


def link_phase(recipe: Recipe, learnt: Sequence[int]) -> Phase:
    """Pre-training of the actional links' encoder, on the clips at `learnt`."""
    steps = math.ceil(len(learnt) / recipe.batch)
    return Phase("actional links", learnt, recipe.link_epochs, steps, objective=LinkPrediction)


def training_phase(recipe: Recipe, learnt: Sequence[int], held: Sequence[int] = ()) -> Phase:
    """Classification. An epoch passes over a small dataset several times, if the run needs that for `min_steps`."""
    steps = math.ceil(max(len(learnt) / recipe.batch, recipe.min_steps / recipe.epochs))
    return Phase("training", learnt, recipe.epochs, steps, held)
