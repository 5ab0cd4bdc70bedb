"""How each preset is trained."""

import math
import sys
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from msgspec import Meta

from edgegcn import records
from edgegcn.data.store import DatasetInfo
from edgegcn.errors import InputError
from edgegcn.models.config import PRESETS

Share = Annotated[float, Meta(ge=0, le=1)]
Degrees = Annotated[float, Meta(ge=0, le=180)]
Count = Annotated[int, Meta(ge=0, lt=2**32)]

_FINE_TUNING_RATE_SHARE = 0.25
_FINE_NTU_ACTIONS = (1, 2, 3, 10, 11, 12, 16, 17, 28, 29, 30, 31, 32, 41, 44, 47)
"""The paper's section 4.2."""


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's section 4.3."""

    epochs: Annotated[int, Meta(ge=1)] = 50
    min_steps: Count = 0
    """A small dataset's epochs are lengthened until the run has this many steps. Setting `epochs` makes it 0."""
    batch: Annotated[int, Meta(ge=1)] = 64
    """Clips a step, over all processes together."""
    optimiser: Literal["sgd", "muon"] = "sgd"
    learning_rate: Annotated[float, Meta(gt=0, le=sys.float_info.max)] = 0.1
    weight_decay: Share = 1e-4
    schedule: Literal["steps", "cosine"] = "steps"
    """`steps` divides the rate by 10 at 60% and 80% of a phase. `cosine` warms up over the first tenth."""
    label_smoothing: Share = 0.0
    consistency: Annotated[float, Meta(ge=0, le=10)] = 0.0
    """Above 0, a step learns two augmented copies of each clip, and this weighs how much their predictions differ."""
    fused_loss: bool = False
    """Learn from the fused logits, where each stream otherwise has its own loss. It suits data that never runs out."""
    distrust: Share = 0.0
    """For data with wrong labels: a clip's loss is weighted by p / (p + this), where p is its label's probability."""
    validation: Annotated[float, Meta(ge=0, le=0.5)] = 0.05
    """The share of the training clips that is held out to fit the fusion weights and the temperature."""
    balance: bool = True
    """Draw every class equally often, and raise the logits of those with few clips."""
    link_epochs: Count = 3
    """For a new model with actional links: the epochs in which their encoder first learns to predict motion."""
    min_crop: Annotated[float, Meta(gt=0, le=1)] = 1.0
    """Each clip is cut to a random window of at least this share of its frames."""
    hold: Annotated[float, Meta(ge=0, le=2)] = 0.0
    """Its first and last poses are each held for up to this share of its length, and mostly for little."""
    uneven_speed: Annotated[float, Meta(ge=0, le=2)] = 0.0
    """The largest logarithm of the factor by which its speed wanders."""
    tilt_degrees: Degrees = 0.0
    """The largest rotation about x, or within the image for 2D keypoints."""
    turn_degrees: Degrees = 0.0
    """The largest rotation about the vertical."""
    fine_labels: tuple[str, ...] = ()
    fine_degrees: Degrees = 2.0
    """Clips of `fine_labels` are also rotated by up to this much about each axis."""
    stretch: Share = 0.0
    """Each axis is scaled by up to this share, either way."""
    bone_stretch: Share = 0.0
    """Each bone is scaled by up to this share, either way."""
    bone_bend: Share = 0.0
    """The spread of a steady offset to each bone's end, as a share of its length."""
    bone_motion: Share = 0.0
    """Each bone's movement about its mean position is scaled by up to this share, either way."""
    drift: Annotated[float, Meta(ge=0, le=10)] = 0.0
    """The largest spread of how far the scene slides during a clip, in mean bone lengths."""
    min_motion: Share = 1.0
    """Movement away from the first frame shrinks to no less than this share, and mostly by little."""
    noise: Share = 0.0
    """The largest spread of each joint's random offset, in mean bone lengths. Each frame adds half as much."""
    mixup: Share = 0.0
    """Clips and labels are blended in pairs, in shares from a beta distribution with this parameter."""
    unknown: Annotated[float, Meta(ge=0, le=0.5)] = 0.0
    """Without `live`, this share of the clips is replaced with random movement, on which no class may stand out."""
    mirror: bool = False
    """Mirror half of the clips, if the dataset says what each label becomes."""
    live: bool = False
    """Also learn windows of continuous motion, and a background class, as live recognition needs.

    It is on by default for a dataset of untrimmed recordings.
    """
    false_alarms: Annotated[float, Meta(ge=0)] | None = None
    """With `live`, fit the thresholds to at most this many an hour, in place of the best F1."""
    compile: bool | None = None
    """Whether to use `torch.compile`. By default, for a run on a GPU that is long enough to repay it."""
    seed: Count = 0

    @property
    def copies(self) -> int:
        """Of each clip in a step."""
        return 2 if self.consistency else 1

    def rate(self, step: int, steps: int) -> float:
        progress = step / steps
        if self.schedule == "steps":
            return self.learning_rate * 0.1 ** ((progress >= 0.6) + (progress >= 0.8))
        warm_up = min(1.0, (step + 1) / (0.1 * steps))
        return self.learning_rate * warm_up * (1 + math.cos(math.pi * progress)) / 2


