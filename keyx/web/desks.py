"""Who is looking at which document, so that two curators are not sent to the same one."""

import threading
import time
from collections.abc import Callable, Collection, Sequence

_HOLD_SECONDS = 30 * 60
_MAX_DESKS = 200


class Desks:
    """A hold is a courtesy and stops no decision, so it lives in this process alone."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[str, float]] = {}  # A document's id and when the hold ends, oldest first
        self._lock = threading.Lock()

    def take_next(self, desk: str, skipped: Collection[str], best: Callable[[int], Sequence[str]]) -> str | None:
        """`best(n)` gives the ids of the n documents that are most worth reviewing."""
        with self._lock:
            now = time.monotonic()
            others = [(name, hold) for name, hold in self._held.items() if name != desk and hold[1] > now]
            self._held = dict(others[-_MAX_DESKS:])
            taken = {identifier for identifier, _ in self._held.values()}.union(skipped)
            if chosen := next((identifier for identifier in best(len(taken) + 1) if identifier not in taken), None):
                self._held[desk] = chosen, now + _HOLD_SECONDS
            return chosen

    def hold(self, desk: str, identifier: str) -> None:
        self.take_next(desk, (), lambda _: [identifier])

    def release(self, desk: str) -> None:
        with self._lock:
            self._held.pop(desk, None)
