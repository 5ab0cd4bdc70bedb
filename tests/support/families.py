"""Every family of models, at a size that the emulator runs quickly."""

from edgegcn.models.config import PRESETS
from tests.support.samples import tiny_model

_SIZE = ("widths", "frames", "persons", "preprocess")
FAMILIES = ("paper", "st-gcn", "aagcn", "st-gcn++", "as-tem", "lite")


def family_model(family, **settings):
    parts = {key: value for key, value in PRESETS[family].items() if key not in _SIZE}
    if parts.get("actional_width"):
        parts["actional_width"] = 12
    sizes = {"widths": (14, 14), "strides": (2, 1), "joint_width": 6} if family == "lite" else {"widths": (8, 14)}
    return tiny_model(**parts | sizes | settings)
