"""How closely logits must follow the FP32 model's."""

from ctypes import c_char_p, c_double
from dataclasses import dataclass
from typing import Literal

import numpy as np

from edgegcn.errors import VerificationError
from edgegcn.runtime.library import function
from edgegcn.skeleton.clips import Floats

Precision = Literal["FP32", "FP16", "BF16"]
_tolerance = function("edgegcn_tolerance", c_char_p, c_double, restype=c_double)


@dataclass(frozen=True)
class Agreement:
    clips: int
    same_labels: int
    max_error: float
    error: float
    """The error on the clip that comes closest to its allowance, or goes furthest past it."""
    allowed: float

    @property
    def holds(self) -> bool:
        return self.error <= self.allowed

    def require(self, what: str, advice: str = "") -> None:
        if not self.holds:
            found = f"is off by {self.error:.3g}" if np.isfinite(self.error) else "is NaN or infinite"
            raise VerificationError(
                f"{what} disagrees with the FP32 model: a logit {found}, where {self.allowed:.3g} is allowed{advice}"
            )


def compare(logits: Floats, expected: Floats, precision: Precision) -> Agreement:
    """Hold logits [clips, classes] to the FP32 model's, with the tolerance of a device's first-load check."""
    errors = np.nan_to_num(np.abs(logits - expected), nan=np.inf, posinf=np.inf).max(axis=1)
    allowed = np.array([_tolerance(precision.encode(), largest) for largest in np.abs(expected).max(axis=1).tolist()])
    worst = np.argmax(errors / allowed)
    same = int((logits.argmax(axis=1) == expected.argmax(axis=1)).sum())
    return Agreement(len(errors), same, float(errors.max()), float(errors[worst]), float(allowed[worst]))
