"""From cleaned fields to the tokens that a model reads."""

from collections.abc import Sequence

import numpy as np

from keyx.arrays import Array
from keyx.text.sections import asides, references
from keyx.text.tokenizer import Delimiters, Pieces, Tokenizer
from keyx.text.tokens import Tokens
from keyx.text.words import Trait, hashes

# Two full stops stand between fields, so that a token's neighbours never belong to another document.
_SEPARATOR = "\n\n. .\n\n"


def tokenize(fields: Sequence[tuple[str, str]], tokenizer: Tokenizer) -> Tokens:
    """Tokenise each document's cleaned title and text. A tokenizer with its own delimiters reads all of it alike."""
    flat = [field for pair in fields for field in pair]
    text = _SEPARATOR.join(["", *flat, ""])
    lengths = np.array([len(field) for field in flat])
    field_starts = np.cumsum(lengths + len(_SEPARATOR)) - lengths
    pieces = tokenizer(text)
    field = np.maximum(np.searchsorted(field_starts, pieces.start, side="right") - 1, 0)
    starts = _delimited_starts(pieces, tokenizer.delimiters) if tokenizer.delimiters else _sentence_starts(pieces)
    sentence = np.cumsum(np.concatenate([[False], starts | (pieces.line_breaks[1:] > 1)]))
    columns = pieces.word, pieces.start, pieces.end, field, sentence
    whole = Tokens(text, field_starts, pieces.words, *columns, np.zeros(len(field), dtype=bool))
    if tokenizer.delimiters:
        return whole
    opens_line = pieces.line_breaks > 0
    keep = ~asides(whole, opens_line)
    return Tokens(text, field_starts, pieces.words, *(c[keep] for c in (*columns, references(whole, opens_line))))


def _sentence_starts(pieces: Pieces) -> Array:
    """For each token but the first."""
    words, before, word = pieces.words, pieces.word[:-1], pieces.word[1:]
    # A capital on a new line may follow a heading, unless the line before stopped at a word like "of".
    on_new_line = (pieces.line_breaks[1:] == 1) & ~words.has(Trait.STOP_WORD, Trait.COMMA)[before]
    may_end = words.has(Trait.DOTTED)[before] | on_new_line
    return np.asarray(words.has(Trait.FULL_STOP)[before] | (may_end & words.has(Trait.CAPITAL)[word]))


def _delimited_starts(pieces: Pieces, delimiters: Delimiters) -> Array:
    return np.asarray(np.isin(pieces.words.form, hashes(map(str.strip, delimiters.sentence)))[pieces.word[:-1]])
