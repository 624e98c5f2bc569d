"""Abbreviations that a text defines, as in "support vector machine (SVM)", and their long forms."""

import numpy as np

from keyx.arrays import Array
from keyx.text.candidates import Candidates
from keyx.text.keys import without_accents
from keyx.text.words import Trait


def partners(candidates: Candidates) -> Array:
    """Per candidate: its abbreviation's row or its long form's, or -1."""
    tokens, starts, ends = candidates.tokens, candidates.starts, candidates.ends
    words, word = tokens.words, tokens.word
    is_short = (starts == ends) & words.has(Trait.INNER_CAPITAL)[word[starts]]
    is_short &= words.has(Trait.OPENING)[word[starts - 1]] & words.has(Trait.CLOSING)[word[ends + 1]]
    short_before = np.full(len(tokens), -1)
    short_before[starts[is_short] - 2] = np.flatnonzero(is_short)
    longs = np.flatnonzero(short_before[ends] >= 0)
    found = np.full(len(candidates), -1)
    # Longest first, so that the shortest phrase that spells it has the last word.
    for long in longs[np.argsort(starts[longs] - ends[longs], kind="stable")].tolist():
        short = short_before[ends[long]]
        long_form = " ".join(words.spellings[row] for row in word[starts[long] : ends[long] + 1])
        if _spells(long_form, words.spellings[word[starts[short]]]):
            found[candidates.owner[short]] = candidates.owner[long]
    shorts = np.flatnonzero(found >= 0)
    found[found[shorts]] = shorts
    return found


def _spells(long_form: str, abbreviation: str) -> bool:
    """The same first letter, and the abbreviation's other capitals in order after it."""
    capitals = [letter.lower() for letter in abbreviation if letter.isupper()]
    letters = iter(without_accents(long_form).lower())
    is_longer = len(long_form) > 2 * len(abbreviation)
    return is_longer and next(letters) == capitals[0] and all(letter in letters for letter in capitals[1:])
