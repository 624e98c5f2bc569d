"""Whether one model's lists are better than another's, on the same documents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from keyx.arrays import Array
from keyx.documents import Document
from keyx.evaluation.metrics import mark

TOP = 10
LEVEL = 0.05
_EXACT = 14  # Up to this many differences, every way to sign them is tried.
_DRAWS = 10_000
_STRANGERS = 5  # Other documents whose labels each list is also marked against
_ABOVE_CHANCE = 2

Lists = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Comparison:
    candidate: float  # F1@10, in percent
    active: float
    p: float
    beats_chance: bool  # The candidate's lists fit their own documents' labels, and not just any document's.

    @property
    def is_better(self) -> bool:
        return self.p < LEVEL and self.beats_chance

    def tell(self, report: Callable[[str], None]) -> None:
        report(f"F1@{TOP} is {self.candidate}, against the active model's {self.active} (p = {self.p})")
        if not self.beats_chance:
            report("its phrases fit other documents' labels nearly as well as their own: are the labels misplaced?")


def compare(documents: Sequence[Document], candidate: Lists, active: Lists, seed: int = 0) -> Comparison:
    new, old = (
        np.array([mark(document, phrases).f1(TOP) for document, phrases in zip(documents, lists, strict=True)])
        for lists in (candidate, active)
    )
    new_mean, old_mean = round(100 * float(new.mean()), 1), round(100 * float(old.mean()), 1)
    return Comparison(new_mean, old_mean, round(paired_p(new, old, seed), 4), _beats_chance(documents, candidate, seed))


def paired_p(candidate: Array, active: Array, seed: int = 0) -> float:
    """The one-sided sign-flip test: the chance of so large a lead, if each pair might as well have been swapped."""
    differences = np.asarray(candidate, dtype=np.float64) - active
    differences = differences[differences != 0]
    n = len(differences)
    # A swap does as well as the truth where the differences that it turns round add up to no gain.
    if n <= _EXACT:
        swaps = np.arange(2**n)[:, None] >> np.arange(n) & 1
        return float(np.mean(swaps @ differences < 1e-9))
    rng = np.random.default_rng(seed)
    as_good = sum(int(((rng.random((100, n)) < 0.5) @ differences < 1e-9).sum()) for _ in range(_DRAWS // 100))
    return (as_good + 1) / (_DRAWS + 1)


def _beats_chance(documents: Sequence[Document], lists: Lists, seed: int) -> bool:
    """Labels filed under the wrong documents still teach which ones are common, and that alone can win on F1."""

    def gains(shift: int) -> Array:
        marked = (mark(documents[n - shift], phrases).right[:TOP] for n, phrases in enumerate(lists))
        return np.array([sum(1 / rank for rank, is_right in enumerate(right, 1) if is_right) for right in marked])

    own, shifts = gains(0), range(1, min(_STRANGERS + 1, len(documents)))
    chance = sum(map(gains, shifts), np.zeros(len(own))) / max(len(shifts), 1)
    return bool(own.sum() > _ABOVE_CHANCE * chance.sum()) and paired_p(own, chance, seed) < LEVEL
