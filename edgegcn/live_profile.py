"""What a model knows about its own live use. Training writes it, the bundle carries it, and the runtime applies it."""

from dataclasses import dataclass, field

from edgegcn.errors import InputError

SETTINGS = {
    "window": "seconds that the model sees at once",
    "rate": "scores a second for each person",
    "smoothing": "the time constant of the scores' average, in seconds",
    "threshold": "the score at which an event begins, for every class",
    "release": "the score below which it ends",
    "min_duration": "the shortest event, in seconds, for every class",
    "min_seen": "the share of a person's joints that must be seen",
    "min_motion": "how much a person must move to start an event, as a share of their size",
    "max_gap": "seconds after which an unseen person is lost",
    "max_speed": "sizes a second, above which an id counts as somebody else's",
    "max_tracks": "the most people at once",
    "pair_distance": "sizes within which a two-person model scores two people together",
}
"""Each live setting's meaning, in the order of `edgegcn_live_settings`."""


@dataclass(frozen=True)
class Action:
    """How one class becomes events."""

    threshold: float = 0.65
    """The smoothed score at which an event begins."""
    min_duration: float = 0.4
    """Seconds that it must last before it is announced."""
    persons: int = 1
    """2 for an action between two people."""
    returns: bool = False
    """Whether it goes out from a pose and back again, as an exercise does. A hold half way then does not end it."""

    def __post_init__(self) -> None:
        if not (0.01 <= self.threshold <= 1 and 0 <= self.min_duration <= 1e6 and self.persons in (1, 2)):
            raise InputError(
                f"expected a threshold from 0.01 to 1, a min_duration of 0 or more and 1 or 2 persons, got {self}"
            )


@dataclass(frozen=True)
class LiveProfile:
    """A model's own defaults. Options override them."""

    settings: dict[str, float] = field(default_factory=dict)
    """Any of `SETTINGS`."""
    actions: dict[str, Action] = field(default_factory=dict)
    """By label. A class that is left out has `Action`'s defaults."""
    lookahead: float = 0.5
    """The share of a window that comes after the moment that its score is about."""

    def __post_init__(self) -> None:
        if not 0 <= self.lookahead <= 1:
            raise InputError(f"expected a lookahead from 0 to 1, got {self.lookahead}")
        if unknown := set(self.settings) - set(SETTINGS):
            raise InputError(f"unknown live setting {min(unknown)!r}; expected one of: {', '.join(SETTINGS)}")
