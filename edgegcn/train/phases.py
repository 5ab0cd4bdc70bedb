"""The phases of a run. Each has its own clips, objective, optimiser and pass through the rate's schedule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from edgegcn.train.link_prediction import LinkPrediction
from edgegcn.train.recipe import Recipe
from edgegcn.train.step import Classification, Objective

_FINAL_EPOCHS_SHARE, _FINAL_RATE_SHARE = 0.35, 0.5


@dataclass(frozen=True)
class Phase:
    name: str
    indices: Sequence[int]
    epochs: int
    steps_an_epoch: int
    validation: Sequence[int] = ()
    objective: Objective = Classification
    rate_share: float = 1.0


def link_phase(recipe: Recipe, learnt: Sequence[int]) -> Phase:
    """Pre-training of the actional links' encoder, on the clips at `learnt`."""
    steps = math.ceil(len(learnt) / recipe.batch)
    return Phase("actional links", learnt, recipe.link_epochs, steps, objective=LinkPrediction)


def training_phase(recipe: Recipe, learnt: Sequence[int], held: Sequence[int] = ()) -> Phase:
    """Classification. An epoch passes over a small dataset several times, if the run needs that for `min_steps`."""
    steps = math.ceil(max(len(learnt) / recipe.batch, recipe.min_steps / recipe.epochs))
    return Phase("training", learnt, recipe.epochs, steps, held)


def live_phases(recipe: Recipe, learnt: Sequence[int], held: Sequence[int], everything: Sequence[int]) -> list[Phase]:
    """Thresholds come from the first phase. A second adds the held-out subjects, who are too many to lose."""
    first, final = training_phase(recipe, learnt, held), int(_FINAL_EPOCHS_SHARE * recipe.epochs)
    if not (held and final):
        return [first]
    last = replace(training_phase(recipe, everything), name="on all clips", epochs=final, rate_share=_FINAL_RATE_SHARE)
    return [replace(first, epochs=first.epochs - final), last]
