"""Moving the decision boundary away from classes that have few clips.

Drawing a rare class more often teaches the network its few clips by heart. New examples of it then score far lower than
new examples of a common class do, so its logit is raised by a margin that shrinks as the class grows.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

_RARE_SHARE = 0.25
"""A class is rare if it has less than this share of the largest class's clips."""
_MARGIN_SCALE = 4.0
_LARGEST_MARGIN = 2.0
"""Label smoothing limits a sure prediction's lead to about 3, which a margin must not overturn."""


def rare_class_margins(labels: Sequence[int], classes: int) -> Tensor:
    """What to add to each class's logit, given the labels that were learnt. It is 0 unless the class is rare."""
    counts = torch.bincount(torch.tensor(labels), minlength=classes)
    margins = (_MARGIN_SCALE / counts.sqrt()).clamp(max=_LARGEST_MARGIN)
    return (margins - margins.min()) * ((counts > 0) & (counts < _RARE_SHARE * counts.max()))