_OPTIMISERS: dict[str, dict[str, Any]] = {
    "sgd": {"learning_rate": 0.1, "weight_decay": 5e-4},
    "muon": {"learning_rate": 0.012, "weight_decay": 0.1},
}
_EDGE: dict[str, Any] = {
    "epochs": 60,
    "min_steps": 600,
    "batch": 16,
    "optimiser": "muon",
    **_OPTIMISERS["muon"],
    "schedule": "cosine",
    "label_smoothing": 0.1,
    "consistency": 2.0,
    "validation": 0.1,
    "min_crop": 0.9,
    "hold": 1.0,
    "uneven_speed": 0.7,
    "tilt_degrees": 20,
    "turn_degrees": 60,
    "stretch": 0.15,
    "bone_stretch": 0.2,
    "min_motion": 0.2,
    "noise": 0.15,
    "unknown": 0.1,
    "mirror": True,
}
_LITE: dict[str, Any] = {
    "epochs": 40,
    "min_steps": 800,
    "batch": 32,
    "learning_rate": 0.02,
    "min_crop": 0.8,
    "hold": 0.3,
    "min_motion": 0.7,
    "noise": 0.05,
    "bone_bend": 0.15,
    "bone_motion": 0.4,
    "drift": 1.0,
}
"""Most of `lite`'s weights belong to one joint, so it needs more varied bodies than `edge` does."""
_LIVE: dict[str, Any] = {
    "epochs": 100,
    "min_steps": 1200,
    "batch": 32,
    "consistency": 0.0,
    "label_smoothing": 0.05,
    "validation": 0.2,
    "min_crop": 0.85,
    "hold": 0.15,
    "min_motion": 0.5,
    "unknown": 0.0,
}
"""A trimmed clip is hardly padded, since a window that ends in a long hold is background."""


def recipe_for(preset: str, data: DatasetInfo, fine_tuning: bool = False, /, **settings: Any) -> Recipe:
    """The preset's recipe for this data, with `settings` overriding it. Another optimiser brings its own rate.

    `paper` and `lite` have their own. Every other preset has `edge`'s, and all but `paper` share one for live use.
    """
    records.require_known("preset", preset, PRESETS)
    if data.recordings or settings.get("false_alarms") is not None:
        settings = {"live": True} | settings
    if preset == "paper":
        defaults = _paper(data)
    else:
        defaults = _EDGE | _LIVE if settings.get("live") else _EDGE | _LITE if preset == "lite" else _EDGE
    if "epochs" in settings:
        defaults = defaults | {"min_steps": 0}
    recipe = records.parse(Recipe, defaults | settings, "training")
    if recipe.optimiser != defaults["optimiser"]:
        recipe = records.parse(Recipe, defaults | _OPTIMISERS[recipe.optimiser] | settings, "training")
    if fine_tuning and "learning_rate" not in settings:
        recipe = replace(recipe, learning_rate=_FINE_TUNING_RATE_SHARE * recipe.learning_rate)
    if recipe.false_alarms is not None and not (recipe.live and recipe.validation):
        raise InputError("false_alarms is fitted on held-out clips, so it needs live, and a validation above 0")
    for label in recipe.fine_labels:
        records.require_known("class in fine_labels", label, data.labels)
    return recipe


def _paper(data: DatasetInfo) -> dict[str, Any]:
    is_ntu = data.layout.name == "ntu-25" and len(data.labels) in (60, 120)
    return {"optimiser": "sgd", "fine_labels": [data.labels[action - 1] for action in _FINE_NTU_ACTIONS if is_ntu]}
