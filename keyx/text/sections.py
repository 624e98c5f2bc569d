"""The parts of a paper or thesis that say nothing of its subject, or say it at second hand."""

import numpy as np

from keyx.arrays import Array, count_before, greatest, group_ids, ranks, run_starts, scramble, within
from keyx.text.tokens import Tokens
from keyx.text.words import Trait

_MIN_REPEATED_WORDS = 3
_COVER_WORDS = 300
_THANKS_WORDS = 400
_CONTENTS_LINE_WORDS = 25
_CONTENTS_LINES = 4
_MAX_MARKS = 4


def asides(tokens: Tokens, opens_line: Array) -> Array:
    """Per token: whether it is to be left unread."""
    thanks, n_words_in = _under_heading(tokens, opens_line, Trait.THANKS_HEADING)
    in_thanks_or_contents = (thanks & (n_words_in < _THANKS_WORDS)) | _in_contents(tokens, opens_line)
    is_notice = tokens.has(Trait.COPYRIGHT) & (tokens.position_in_sentence <= 1)
    left_out = (
        np.bincount(tokens.sentence, ((in_thanks_or_contents & tokens.is_word) | is_notice) & ~tokens.in_title) > 0
    )
    is_aside = (left_out | _foreign(tokens) | _affiliations(tokens))[tokens.sentence]
    # A document is not all asides: there these rules have mistaken it.
    is_aside &= (np.bincount(tokens.document, tokens.is_word & ~is_aside) > 0)[tokens.document]
    return np.asarray(is_aside | _repeated(tokens)[tokens.sentence] | _surplus_marks(tokens, opens_line))


def references(tokens: Tokens, opens_line: Array) -> Array:
    """Per token: whether it is in a list of references."""
    listed, n_words_in = _under_heading(tokens, opens_line, Trait.REFERENCES_HEADING)
    # Earlier than this, the heading is more likely a line of the contents.
    return np.asarray(listed & (4 * (tokens.position - n_words_in) > tokens.document_lengths[tokens.document]))


def _under_heading(tokens: Tokens, opens_line: Array, kind: Trait) -> tuple[Array, Array]:
    """Per token: whether the last heading in its field is of this kind, and how many words have passed since."""
    if not tokens.words.has(kind).any():
        return np.zeros(len(tokens), dtype=bool), np.zeros(len(tokens), dtype=np.int64)
    at = np.flatnonzero(tokens.has(Trait.HEADING))
    words, word = tokens.words, tokens.word
    is_numbering = words.has(Trait.NUMBER, Trait.MARK, Trait.ALL_CAPITALS)
    opens = opens_line[at] | (is_numbering[word[at - 1]] & (opens_line[at - 1] | opens_line[at - 2]))
    # Alone on its line but for a word or a mark, or run in: "Acknowledgements. We thank"
    may_follow = words.has(Trait.MARK, Trait.NUMBER, Trait.CAPITAL, Trait.FINAL_S)  # "Referencias bibliográficas"
    closes = (
        opens_line[at + 1]
        | (opens_line[at + 2] & may_follow[word[at + 1]])
        | words.has(Trait.FULL_STOP, Trait.COLON)[word[at + 1]]
    )
    starts = run_starts(tokens.field)
    starts[at[opens & closes]] = True
    heading = np.flatnonzero(starts)[np.cumsum(starts) - 1]
    is_kind = np.zeros(len(tokens), dtype=bool)
    is_paged = words.has(Trait.NUMBER)[word[at + 1]] & ~opens_line[at + 1]  # "References 120"
    is_kind[at[opens & closes & ~is_paged & words.has(kind)[word[at]]]] = True
    return is_kind[heading] & ~tokens.in_title, tokens.position - tokens.position[heading]


def _in_contents(tokens: Tokens, opens_line: Array) -> Array:
    """Per token: whether it is in one of several short lines in a row that end in a number."""
    line = np.cumsum(opens_line) - 1
    last = np.append(np.flatnonzero(opens_line)[1:], len(tokens)) - 1
    is_page = tokens.words.has(Trait.NUMBER) & (tokens.words.length <= 3)  # Not a year
    is_paged = is_page[tokens.word[last]] & (np.bincount(line, tokens.is_word) <= _CONTENTS_LINE_WORDS)
    run = np.cumsum(run_starts(is_paged)) - 1
    return np.asarray((is_paged & (np.bincount(run)[run] >= _CONTENTS_LINES))[line])


def _surplus_marks(tokens: Tokens, opens_line: Array) -> Array:
    """A rule of a thousand dashes says no more than four do, and would cost the tagger as much as a page."""
    return np.asarray(ranks(np.cumsum(tokens.is_word | opens_line)) > _MAX_MARKS)


def _affiliations(tokens: Tokens) -> Array:
    """Near the top, a line of capitalised words that names an institution. The first line may be the title."""
    is_content = tokens.is_word & ~tokens.has(Trait.STOP_WORD, Trait.OTHER_LANGUAGE, Trait.NUMBER)
    names = tokens.has(Trait.INSTITUTION) & (tokens.position < _COVER_WORDS) & ~tokens.in_title
    names &= tokens.position > tokens.position_in_sentence
    lower_case = np.bincount(tokens.sentence, is_content & ~tokens.has(Trait.CAPITAL))
    return np.asarray(
        (np.bincount(tokens.sentence, names) > 0) & (5 * lower_case < np.bincount(tokens.sentence, is_content))
    )


def _repeated(tokens: Tokens) -> Array:
    """A sentence that comes again, page numbers aside, is a running head or boilerplate. It counts once."""
    starts = np.flatnonzero(run_starts(tokens.sentence))
    is_prose = ~tokens.has(Trait.MARK, Trait.NUMBER)
    places = count_before(is_prose, tokens.sentence).astype(np.uint64)
    hashes = np.add.reduceat(scramble(tokens.words.key[tokens.word] + (places << np.uint64(40))) * is_prose, starts)
    groups = group_ids(within(tokens.document[starts], hashes))
    rank = np.arange(len(starts), 0, -1)
    is_repeat = greatest(groups, rank, len(starts))[groups] != rank
    return np.asarray(is_repeat & (np.bincount(tokens.sentence, is_prose) >= _MIN_REPEATED_WORDS))


def _foreign(tokens: Tokens) -> Array:
    own = np.bincount(tokens.sentence, tokens.has(Trait.OWN_LANGUAGE))
    in_a_name = tokens.has(Trait.CAPITAL) & ~tokens.has(Trait.ALL_CAPITALS) & np.roll(tokens.has(Trait.CAPITAL), -1)
    other = np.bincount(tokens.sentence, tokens.has(Trait.OTHER_LANGUAGE) & ~(in_a_name & ~tokens.in_title))
    return np.asarray((other >= 2) & (other > 3 * own))
