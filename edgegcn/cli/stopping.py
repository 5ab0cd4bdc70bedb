"""Stopping a stream cleanly, on Ctrl-C or on a service manager's SIGTERM."""

import signal
import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Stopping:
    """While it is entered, either signal raises KeyboardInterrupt from `between`, and so never in mid-frame.

    A second signal raises it wherever the program is.
    """

    def __init__(self) -> None:
        self._asked = self._waiting = False

    def __enter__(self) -> "Stopping":
        handled = _SIGNALS if threading.current_thread() is threading.main_thread() else ()
        self._before = {number: signal.signal(number, self._handle) for number in handled}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    def between(self, items: Iterable[Item]) -> Iterator[Item]:
        """Passes `items` on, until a signal comes."""
        self._waiting = True
        for item in items:
            self._waiting = False
            yield item
            self._waiting = True
            if self._asked:
                raise KeyboardInterrupt
        self._waiting = False

    def _handle(self, *_: object) -> None:
        is_urgent, self._asked, self._waiting = self._asked or self._waiting, True, False
        if is_urgent:
            raise KeyboardInterrupt
