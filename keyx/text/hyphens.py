"""Words that a line end has broken in two."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import compress

from keyx.text.characters import FILLER, spelling

Dictionary = Callable[[Sequence[str]], Sequence[bool]]

_LETTERS = rf"[^\W_](?:[^\W_]|[{FILLER}\u0300-\u036f]){{0,40}}"
_BREAK = re.compile(
    rf"([-‐{FILLER}])(?<=[\w{FILLER}].)(?:[ \t]{{0,80}}+\r?\n\s{{0,80}}+|(?<=[a-z]-) (?=[a-z]))(?=({_LETTERS}))"
)
_LAST_WORD = re.compile(rf"{_LETTERS}$")
_AROUND_A_WORD = ".,;:!?¡¿()[]\"'“”‘’«»"
_MAX_SEARCHES = 30
_CONJUNCTIONS = frozenset(["and", "or", "to", "y", "e", "o", "u"])  # "pre- and post-test"


def rejoin(text: str, are_words: Dictionary | None = None) -> str:
    """Mend "treat-\\nment" and "cost-\\neffective" in a cleaned text, keeping its length.

    The text's own spelling elsewhere decides whether a hyphen stays; failing that, the dictionary does.
    """
    breaks = [
        (found, spelling(before[0]).lower(), spelling(found[2]))
        for found in (_BREAK.finditer(text) if "\n" in text or "- " in text else ())
        # A filler that pads an accent or a tag at a line's end is no hyphen; a real soft hyphen follows a plain letter.
        if (found[1] != FILLER or (text[found.start() - 1].isascii() and found[2].islower()))
        and found[2] not in _CONJUNCTIONS
        and (before := _LAST_WORD.search(text, max(0, found.start() - 40), found.start()))
    ]
    if not breaks:
        return text
    used = _Usage(text, len(breaks))
    asked = [word.lower() for _, head, tail in breaks for word in (head, tail, head + tail)]
    known = set(compress(asked, are_words(asked) if are_words else ()))
    pieces, position = [], 0
    for found, head, tail in breaks:
        # With no line end, or a blank line, only a word that is known to exist shows that it was broken.
        if found[0].count("\n") != 1 and head + tail not in known and head + tail not in used:
            continue
        hyphen = "-" if found[1] != FILLER and _is_compound(head, tail, used, known) else ""
        pieces += [text[position : found.start()], hyphen.ljust(len(found[0]), FILLER)]
        position = found.end()
    return "".join([*pieces, text[position:]])


class _Usage:
    """The words of a text. Listing them takes far longer than a few searches, which mostly find nothing."""

    def __init__(self, text: str, n_breaks: int) -> None:
        self._text = text.lower().replace(FILLER, "")
        self._is_searched = n_breaks <= _MAX_SEARCHES

    def __contains__(self, word: str) -> bool:
        return (not self._is_searched or word in self._text) and word in self._words

    @cached_property
    def _words(self) -> set[str]:
        return {chunk.strip(_AROUND_A_WORD) for chunk in set(self._text.split())}


def _is_compound(head: str, tail: str, used: _Usage, known: set[str]) -> bool:
    lower = tail.lower()
    if head + lower in known:
        seems_so = len(head) == 1  # No typesetter leaves one letter behind: "e-learning".
    else:
        seems_so = len(head) == 1 or not head.isalpha() or not tail[0].islower() or (head in known and lower in known)
    return (seems_so or f"{head}-{lower}" in used) and head + lower not in used
