"""The settings of live recognition. `edgegcn.live_profile.SETTINGS` says what each means."""

from ctypes import Structure, byref, c_double, c_size_t, c_void_p
from numbers import Real

from edgegcn import records
from edgegcn.errors import InputError
from edgegcn.live_profile import SETTINGS
from edgegcn.runtime.library import check, function

ASSUMED_FPS = 30.0
"""For a model that does not record its own."""

_defaults = function("edgegcn_live_defaults", c_void_p, c_void_p)


class Settings(Structure):
    """In `threshold`, `release` and `min_duration`, NaN stands for each class's own value."""

    _fields_ = [(name, c_size_t if name == "max_tracks" else c_double) for name in SETTINGS]


def settings_for(recognizer: c_void_p, chosen: dict[str, float]) -> Settings:
    """The model's defaults, with `chosen` in their place. The library checks the ranges."""
    settings = Settings()
    check(_defaults(recognizer, byref(settings)))
    for name, value in chosen.items():
        records.require_known("live setting", name, SETTINGS)
        if not (isinstance(value, Real) and 0 <= float(value) < 2**63) or (name == "max_tracks" and value % 1):
            kind = "a whole number" if name == "max_tracks" else "a number"
            raise InputError(f"expected {kind} of 0 or more for {name}, got {value!r}")
        setattr(settings, name, int(value) if name == "max_tracks" else value)
    return settings
