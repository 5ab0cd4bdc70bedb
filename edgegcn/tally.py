"""Counting faults by kind, so that a stream that runs for months reports each kind without flooding its log."""

import re
from collections import Counter

_MOST_KINDS = 100


class Tally:
    """Messages that differ only in their numbers are of one kind."""

    def __init__(self) -> None:
        self.counts = Counter[str]()

    def add(self, message: str) -> str | None:
        """For the 1st, 10th, 100th and so on of a kind, words to report its count with. Otherwise None."""
        kind = re.sub(r"\d+", "", message)
        if kind not in self.counts and len(self.counts) >= _MOST_KINDS:
            kind = ""
        self.counts[kind] += 1
        if str(count := self.counts[kind]).rstrip("0") != "1":
            return None
        return f" ({count} like it so far)" if count > 1 else ""
